"""Two models side by side."""

from harness.analysis.head_to_head import HeadToHead, head_to_head
from harness.core.display import shorten
from harness.core.messages import Note
from harness.reports.boards import difference_of, digits_of, verdict_of
from harness.reports.tables import Cell, Number, PValue, ReportTable, ScoreCell, Section
from harness.reports.voice import Voice
from harness.results.stored import Stored

_LONGEST_TEXT = 240


def compare(results: Stored, a: str, b: str, say: Voice, examples: int = 3) -> list[Section]:
    return [
        Section(
            say("compare_title", task=name, a=pair.a, b=pair.b),
            tables=[_differences(pair, say), *_examples(pair, say, examples)],
        )
        for name, pair in head_to_head(results, a, b).items()
    ]


def what_got_worse(both: Stored, model: str, earlier: str, notices: list[Note], say: Voice, most: int = 20) -> Section:
    tables = []
    for name, pair in head_to_head(both, model, earlier).items():
        if pair.items and (metric := pair.task.primary) in pair.gains:
            worse, digits = pair.furthest_ahead(earlier, metric, len(pair.items.ids)), digits_of(pair.task, metric)
            rows: list[list[Cell]] = [
                [pair.items.ids[item], *(Number(score, digits) for score in pair.items.scores[metric][::-1, item])]
                for item in worse[:most]
            ]
            scored = say.metric(pair.task.metrics[metric].item_score or metric)
            title = say("items_worse", task=name, metric=scored, count=len(worse))
            caption = say("showing_first", shown=most) if len(worse) > most else ""
            tables += [ReportTable(title, [say("item"), earlier, model], rows, caption)] if rows else []
    return Section(say("since_earlier"), sentences=say.notes(notices), tables=tables)


def _differences(pair: HeadToHead, say: Voice) -> ReportTable:
    task = pair.task
    rows: list[list[Cell]] = []
    for metric in task.ranked_metrics:
        digits = digits_of(task, metric)
        outcome: list[Cell] = [ScoreCell(None), PValue(None), say("not_compared")]
        if row := task.comparison(metric, pair.a, pair.b):
            outcome = [
                difference_of(row, digits),
                PValue(row.p),
                verdict_of(row, task.metrics[metric], row.p, say),
            ]
        record = "-".join(map(str, pair.records[metric])) if metric in pair.records else ""
        values = [Number(task.value(metric, model), digits) for model in (pair.a, pair.b)]
        rows.append([say.metric(metric), *outcome, record, *values])
    columns = [*map(say, ("metric", "difference", "p", "verdict", "record")), pair.a, pair.b]
    return ReportTable("", columns, rows, say("compare_key", a=pair.a, b=pair.b))


def _examples(pair: HeadToHead, say: Voice, count: int) -> list[ReportTable]:
    if not (items := pair.items) or (metric := next(iter(pair.gains), None)) is None:
        return []
    tables = []
    for leader in (pair.a, pair.b):
        rows: list[list[Cell]] = []
        for item in pair.furthest_ahead(leader, metric, count):
            texts = [
                (say("input"), items.inputs[item]),
                *((say("reference"), text) for text in items.references[item][:1]),
            ]
            lines: list[list[Cell]] = [[label, "", shorten(text, _LONGEST_TEXT)] for label, text in texts if text]
            for model in map(items.models.index, (pair.a, pair.b)):
                score = Number(items.scores[metric][model, item], digits_of(pair.task, metric))
                output = items.shown_output(model, item)
                lines.append([items.models[model], score, shorten(output or "", _LONGEST_TEXT)])
            rows += [["" if index else items.ids[item], *line] for index, line in enumerate(lines)]
        title = say("compare_ahead", model=leader, metric=say.metric(pair.task.metrics[metric].item_score or metric))
        tables += [ReportTable(title, [say("item"), "", say("score"), ""], rows, keys=3)] if rows else []
    return tables
