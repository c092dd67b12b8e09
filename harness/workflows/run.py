"""The stages of a run, in order."""

import platform
import uuid
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from harness.analysis.board import Board, build_board
from harness.analysis.overall import build_overall
from harness.analysis.value import gains_that_did_not_pay
from harness.core.arrays import Array
from harness.core.cache import Cache
from harness.core.collector import collecting_rarely
from harness.core.messages import note
from harness.core.parallel import cores, in_threads
from harness.core.version import VERSION, version_of
from harness.measuring.shards import Runner, measure, run_here
from harness.measuring.storing import items_to_store, measurements_to_store
from harness.measuring.task import Task
from harness.measuring.verify import verify_task
from harness.metrics.own_code import is_own
from harness.metrics.pooled import unpooled
from harness.metrics.shapes import Remote
from harness.results import FORMAT
from harness.results.records import RunResult, TaskResult
from harness.results.stored import Parts
from harness.stats.draws import DRAWS
from harness.text.cleaning import repair
from harness.workflows.assemble import assemble_run
from harness.workflows.plan import RunPlan

_MOST_OUTPUTS_TO_SHARE = 200_000  # a larger task fills the cores, and the memory, alone
_PACKAGES = ("numpy", "scipy", "numba", "sacrebleu", "rouge-score", "bert-score", "transformers", "torch", "datasets")


@dataclass(frozen=True)
class Options:
    cache: bool = True
    verify: bool = False
    cluster: str | None = None
    statistics: bool = True
    note: str = ""
    commit: str | None = None


@collecting_rarely()
def run_plan(plan: RunPlan, options: Options) -> Parts:
    tasks, notices = assemble_run(plan)
    cache, config = Cache(enabled=options.cache), plan.config
    draws = DRAWS if options.statistics else 0
    planned = {each.name: each for each in plan.tasks}

    def score(task: Task) -> tuple[Board, TaskResult, list[Array]]:
        with planned[task.name].at_work():
            rows = measure(task.metrics, task.paired, cache, runner)
            board = build_board(task, rows, config.seed, draws, config.currency)
            verified = verify_task(task, rows) if options.verify else None
            return board, replace(planned[task.name].type.analyse(task, board.result), verified=verified), rows

    with _runner(options.cluster) as runner:
        together = not options.cluster and not options.verify and all(map(_is_light, tasks))
        scored = list(in_threads(score, tasks, min(cores(), len(tasks)) if together else 1))
    boards = [board for board, _, _ in scored]
    results = {board.task.name: result for board, result, _ in scored}
    rows = {board.task.name: own for board, _, own in scored}
    overall = build_overall(boards, config.seed, config.correction, config.overall)
    result = RunResult(
        format=FORMAT,
        harness=VERSION,
        run=uuid.uuid4().hex,
        created=datetime.now(UTC).isoformat(timespec="microseconds"),
        name=plan.name,
        description=config.description,
        seed=config.seed,
        draws=draws,
        correction=config.correction,
        baseline=config.baseline,
        currency=config.currency,
        findings=overall.findings
        + gains_that_did_not_pay([(each.task, each.result) for each in boards], config.baseline),
        notices=notices + overall.notices + ([note("cache_unusable", why=cache.fault)] if cache.fault else []),
        overall=overall.scores,
        overall_comparisons=overall.comparisons,
        tasks=results,
        config=config.model_dump(mode="json", exclude_none=True),
        versions={"python": platform.python_version(), **{name: version_of(name) for name in _PACKAGES}},
        commit=options.commit,
        note=repair(options.note),
    )
    return (
        result,
        lambda: {task.name: items_to_store(task, rows[task.name]) for task in tasks if task.paired.strata is None},
        lambda: {task.name: measurements_to_store(task, rows[task.name]) for task in tasks},
    )


def _is_light(task: Task) -> bool:
    """Whether it can share the cores. A model, an endpoint or a user's own module needs the run to itself."""
    metrics = list(map(unpooled, task.metrics))
    small = len(task.paired.items) * len(task.paired.every_answer.models) <= _MOST_OUTPUTS_TO_SHARE
    return small and not any(metric.slow or isinstance(metric, Remote) or is_own(type(metric)) for metric in metrics)


def _runner(cluster: str | None) -> AbstractContextManager[Runner]:
    if cluster is None:
        return nullcontext(run_here)
    from harness.measuring.cluster import ray_runner

    return ray_runner(cluster)
