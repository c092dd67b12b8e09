"""The Python API."""

import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from harness.analysis.margins import Margins
from harness.config.document import Document
from harness.config.fields import as_list, tidy_name
from harness.config.run import RunConfig
from harness.core.commit import commit_of
from harness.core.errors import Problems, bad, quote, suggest
from harness.core.messages import ReportLanguage
from harness.data.sources.memory import by_model, has_column, is_frame, table_of
from harness.data.sources.table import Table
from harness.reports import ReportFormat, render
from harness.results.finding import find_results, open_earlier
from harness.results.folder import check_destination, save
from harness.results.stored import Stored, read_results
from harness.task_types import TASK_TYPES, task_type
from harness.workflows.plan import load_plan, plan_of_task
from harness.workflows.run import Options, run_plan

if TYPE_CHECKING:
    import pandas

    from harness.analysis.decision.choice import Decision
    from harness.reports.gate import Gate

AnyPath = str | PathLike[str]
Earlier = Stored | AnyPath | None


class Results(Stored):
    """A run's results. `data` is the content of results.json, and `tasks` is its part for each task."""

    def save(self, out: AnyPath | None = None, *, language: ReportLanguage = "en", examples: bool = True) -> Path:
        """Write the results and their report, by default to a new folder under results/."""
        return save(
            self, partial(self.report, "html", language=language, examples=examples), None if out is None else Path(out)
        )

    def report(
        self,
        format: ReportFormat = "html",
        to: AnyPath | None = None,
        *,
        language: ReportLanguage = "en",
        examples: bool = True,
    ) -> bytes:
        for value, kind in ((format, ReportFormat), (language, ReportLanguage)):
            if value not in get_args(kind):
                raise bad(f"there is no report in {quote(value)}", suggest(str(value), get_args(kind)))
        content = render(self, format, language, examples=examples)
        if to is not None:
            from harness.reports.saving import save_report

            save_report(Path(to), content)
        return content

    @property
    def decision(self) -> "Decision":
        """Its `ship` is the model to ship or keep, or None. `verdict.text` says so in a sentence."""
        from harness.analysis.decision.choice import decide_run

        return decide_run(self.result)

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each task, model and metric."""
        from harness.results.frames import board_frame

        return board_frame(self.result)

    def items_to_pandas(self) -> "pandas.DataFrame":
        """A row for each task, item and model, with a column for each score."""
        from harness.results.frames import item_frame

        return item_frame(self.items)

    def table(self, metric: str, format: ReportFormat = "markdown", *, language: ReportLanguage = "en") -> bytes:
        """One metric as one table of models by tasks."""
        from harness.reports.paper import render_table
        from harness.reports.voice import Voice

        return render_table(self, metric, format, Voice(language))

    def compare(self, a: str, b: str | None = None, *, against: Earlier = None, language: ReportLanguage = "en") -> str:
        """What `harness compare` prints, as Markdown."""
        from harness.reports.compare import compare
        from harness.reports.markdown import markdown_of
        from harness.reports.voice import Voice
        from harness.workflows.against import compare_against

        if against is not None:
            return markdown_of(compare_against(self, a, _earlier(against, self), b, Voice(language)))
        if b is None:
            raise bad("there is no second model", "Name one, or an earlier run with `against`.")
        return markdown_of(compare(self, a, b, Voice(language)))

    def gate(
        self, model: str, baseline: str | None = None, margin: Margins = None, *, against: Earlier = None
    ) -> "Gate":
        """`margin` is a share such as "2%", a number, or a dict of those by task."""
        from harness.reports.gate import Gate
        from harness.workflows.against import gate_against

        return (
            Gate.of(self, model, baseline, margin)
            if against is None
            else gate_against(self, model, _earlier(against, self), baseline, margin)
        )

    def __repr__(self) -> str:
        from harness.reports.outline import brief
        from harness.reports.terminal import show
        from harness.reports.voice import Voice

        show(brief(self, Voice()), text := io.StringIO(), text)
        return text.getvalue().rstrip()

    def _repr_html_(self) -> str:
        from harness.reports.html.notebook import notebook_html

        return notebook_html(self)


def run(
    path: AnyPath,
    out: AnyPath | None = None,
    *,
    cache: bool = True,
    verify: bool = False,
    device: str = "auto",
    cluster: str | None = None,
    note: str = "",
    overall: Sequence[str] = (),
) -> Results:
    """Score a run config or a task file. Files are written only if `out` is given, or by `Results.save`."""
    if out is not None:
        check_destination(Path(out))
    plan = load_plan(Path(path), _checked(device))
    plan.config.overall = list(map(tidy_name, as_list(overall))) or plan.config.overall
    results = Results(run_plan(plan, Options(cache, verify, cluster, note=note, commit=commit_of(Path(path).parent))))
    if out is not None:
        results.save(out)
    return results


def score(
    outputs: Any = None,
    references: Any = None,
    *,
    inputs: Any = None,
    metadata: Any = None,
    ratings: Any = None,
    criteria: Any = None,
    encoding: str | None = None,
    models: Mapping[str, Any] | None = None,
    baseline: str | None = None,
    seed: int = 0,
    statistics: bool = True,
    cache: bool = True,
    verify: bool = False,
    device: str = "auto",
    cluster: str | None = None,
    **task: Any,
) -> Results:
    """Score one task. Other keywords are those of a task file, such as `type`, `language` and `metrics`.

    `outputs` is a list of answers, or a dict of such lists by model. `references` has an entry for each
    item: one reference or a list of them. Each may be a data frame with a file's columns.
    `metadata` is a dict of columns. A Path, or a list of Paths,
    names files instead, in the `encoding`. `statistics=False` leaves out intervals, tests and ranks.
    `ratings` is a data frame with its `criteria`, or a source whose `path` may be one. `models` are a run config's.
    """
    tables: dict[str, Table] = {}
    structured = (kind := str(task.get("type"))) in TASK_TYPES and task_type(kind).reading.structured

    def source(name: str, values: Any, **more: str) -> Any:
        paths = values if isinstance(values, list) else [values]
        if paths and isinstance(paths[0], Path):
            return [{"path": str(path)} | more | ({"encoding": encoding} if encoding else {}) for path in paths]
        role = name.partition("[")[0].removesuffix("s") if structured and name.startswith(("out", "ref")) else ""
        tables[name] = replace(table_of(name, values, by_column=name == "metadata", role=role), stem="model")
        return [{"path": name, **more}]

    with Problems() as problems:
        if references is None and has_column(outputs, "reference"):
            references = outputs
        for key, values in (("references", references), ("inputs", inputs), ("metadata", metadata)):
            if values is not None:
                with problems.gather():
                    task[key] = source(key, values)
        task["outputs"] = [
            each
            for model, own in (() if outputs is None else by_model(outputs))
            for each in (source("outputs", own) if model is None else source(f"outputs[{model!r}]", own, model=model))
        ]
        for index, given in enumerate(as_list(ratings)):
            rated = {"criteria": criteria} if criteria else {}
            rated |= given if isinstance(given, Mapping) else {"path": given}
            if is_frame(rated.get("path")):
                rated |= source(f"ratings[{index}]", rated["path"])[0]
            task.setdefault("ratings", []).append(rated | ({"path": str(rated["path"])} if "path" in rated else {}))
        config = Document({}).validate(
            RunConfig, {"tasks": [], "baseline": baseline, "seed": seed, "models": models or {}}
        )
    plan = plan_of_task(
        Document({key: value for key, value in task.items() if key != "outputs" or value}), config, _checked(device)
    )
    plan.tasks[0].in_memory = tables
    return Results(run_plan(plan, Options(cache, verify, cluster, statistics)))


def load(folder: AnyPath | None = None) -> Results:
    """Stored results: a run's folder, or the newest run in a folder of runs (by default results/)."""
    return Results(read_results(find_results(None if folder is None else Path(folder))))


def _earlier(results: Stored | AnyPath, now: Stored) -> Stored:
    return results if isinstance(results, Stored) else open_earlier(Path(results), now)


def _checked(device: str) -> str:
    if not re.fullmatch(r"auto|cpu|mps|cuda(:[0-9]{1,3})?", device):
        raise bad(f"there is no device {quote(device)}", "Use auto, cpu, mps, cuda or cuda:N.")
    return device
