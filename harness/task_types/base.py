"""What a task's `type` decides."""

from collections.abc import Mapping
from typing import Any

from harness.config.task import TaskConfig
from harness.data.pairing.fields import Wanted
from harness.data.pairing.paired import Paired
from harness.data.pairing.reading import Reading
from harness.data.ratings.gather import Rated
from harness.data.sources.reader import Reader
from harness.data.task_data import pair_outputs_and_ratings
from harness.measuring.task import Task
from harness.metrics.base import Context, Metric
from harness.results.records import TaskResult

ITEM_SOURCES = ("references", "outputs", "inputs", "metadata", "ratings")
# The keys of a task file that only some types take.
OPTIONAL_KEYS = (*ITEM_SOURCES, "outcomes", "users", "labels", "positive", "thresholds", "no_answer", "lists")


class TaskType:
    default_metrics: tuple[str, ...] = ()  # the first is primary
    extra_metrics: tuple[str, ...] = ("cost_per_1k", "latency_p50", "latency_p95")  # added wherever the data allows
    offers: tuple[str, ...] = ("outputs",)  # what a metric's `needs_answers` may be
    needed_keys: tuple[str, ...] = ("references", "outputs")
    taken_keys: tuple[str, ...] = ITEM_SOURCES  # among OPTIONAL_KEYS
    reading: type[Reading] = Reading
    own_metrics: Mapping[str, str] = {}  # its versions of the catalogue's metrics, as MODULE:CLASS

    def defaults_for(self, task_file: Mapping[str, Any]) -> tuple[str, ...]:
        return self.default_metrics

    def suits(self, metric: type[Metric]) -> bool:
        return metric.needs_answers is None or metric.needs_answers in self.offers

    def advice_instead_of(self, metric: type[Metric]) -> str:
        """What follows the type's own metrics in the remedy for one that does not suit."""
        return ""

    def pair(
        self, config: TaskConfig, reader: Reader, columns: Mapping[str, tuple[float, float]], fields: Wanted
    ) -> tuple[Paired, list[Rated]]:
        return pair_outputs_and_ratings(config, reader, self.reading, columns, fields)

    def further_defaults(self, paired: Paired, context: Context) -> list[str]:
        """The default metrics that depend on what the data holds."""
        return []

    def analyse(self, task: Task, board: TaskResult) -> TaskResult:
        """The board with the type's own analyses."""
        return board
