"""Gathering each criterion's judgments under a task's items and models."""

from dataclasses import dataclass, replace
from itertools import chain, compress

import numpy as np

from harness.config.sources import Criterion, RatingSource
from harness.core import limits
from harness.core.arrays import Array, codes_of, factorize
from harness.core.errors import Problem, Problems, bad, listing, quote, suggest
from harness.core.messages import note
from harness.core.names import refuse_lookalikes
from harness.core.ratings import HUMAN, JUDGED, Ratings
from harness.data.pairing.testset import TestSet
from harness.data.ratings.judgments import Judgments
from harness.data.ratings.rated_text import DIGEST
from harness.data.sources.table import Table
from harness.stats.bradley_terry import reachable

JoinedFile = tuple[Judgments, Array, Array, Array]  # one file, with the codes of its items, models and opponents


@dataclass(frozen=True)
class Rated:
    """One criterion, from all files."""

    name: str  # of its metric
    source: RatingSource
    criterion: Criterion | None
    ratings: Ratings
    kind: str


def rated_models(judgments: list[Judgments], test: TestSet) -> list[str]:
    """The models of a task that has no outputs."""
    used = set(test.kept)
    return sorted(
        {
            model
            for each in judgments
            for names in (each.models, each.opponents or ())
            for model, item in zip(names, test.roster.locate(each.table).tolist(), strict=False)
            if item in used
        }
    )


def check_ratings(judgments: list[Judgments], test: TestSet, models: list[str] | None) -> None:
    """Every rating must find its item and, where there are outputs, its model."""
    _check_names("model", [(each.table, own) for each in judgments for own in (each.models, each.opponents) if own])
    _check_names("rater", [(each.table, each.raters) for each in judgments if each.raters])
    with Problems() as problems:
        for each in judgments:
            items = test.roster.locate(each.table)
            problems.add_some(test.roster.unknown_ids(each.table, each.table.need("id"), items))
            for names in (each.models, each.opponents or []) if models is not None else ():
                problems.add_some(
                    Problem(
                        f"the model {quote(name)} has no outputs in this task",
                        f"{suggest(name, models or ())} Or drop its rows with `exclude` on the source.",
                        each.table.place(names.index(name)),
                    )
                    for name in sorted(set(names).difference(models or ()))[:20]
                )


def _check_names(what: str, columns: list[tuple[Table, list[str]]]) -> None:
    def place_of(name: str) -> str:
        return next(table.place(names.index(name)) for table, names in columns if name in names)

    refuse_lookalikes(chain(*(names for _, names in columns)), what, place_of)


def join_ratings(
    judgments: list[Judgments], test: TestSet, ids: list[str], models: list[str], *, sampled: bool
) -> list[Rated]:
    """`ids` and `models` are the task's, in their final order."""
    position = np.append(codes_of(test.roster.ids, ids), -1)  # a row that is left out indexes the last
    coded = [
        (
            position[test.roster.locate(each.table)],
            codes_of(each.models, models),
            codes_of(each.opponents or each.models, models),
        )
        for each in judgments
    ]
    rated = []
    with Problems() as problems:
        for by, name in dict.fromkeys((each.source.by, name) for each in judgments for name in each.values):
            prefix, parts = JUDGED if by == "model" else HUMAN, zip(judgments, coded, strict=True)
            own = [(each, *codes) for each, codes in parts if name in each.values and each.source.by == by]
            if _files_are_raters(name, own):
                own = _named_by_file(own)
                if (told := note("files_as_raters")) not in test.notices:
                    test.notices.append(told)
            with problems.gather():
                ratings, first = _merge(name, own, sampled), own[0][0]
                if not len(ratings.values):
                    test.notices.append(note("no_ratings", metric=prefix + name))
                if ratings.opponents is None:
                    ratings = ratings.one_for_each_rater(total=first.source.kind == "mqm")
                else:
                    _check_that_models_met(ratings.models, ratings.opponents, models, first.table.name)
                rated.append(Rated(prefix + name, first.source, first.criterion(name), ratings, first.source.kind))
                if first.source.against:
                    rated.append(Rated(f"{prefix}win_rate", first.source, None, _wins(ratings, first, models), "wins"))
    return rated


def _wins(votes: Ratings, file: Judgments, models: list[str]) -> Ratings:
    """Each model's share of its votes against one model, which itself has a half."""
    name = str(file.source.against)
    assert votes.opponents is not None
    against = models.index(name) if name in models else -1
    if not (met := (votes.models == against) | (votes.opponents == against)).any():
        raise bad(f"`against` is {quote(name)}, which is in no vote", suggest(name, models), file.table.name)
    first = votes.models == against
    others = np.append(np.where(first, votes.opponents, votes.models)[met], np.full(met.sum(), against))
    shares = np.append(np.where(first, 1 - votes.values, votes.values)[met], np.full(met.sum(), 0.5))
    items, raters = np.tile(votes.items[met], 2), np.tile(votes.raters[met], 2)
    return Ratings(items, others, None, raters, shares, votes.rater_names).one_for_each_rater()


def _files_are_raters(name: str, parts: list[JoinedFile]) -> bool:
    """Files that name nobody are a rater each, unless they are batches of items, or a model each, or hold the scores
    of several people for one answer."""
    if len(parts) < 2 or any(each.raters is not None or each.source.kind != "scores" for each, *_ in parts):
        return False
    items, models = [], []
    for each, own_items, own_models, _ in parts:
        used = (own_items >= 0) & ~np.isnan(each.values[name])
        if len(np.unique(own_items[used] * limits.MODELS + own_models[used])) < used.sum():
            return False
        items.append(np.unique(own_items[used]))
        models.append(np.unique(own_models[used]))

    def shared(codes: list[Array]) -> bool:
        return len(np.unique(np.concatenate(codes))) < sum(map(len, codes))

    return shared(items) and shared(models)


def _named_by_file(parts: list[JoinedFile]) -> list[JoinedFile]:
    tables = [each.table for each, *_ in parts]
    distinct = len({table.stem for table in tables}) == len(tables)
    return [
        (replace(each, raters=[each.table.stem if distinct else each.table.name] * len(items)), items, models, others)
        for each, items, models, others in parts
    ]


def _merge(name: str, parts: list[JoinedFile], sampled: bool) -> Ratings:
    first = parts[0][0]

    def terms(each: Judgments) -> tuple[object, ...]:
        criterion = each.criterion(name)
        return (
            each.source.kind,
            each.source.standardize,
            each.source.sides,
            each.source.against,
            each.source.weights,
            criterion and (criterion.ends, criterion.level, criterion.higher_is_better),
        )

    names = sorted({rater for each, *_ in parts for rater in each.raters or ()})
    columns, unnamed = [], len(names)
    samples: list[str] = []
    for each, items, models, opponents in parts:
        if terms(each) != terms(first):
            cause = f"{quote(name)} has another scale or options here than in {first.table.name}"
            raise bad(cause, "Make them the same, or give the two criteria different names.", each.table.name)
        if each.raters is not None:
            raters = codes_of(each.raters, names)
        elif each.source.standardize:
            raise bad("`standardize: rater` needs a `rater` column", "Name it under `columns`.", each.table.name)
        else:  # a file's MQM rows are one rater's errors; other unnamed rows are each a rating of their own
            raters = unnamed + np.arange(len(items)) * (each.source.kind != "mqm")
            unnamed += len(items)
        used = (items >= 0) & ~np.isnan(each.values[name])
        columns.append([column[used] for column in (items, models, opponents, raters, each.values[name])])
        if sampled:  # a blind sheet's `sample` is its code, and it shows the first
            cells = None if DIGEST in each.table.columns else each.table.role("sample")
            samples += compress(each.table.names(cells, "sample", required=False) if cells else ["1"] * len(used), used)
    items, models, opponents, raters, values = map(np.concatenate, zip(*columns, strict=True))
    order = np.lexsort(
        (values, np.minimum(raters, len(names)), (items * limits.MODELS + models) * limits.MODELS + opponents)
    )
    against = None if first.opponents is None else opponents[order]
    return Ratings(
        items[order],
        models[order],
        against,
        raters[order],
        values[order],
        names,
        factorize(samples)[1][order] if sampled else None,
    )


def _check_that_models_met(first: Array, second: Array, models: list[str], place: str) -> None:
    met = np.zeros((len(models), len(models)), bool)
    met[first, second] = met[second, first] = True
    sets = dict.fromkeys(tuple(np.flatnonzero(reach)) for reach in reachable(met)[met.any(1)])
    if len(sets) > 1:
        named = "; ".join(listing((models[model] for model in each), 6) for each in list(sets)[:6])
        cause = f"the votes fall into {len(sets)} sets of models that never met: {named}"
        raise bad(cause, "Add votes between the sets, or score each set as its own task.", place)
