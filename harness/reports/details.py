"""Classes, thresholds, raters and method as tables."""

from collections import defaultdict
from collections.abc import Iterator
from heapq import nlargest

from harness.core.display import digits_for
from harness.core.ratings import COMMENT, HUMAN
from harness.reports.boards import largest, model_order, score_of, with_remainder
from harness.reports.tables import Cell, Exact, Number, ReportTable
from harness.reports.voice import Voice
from harness.results.records import UNPARSED, Agreement, Correlation, LabelAnalysis, TaskResult, Verification
from harness.results.stored import Stored
from harness.stats import CORRELATIONS
from harness.text.cleaning import CHANGES

_MOST_LABELS = 15


def commonest_labels(analysis: LabelAnalysis) -> list[str]:
    support = next(iter(analysis.classes.values()))
    return largest({label: support[label].support for label in analysis.labels}, _MOST_LABELS)


def confusion_table(analysis: LabelAnalysis, model: str, say: Voice) -> ReportTable:
    matrix, labels = analysis.confusion[model], commonest_labels(analysis)
    rows = [[matrix[truth].get(answer, 0) for answer in labels] for truth in labels]
    unparsed = [matrix[truth].get(UNPARSED, 0) for truth in labels]
    others = [
        sum(matrix[truth].values()) - sum(row) - lost for truth, row, lost in zip(labels, rows, unparsed, strict=True)
    ]
    extra = {
        say(key): counts for key, counts in (("other_labels", others), ("unparsed_label", unparsed)) if any(counts)
    }
    cells: list[list[Cell]] = [
        [truth, *map(Number, [*row, *more])] for truth, row, *more in zip(labels, rows, *extra.values(), strict=True)
    ]
    caption = with_remainder(say("confusion_key"), len(labels), len(analysis.labels), say)
    return ReportTable(f"{say('confusion')}: {model}", [say("label"), *labels, *extra], cells, caption)


def _limited(table: ReportTable, most: int | None, say: Voice) -> ReportTable:
    total = len(table.rows)
    table.rows = table.rows[:most]
    table.caption = with_remainder(table.caption, len(table.rows), total, say)
    return table


def most_confused(analysis: LabelAnalysis, model: str, most: int = 10) -> list[tuple[str, str, int]]:
    """True labels and wrong answers, with how often they meet."""
    cells = ((truth, *cell) for truth, row in analysis.confusion[model].items() for cell in row.items())
    return nlargest(most, (cell for cell in cells if cell[0] != cell[1] and cell[2]), key=lambda cell: cell[2])


def label_tables(
    task: TaskResult, say: Voice, most: int | None = None, only: str | None = None
) -> Iterator[ReportTable]:
    """Of all models, or `only` of one."""
    models = [only] if only else model_order(task)
    measures = ("precision", "recall", "f1")
    if analysis := task.label_analysis:
        title, part = ("fields", "field") if analysis.fields else ("classes", "label")
        names = {UNPARSED: say(f"other_{part}s")}
        rows: list[list[Cell]] = [
            [
                model,
                names.get(label, label),
                *(Number(each, 3) for each in (own.precision, own.recall, own.f1)),
                Number(own.support),
            ]
            for model in models
            # Without a matrix, this is where failures show, so they come first.
            for label, own in sorted(
                analysis.classes[model].items(), key=lambda each: 0 if analysis.confusion else each[1].f1 or 0
            )
        ]
        columns = [say("model"), say(part), *map(say.metric, measures), say("support")]
        yield _limited(ReportTable(say(title), columns, rows, keys=2), most, say)
    if task.curve_analysis and task.curve_analysis.thresholds:
        place = {model: index for index, model in enumerate(models)}
        wanted = (row for row in task.curve_analysis.thresholds if row.model in place)
        rows = [
            [
                row.model, row.label, f"{say.metric(row.required)} ≥ {row.level:g}",
                Exact.of(row.threshold if row.rounded is None else row.rounded),
                Number(row.precision, 3), Number(row.recall, 3),
            ]
            for row in sorted(wanted, key=lambda row: place[row.model])
        ]  # fmt: skip
        columns = [*map(say, ("model", "label", "required", "threshold")), *map(say.metric, measures[:2])]
        yield _limited(ReportTable(say("thresholds"), columns, rows, say("thresholds_key"), 3), most, say)


def rating_tables(task: TaskResult, say: Voice, most: int | None = None) -> Iterator[ReportTable]:
    """Correlations, agreement and raters, as far as the task has them."""
    by_row: dict[tuple[str, str, str], dict[str, Correlation]] = defaultdict(dict)
    for row in task.correlations:
        by_row[row.criterion, row.level, row.metric][row.method] = row
    rows: list[list[Cell]] = [
        [
            criterion,
            say(f"level_{level}"),
            say.metric(metric),
            _strength(found.get("kendall"), say),
            *(score_of(found[method], 2) if method in found else "" for method in CORRELATIONS),
        ]
        for (criterion, level, metric), found in by_row.items()
    ]
    if rows:
        columns = [
            *map(say, ("criterion", "level", "metric", "strength")),
            *(say.metric(method).capitalize() for method in CORRELATIONS[:2]),
            say("kendall"),
        ]
        by_people = any(row.criterion.startswith(HUMAN) for row in task.correlations)
        yield ReportTable(
            say("correlations" if by_people else "correlations_judged"), columns, rows, say("correlations_key"), 3
        )
    if task.agreement:
        yield agreement_table(task, say)
    raters = [(name, rater, own) for name, about in task.agreement.items() for rater, own in about.raters.items()]
    digits = digits_for(own.mean for *_, own in raters)
    # Those who agree least come first, since they are the ones to look into.
    raters.sort(key=lambda each: (each[2].agreement is None, each[2].agreement or 0))
    rows = [
        [name, rater, Number(own.count), Number(own.mean, digits), Number(own.agreement, 2)]
        for name, rater, own in raters
    ]
    if rows:
        yield _limited(
            ReportTable(
                say("raters"), list(map(say, ("criterion", "rater", "ratings", "mean", "with_others"))), rows, keys=2
            ),
            most,
            say,
        )


def _strength(tau: Correlation | None, say: Voice) -> str:
    if not tau or tau.value is None:
        return ""
    shown = tau.low is not None and tau.high is not None and tau.low * tau.high > 0
    return say.strength_of_tau(tau.value) if shown else say("none_shown")


def comment_tables(results: Stored, name: str, say: Voice, most: int | None = None) -> Iterator[ReportTable]:
    if say.quotes_texts and any(own.get("comments") for own in results.result.tasks[name].counts.values()):
        items = results.items[name]
        rows: list[list[Cell]] = [
            [id, model, comment]
            for id, comments in zip(items.ids, zip(*items.reasons[COMMENT], strict=True), strict=True)
            for model, comment in zip(items.models, comments, strict=True)
            if comment
        ]
        yield _limited(
            ReportTable(say("comments"), [say("item"), say("model"), say("comment")], rows, keys=3), most, say
        )


def agreement_table(task: TaskResult, say: Voice) -> ReportTable:
    rows: list[list[Cell]] = [
        [name, Number(about.alpha, 3), say(_reliability(about)), Number(about.ratings), Number(about.rated_twice)]
        for name, about in task.agreement.items()
    ]
    return ReportTable(
        say("agreement"),
        list(map(say, ("criterion", "alpha", "strength", "ratings", "rated_twice"))),
        rows,
        say("agreement_key"),
    )


def _reliability(about: Agreement) -> str:
    """By Krippendorff's own bounds."""
    if about.alpha is None:
        return "alpha_no_variation" if about.rated_twice else "alpha_rated_once"
    return "alpha_weak" if about.alpha < 0.667 else "alpha_tentative" if about.alpha < 0.8 else "alpha_reliable"


def signatures(task: TaskResult) -> dict[str, str]:
    return {name: about.signature for name, about in task.metrics.items() if about.ranked}


def text_changes(task: TaskResult, say: Voice) -> list[str]:
    """How many texts each step of cleaning changed, to stand beside the signatures."""
    totals = {
        kind: sum(own.get(kind, 0) for own in (*task.counts.values(), task.reference_changes)) for kind in CHANGES
    }
    counted = [f"{say.count(kind)} {total:,}" for kind, total in totals.items() if total]
    return [say("texts_changed", counts=counted)] if counted else []


def verification_table(verified: dict[str, Verification | None], say: Voice) -> ReportTable:
    checks = {name: check for name, check in verified.items() if check}
    rows: list[list[Cell]] = []
    for name, check in checks.items():
        outcome = ["", say("not_checked")]
        if check.difference is not None:
            outcome = [f"{check.difference:.1e}", say("passed" if check.passed else "failed")]
        rows.append([name, check.package, *outcome, check.left_out])
    others = [name for name in verified if name not in checks]
    columns = list(map(say, ("metric", "package", "largest_difference", "verdict", "left_out")))
    return ReportTable(say("verified"), columns, rows, say("no_package", metrics=others) if others else "")


def method_tables(task: TaskResult, say: Voice, most: int | None = None) -> Iterator[ReportTable]:
    yield ReportTable(
        say("signatures"),
        [say("metric"), say("signature")],
        [[say.metric(name), text] for name, text in signatures(task).items()],
    )
    counts = task.counts | {say("references_row"): task.reference_changes}
    kinds = list(dict.fromkeys(kind for own in counts.values() for kind, count in own.items() if count))
    rows: list[list[Cell]] = [
        [model, *(Number(own.get(kind, 0)) for kind in kinds)] for model, own in counts.items() if any(own.values())
    ]
    yield ReportTable(
        say("counts"), [say("model"), *(say.count(kind) for kind in kinds)], rows, "" if rows else say("no_counts")
    )
    if task.verified is not None:
        yield verification_table(task.verified, say)
    if task.inputs:
        yield _limited(
            ReportTable(say("input_files"), [say("file"), say("sha256")], [list(each) for each in task.inputs.items()]),
            most,
            say,
        )


def versions_table(results: Stored, say: Voice) -> ReportTable:
    data = results.result
    corrections = list(dict.fromkeys(say(f"with_{task.correction}") for task in data.tasks.values()))
    facts = {say("seed"): data.seed, "harness": data.harness, **data.versions}
    rows: list[list[Cell]] = [[name, str(value)] for name, value in facts.items()]
    return ReportTable(
        say("versions"), [say("name"), say("value")], rows, say("method_key", draws=data.draws, correction=corrections)
    )
