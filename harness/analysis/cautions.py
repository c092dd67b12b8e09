"""What a reader should know before trusting a board."""

from collections.abc import Iterator

import numpy as np

from harness.analysis.estimates import Estimate
from harness.analysis.pairs import SHARED, UNPAIRED, Pairs
from harness.core.messages import Note, note
from harness.measuring.task import Task
from harness.stats import FEWEST_GROUPS

_FEW_GROUPS = 20


def cautions(task: Task, estimates: list[Estimate], pairs: dict[str, Pairs]) -> list[Note]:
    notices: list[Note] = []
    for estimate in estimates if pairs else ():
        if estimate.metric.name == task.primary:
            notices += _little_data(estimate)
        if task.paired.strata is None:
            notices += _other_items(estimate, pairs[estimate.metric.name])
        notices += [*_raters(estimate, task.paired.items.models), *_withheld(estimate)]
    for kind in ("cut_off", "empty"):
        if models := [f"{model} ({counts[kind]:,})" for model, counts in task.paired.counts.items() if counts[kind]]:
            notices.append(note(f"{kind}_outputs", models=models))
    return _one_for_all_metrics(notices)


def _little_data(estimate: Estimate) -> Iterator[Note]:
    if (scored := ~np.isnan(estimate.values)).any():
        if (groups := int(estimate.support[scored].max())) < FEWEST_GROUPS:
            yield note("too_little_data", groups=groups, fewest=FEWEST_GROUPS)
        elif (effective := float(estimate.groups[scored].max())) < _FEW_GROUPS:
            yield note("few_groups", metric=estimate.metric.name, groups=round(effective))


def _other_items(estimate: Estimate, pairs: Pairs) -> Iterator[Note]:
    basis, name = pairs.basis[~np.isnan(pairs.tests.difference)], estimate.metric.name
    if shared := int((basis == SHARED).sum()):
        unshared = estimate.fit and "unshared" in estimate.fit.remarks
        yield note("compared_on_all" if unshared else "compared_on_shared", metric=name, count=shared)
    if unpaired := int((basis == UNPAIRED).sum()):
        yield note("compared_unpaired", metric=name, count=unpaired)


def _raters(estimate: Estimate, models: list[str]) -> Iterator[Note]:
    if not (fit := estimate.fit) or np.count_nonzero(~np.isnan(fit.values)) < 2:
        return
    name = estimate.metric.name
    if "panel" in fit.remarks:
        yield note("fixed_panel", metric=name)
    if "unsigned" in fit.remarks:
        yield note("unsigned_ratings", metric=name)
    if "side_unseen" in fit.remarks:
        yield note("side_unseen", metric=name)
    if fit.apart is not None and len(pairs := np.argwhere(np.triu(fit.apart))):
        a, b = (models[model] for model in pairs[0])
        yield note("raters_unknown" if fit.withheld else "raters_apart", metric=name, count=len(pairs), a=a, b=b)


def _withheld(estimate: Estimate) -> Iterator[Note]:
    scores = zip(estimate.intervals[0], estimate.support, strict=True)
    if any(score.value is not None and score.low is None and groups > 1 for score, groups in scores):
        yield note("interval_withheld", metric=estimate.metric.name)


def _one_for_all_metrics(notices: list[Note]) -> list[Note]:
    """Criteria that the same people rated would each say the same."""
    alike: dict[str, list[Note]] = {}
    for each in notices:
        alike.setdefault(repr((each.key, each.args | {"metric": ""})), []).append(each)
    return [
        first
        if not rest
        else note(first.key, **first.args | {"metric": [each.args["metric"] for each in (first, *rest)]})
        for first, *rest in alike.values()
    ]
