"""What `harness check` prints."""

from harness.analysis.findings import hopeless
from harness.core.cache import Cache
from harness.core.display import shorten
from harness.measuring.task import Task
from harness.metrics.pooled import unpooled
from harness.metrics.shapes import Remote
from harness.reports.boards import about_task
from harness.reports.tables import Cell, ReportTable, Section
from harness.reports.voice import Voice
from harness.workflows.assemble import assemble_run
from harness.workflows.plan import RunPlan

_LONGEST_TEXT = 140
_MODELS_SHOWN = 3


def checked_sections(plan: RunPlan) -> list[Section]:
    tasks, notices = assemble_run(plan)
    return [*map(_checked, tasks), Section("", notices=Voice().notes(notices))]


def _checked(task: Task) -> Section:
    paired, items = task.paired, task.paired.items
    rows: list[list[Cell]] = []
    for item in sorted({0, len(items) // 2, len(items) - 1}) if paired.has_outputs else ():
        texts = [("input", items.inputs[item]), *(("reference", text) for text in items.references[item][:2])]
        texts = [each for each in texts if each[1]] + [
            (model, own[item]) for model, own in zip(items.models[:_MODELS_SHOWN], items.outputs, strict=False)
        ]
        rows += [
            ["" if index else items.ids[item], label, shorten(text, _LONGEST_TEXT)]
            for index, (label, text) in enumerate(texts)
        ]
    sentences = [
        f"Models: {', '.join(items.models)}",
        f"Metrics: {', '.join(metric.name for metric in task.metrics)} (ranked by {task.primary})",
    ]
    for judge in (each for each in map(unpooled, task.metrics) if isinstance(each, Remote)):
        count = judge.requests_to_send(paired.every_answer, Cache())
        sentences.append(f"A run would send {count:,} requests for {judge.name}.")
    impossible = hopeless(len(items.models), len(set(paired.groups)), task.correction)
    about = about_task(
        task.config.type, (each.name for each in task.metrics), len(items), len(set(paired.groups)), Voice()
    )
    return Section(
        task.name,
        about,
        sentences,
        [ReportTable("", ["Item", "", "Text"], rows, keys=2)],
        Voice().notes([*filter(None, [impossible]), *paired.notices]),
    )
