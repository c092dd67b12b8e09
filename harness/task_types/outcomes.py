"""A trial, in which each model met its own users."""

from collections.abc import Mapping

from harness.config.task import TaskConfig
from harness.core.errors import bad
from harness.core.messages import note
from harness.data.pairing.fields import Wanted
from harness.data.pairing.paired import Paired
from harness.data.pairing.trial import pair_trial
from harness.data.ratings.gather import Rated
from harness.data.sources.reader import Reader
from harness.metrics.base import Context
from harness.metrics.outcomes import AGAINST_BASELINE, ROLES
from harness.task_types.base import TaskType


class Outcomes(TaskType):
    offers = ("trial",)
    extra_metrics = ()
    needed_keys = ("outcomes",)
    taken_keys = ("outcomes", "users")

    def pair(
        self, config: TaskConfig, reader: Reader, columns: Mapping[str, tuple[float, float]], fields: Wanted
    ) -> tuple[Paired, list[Rated]]:
        return pair_trial(config, reader), []

    def further_defaults(self, paired: Paired, context: Context) -> list[str]:
        items = paired.items
        invested = any(facts.development_cost for name, facts in context.models.items() if name in items.models)
        kinds = [kind for kind, roles in ROLES.items() if items.numbers.keys() >= set(roles)]
        possible = [
            kind
            for kind in kinds
            if (kind not in AGAINST_BASELINE or context.baseline in items.models)
            and (kind != "roi" or (invested and context.users))
        ]
        if not possible:
            raise bad("its columns allow no metric", "`churned` needs `revenue`, and `minutes` needs a `baseline`.")
        if lacking := [kind for kind in kinds if kind not in possible]:
            paired.notices.append(note("outcomes_lacking", metrics=lacking))
        return possible
