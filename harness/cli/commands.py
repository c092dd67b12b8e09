"""Arguments in, exit status out."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Exit, Option, Typer

from harness.cli.options import (
    AgainstOption,
    Cluster,
    Config,
    Details,
    Device,
    LanguageOption,
    NoCache,
    NoExamples,
    Out,
    ResultsFolder,
    Verify,
)
from harness.core.display import one_line
from harness.core.errors import bad
from harness.core.version import VERSION

if TYPE_CHECKING:
    from harness.api import Results

app = Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)


def tell(message: str) -> None:
    print(one_line(message), file=sys.stderr)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(VERSION)
        raise Exit


@app.callback()
def harness(
    version: Annotated[bool, Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Leaderboards for language-model outputs that say which differences are real.

    Exit status: 0 fine, 1 a gate or --verify failed, 2 bad input, 3 a gate is inconclusive, 4 a crash.
    """


@app.command()
def run(
    config: Config,
    out: Out = None,
    no_cache: NoCache = False,
    verify: Verify = False,
    device: Device = "auto",
    cluster: Cluster = None,
    language: LanguageOption = "en",
    no_examples: NoExamples = False,
    details: Details = False,
    note: Annotated[str, Option(help="What is new in this run, for `history`.")] = "",
    overall: Annotated[
        list[str] | None,
        Option(metavar="MODEL", help="Rank these overall, on the tasks that they share; may be repeated."),
    ] = None,
) -> None:
    """Score a config and write results and a report."""
    from harness import api
    from harness.results.folder import check_destination

    check_destination(out)
    results = api.run(
        config, cache=not no_cache, verify=verify, device=device, cluster=cluster, note=note, overall=overall or ()
    )
    _finish(results, out, language, no_examples, details)


@app.command()
def score(
    references: Annotated[Path, Argument(help="A file of references.")],
    outputs: Annotated[list[Path], Argument(help="A file for each model, named by its stem.")],
    type: Annotated[str, Option(help="Chooses the metrics: such as summarization, translation, qa or classification.")],
    language: Annotated[str | None, Option(help="Of the outputs, such as en or ja.")] = None,
    metric: Annotated[list[str] | None, Option(help="In place of the type's metrics; may be repeated.")] = None,
    positive: Annotated[str | None, Option(help="The label to find, in classification.")] = None,
    baseline: Annotated[str | None, Option(help="The model in production.")] = None,
    encoding: Annotated[str | None, Option(help="Of the files, such as cp932.", show_default="UTF-8")] = None,
    out: Out = None,
    no_cache: NoCache = False,
    verify: Verify = False,
    device: Device = "auto",
    cluster: Cluster = None,
    report_language: LanguageOption = "en",
    no_examples: NoExamples = False,
    details: Details = False,
) -> None:
    """Score files without a config."""
    from harness import api
    from harness.results.folder import check_destination

    check_destination(out)
    task: dict[str, Any] = {"type": type, "language": language, "metrics": metric, "positive": positive}
    results = api.score(
        outputs,
        references,
        encoding=encoding,
        baseline=baseline,
        cache=not no_cache,
        verify=verify,
        device=device,
        cluster=cluster,
        **task,
    )
    _finish(results, out, report_language, no_examples, details)


def _finish(
    results: "Results", out: Path | None, language: Literal["en", "ja"], no_examples: bool, details: bool
) -> None:
    from harness.reports.outline import brief
    from harness.reports.terminal import show
    from harness.reports.voice import Voice

    try:
        folder = results.save(out, language=language, examples=not no_examples)
    finally:  # the boards are shown even if they cannot be saved, and saved even if nobody reads them
        show(brief(results, Voice(language), details_too=details))
    tell(f"Report: {folder / 'report.html'}")
    checks = [check for task in results.result.tasks.values() for check in (task.verified or {}).values() if check]
    if not all(check.passed for check in checks):
        tell("error: a score differs from its package's by more than the tolerance.")
        raise Exit(1)


@app.command()
def check(config: Config) -> None:
    """Read and pair everything, and list every problem."""
    from harness.reports.terminal import show
    from harness.workflows.check import checked_sections
    from harness.workflows.plan import load_plan

    show(checked_sections(load_plan(config)))
    tell("No problems found.")


@app.command()
def init(
    folder: Annotated[Path, Argument(help="Where your references and outputs are.")] = Path(),
    to: Annotated[Path | None, Option(help="The task file to write.", show_default="FOLDER/task.yaml")] = None,
) -> None:
    """Draft a task file from the files in a folder."""
    from harness.workflows.draft.draft import write_draft

    path, problems = write_draft(folder, to)
    for problem in problems:
        tell(f"still to mend: {problem}")
    tell(f"Wrote {path}. Read the lines marked `guessed`, then run: harness run {path}")


@app.command()
def report(
    results: Annotated[Path | None, Argument(help="A run's folder.", show_default="the newest in results/")] = None,
    format: Annotated[
        Literal["html", "markdown", "csv", "xlsx", "latex"] | None, Option(show_default="by --to, else html")
    ] = None,
    to: Annotated[Path | None, Option(help="The file to write.", show_default="standard output")] = None,
    language: LanguageOption = "en",
    no_examples: NoExamples = False,
    table: Annotated[str | None, Option(metavar="METRIC", help="Only one table, of models by tasks.")] = None,
) -> None:
    """Render stored results again."""
    from harness.cli.exporting import export

    if written := export(results, format, to, language, examples=not no_examples, table=table):
        tell(f"Wrote {written}")


@app.command()
def compare(
    a: str,
    b: Annotated[str | None, Argument(show_default="with --against, the same name")] = None,
    results: ResultsFolder = None,
    against: AgainstOption = None,
    items: Annotated[int, Option(min=0, help="How many items to show where each is furthest ahead.")] = 3,
    language: LanguageOption = "en",
) -> None:
    """Two models: differences, verdicts and examples."""
    from harness.reports.compare import compare
    from harness.reports.terminal import show
    from harness.reports.voice import Voice
    from harness.results.finding import open_earlier, open_results

    if against:
        from harness.workflows.against import compare_against

        show(compare_against(now := open_results(results), a, open_earlier(against, now), b, Voice(language), items))
    elif b is None:
        raise bad("there is no second model", "Name one, or an earlier run with --against.")
    else:
        show(compare(open_results(results), a, b, Voice(language), items))


@app.command()
def history(
    folder: Annotated[Path, Argument(help="A folder of runs.")] = Path("results"),
    to: Annotated[Path | None, Option(help="Also write a page with charts here.")] = None,
    task: Annotated[list[str] | None, Option(help="Only this task; may be repeated.")] = None,
    last: Annotated[int, Option(min=1, help="How many runs the terminal shows.")] = 30,
    language: LanguageOption = "en",
) -> None:
    """Each model's score from run to run, with the changes that are real."""
    from harness.reports.history import history_sections
    from harness.reports.terminal import show
    from harness.reports.voice import Voice
    from harness.workflows.history import read_history

    tasks = read_history(folder, task or [])
    show(history_sections(tasks, Voice(language), last))
    if to:
        from harness.reports.html.history import render_history
        from harness.reports.saving import save_report

        save_report(to, render_history(tasks, Voice(language)))
        tell(f"Wrote {to}")


@app.command()
def gate(
    model: str,
    results: ResultsFolder = None,
    against: AgainstOption = None,
    baseline: Annotated[str | None, Option(show_default="the run config's; with --against, the same name")] = None,
    margin: Annotated[
        list[str] | None,
        Option(
            help="The loss you accept: a share such as 2%, or TASK=0.02; may be repeated.", show_default="each task's"
        ),
    ] = None,
    junit: Annotated[Path | None, Option(help="Also write JUnit XML here.")] = None,
    language: LanguageOption = "en",
) -> None:
    """Pass or fail a model against the baseline, for CI."""
    from harness.reports.gate import Gate
    from harness.reports.saving import save_report
    from harness.results.finding import open_earlier, open_results

    now = open_results(results)
    if against:
        from harness.workflows.against import gate_against

        outcome = gate_against(now, model, open_earlier(against, now), baseline, margin, language)
    else:
        outcome = Gate.of(now, model, baseline, margin)
    if junit:
        save_report(junit, outcome.junit())
    print(outcome.markdown(language), end="")
    raise Exit(outcome.exit_status)


@app.command()
def sample(
    config: Config,
    to: Annotated[
        Path | None, Option(help="An .xlsx or .csv file.", show_default="the task's unwritten ratings file")
    ] = None,
    items: Annotated[int, Option(min=1, help="How many items; each is rated for every model.")] = 30,
    task: Annotated[str | None, Option(help="Which task, if the config has several.")] = None,
    language: LanguageOption = "en",
) -> None:
    """Write a blind sheet for raters, and its key."""
    from harness.workflows.plan import load_plan
    from harness.workflows.sheets import write_sheet

    for line in write_sheet(load_plan(config), task, to, items, language):
        tell(line)


@app.command()
def generate(
    config: Annotated[Path, Argument(help="A run config whose models have endpoints.")],
    model: Annotated[list[str] | None, Option(help="Only this model; may be repeated.")] = None,
    limit: Annotated[int | None, Option(min=1, help="Only the first so many items of each task.")] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show the count and the first prompt, and send nothing.")
    ] = False,
) -> None:
    """Fill missing outputs from model endpoints."""
    from harness.workflows.generate.jobs import plan_jobs
    from harness.workflows.generate.sending import preview, send_all
    from harness.workflows.plan import load_plan

    jobs = plan_jobs(load_plan(config), model or [], limit)
    if dry_run:
        print(preview(jobs))
    else:
        send_all(jobs, tell)


@app.command()
def metrics(name: Annotated[str | None, Argument(help="Show only this metric.")] = None) -> None:
    """List the metrics, and when to choose each."""
    from harness.reports.terminal import show
    from harness.workflows.metric_list import metric_sections

    show(metric_sections(name))


@app.command()
def schema(kind: Annotated[Literal["task", "run"], Argument()] = "task") -> None:
    """Print the JSON Schema of a task file or run config."""
    from harness.workflows.schema import schema_text

    print(schema_text(kind), end="")
