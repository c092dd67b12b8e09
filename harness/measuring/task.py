"""A task whose data has been read and joined."""

from dataclasses import dataclass
from typing import Any

from harness.config.fields import Correction
from harness.config.task import TaskConfig
from harness.data.pairing.paired import Paired
from harness.metrics.base import Metric


@dataclass(frozen=True)
class Task:
    name: str
    weight: float
    correction: Correction
    config: TaskConfig
    paired: Paired
    metrics: list[Metric]
    inputs: dict[str, str]  # each file's hash
    unused_keys: frozenset[str]  # of the config, which its type does not take

    @property
    def primary(self) -> str:
        return self.config.primary or min(self.metrics, key=lambda metric: not metric.score_meaning.directed).name

    @property
    def resolved_config(self) -> dict[str, Any]:
        """A task file with the defaults filled in. Sources keep only what was said of them."""
        sources = {"references", "outputs", "inputs", "metadata", "ratings", "outcomes"}
        return (
            self.config.model_dump(mode="json", exclude={*sources, *self.unused_keys, "metrics"}, exclude_none=True)
            | self.config.model_dump(mode="json", include=sources, exclude_defaults=True)
            | {"name": self.name, "primary": self.primary, "metrics": [each.task_file_entry for each in self.metrics]}
        )
