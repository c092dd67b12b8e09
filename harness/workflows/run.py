"""The stages of a run, in order."""

import platform
import uuid
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from harness.analysis.board import build_board
from harness.analysis.overall import build_overall
from harness.analysis.value import gains_that_did_not_pay
from harness.core.cache import Cache
from harness.core.collector import collecting_rarely
from harness.core.messages import note
from harness.core.version import VERSION, version_of
from harness.measuring.shards import Runner, measure, run_here
from harness.measuring.storing import items_to_store, measurements_to_store
from harness.measuring.verify import verify_task
from harness.results import FORMAT
from harness.results.records import RunResult
from harness.results.stored import Parts
from harness.stats.draws import DRAWS
from harness.workflows.assemble import assemble_run
from harness.workflows.plan import RunPlan

_PACKAGES = ("numpy", "scipy", "numba", "sacrebleu", "rouge-score", "bert-score", "transformers", "torch", "datasets")


@dataclass(frozen=True)
class Options:
    cache: bool = True
    verify: bool = False
    cluster: str | None = None
    statistics: bool = True


@collecting_rarely()
def run_plan(plan: RunPlan, options: Options) -> Parts:
    tasks, notices = assemble_run(plan)
    cache, config = Cache(enabled=options.cache), plan.config
    draws = DRAWS if options.statistics else 0
    boards, results, rows = [], {}, {}
    with _runner(options.cluster) as runner:
        for task, planned in zip(tasks, plan.tasks, strict=True):
            with planned.at_work():
                rows[task.name] = measure(task.metrics, task.paired, cache, runner)
                boards.append(board := build_board(task, rows[task.name], config.seed, draws, config.currency))
                verified = verify_task(task, rows[task.name]) if options.verify else None
                results[task.name] = replace(planned.type.analyse(task, board.result), verified=verified)
    overall = build_overall(boards, config.seed, config.correction)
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
    )
    return (
        result,
        lambda: {task.name: items_to_store(task, rows[task.name]) for task in tasks if task.paired.strata is None},
        lambda: {task.name: measurements_to_store(task, rows[task.name]) for task in tasks},
    )


def _runner(cluster: str | None) -> AbstractContextManager[Runner]:
    if cluster is None:
        return nullcontext(run_here)
    from harness.measuring.cluster import ray_runner

    return ray_runner(cluster)
