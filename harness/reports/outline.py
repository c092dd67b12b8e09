"""Which tables and sentences a report holds, in order."""

from harness.analysis.decision.choice import decide_run, remarks_on_task
from harness.core.messages import Note
from harness.reports import boards, details
from harness.reports.tables import Section
from harness.reports.voice import Voice
from harness.results.records import TaskResult
from harness.results.stored import Stored

_MOST_ROWS = 100
_MOST_PAIRS = 900_000  # a worksheet holds about a million rows
_FEW_METRICS = 3
MOST_SLICES = 24
MOST_MODELS_DRAWN = 8


def overall_section(results: Stored, say: Voice) -> list[Section]:
    """Empty for a run that has nothing to say across its tasks."""
    board, data = boards.overall_board(results, say), results.result
    sentences = [*filter(None, [data.description]), *say.notes(data.findings)]
    section = Section(say("overall"), "", sentences, [board] if board else [], say.notes(data.notices))
    return [section] if section.sentences or section.tables or section.notices else []


def decision_section(results: Stored, say: Voice) -> Section:
    decision, several = decide_run(results.result), len(results.result.tasks) > 1
    reasons, doubts = ([say.remark(each, several) for each in own] for own in (decision.reasons, decision.doubts))
    return Section(say("decision"), "", [say.note(decision.verdict), *reasons], listed=(say("doubts"), doubts))


def findings_of(name: str, task: TaskResult) -> list[Note]:
    """What qualifies the first stands right after it."""
    return [*task.findings[:1], *remarks_on_task(name, task), *task.findings[1:]]


def task_section(results: Stored, name: str, say: Voice, most_metrics: int | None = None) -> Section:
    task = results.result.tasks[name]
    return Section(
        name,
        boards.about_task(task.type, task.metrics, task.items, task.groups, say),
        [*filter(None, [task.description]), *say.notes(findings_of(name, task))],
        [boards.task_board(results, task, say, most=most_metrics)],
        say.notes(task.notices),
    )


def brief(results: Stored, say: Voice, *, details_too: bool = False) -> list[Section]:
    """For the terminal and notebooks. The decision comes last, where the eye lands."""
    sections, several = [], len(results.result.tasks) > 1
    for name, task in results.result.tasks.items():
        sections.append(
            section := task_section(results, name, say, _FEW_METRICS if several and not details_too else None)
        )
        if details_too:
            section.tables += boards.slice_tables(task, say, most=6)
            if any(about.rated_twice for about in task.agreement.values()):
                section.tables.append(details.agreement_table(task, say))
        else:
            section.sentences = list(filter(None, [task.description]))
        if task.language and (details_too or not several):  # where tokenizers and models decide the number
            section.small_print = [text for text in details.signatures(task).values() if "|" in text]
            section.small_print += details.text_changes(task, say)
        if task.verified is not None:
            section.tables.append(details.verification_table(task.verified, say))
    overall = overall_section(results, say)
    for section in () if details_too else overall:
        section.sentences = []
        section.tables = [next(table.split(lambda column: 1, 3)) for table in section.tables]
    about = (
        []
        if details_too or not results.result.description
        else [Section(results.result.name, "", [results.result.description])]
    )
    return [*about, *sections, *overall, decision_section(results, say)]


def whole(results: Stored, say: Voice, *, everything: bool = False) -> list[Section]:
    """For exports. `everything` lifts the limits that keep a printed report short."""
    most, sections = (
        None if everything else _MOST_ROWS,
        [decision_section(results, say), *overall_section(results, say)],
    )
    for name, task in results.result.tasks.items():
        sections.append(section := task_section(results, name, say))
        section.tables += boards.slice_tables(task, say, None if everything else MOST_SLICES)
        if task.label_analysis and task.label_analysis.confusion:
            models = boards.model_order(task)[: None if everything else MOST_MODELS_DRAWN]
            section.tables += [details.confusion_table(task.label_analysis, model, say) for model in models]
        section.tables += [*details.label_tables(task, say, most), *details.rating_tables(task, say, most)]
        section.tables += details.comment_tables(results, name, say, most)
        section.tables += details.method_tables(task, say, most)
        if everything and task.comparisons:
            section.tables.append(pairs := boards.pairs_table(task, task.comparisons[:_MOST_PAIRS], say))
            pairs.caption = boards.with_remainder("", len(pairs.rows), len(task.comparisons), say)
    return [*sections, Section(say("method"), tables=[details.versions_table(results, say)])]
