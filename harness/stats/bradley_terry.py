"""Bradley–Terry strengths from votes, on the Elo scale."""

from dataclasses import replace
from typing import Any

import numpy as np

from harness.core.arrays import Array, divide
from harness.core.ratings import Ratings
from harness.stats.fit import FEWEST_RATERS, Fit, Term, sandwich, tastes
from harness.stats.intervals import t_quantile

_ELO_PER_LOGIT = 400 / np.log(10)
_MEAN_ELO = 1000
_LONGEST_STEP = 2.0
_TOLERANCE = 1e-7
SIDE_SPREAD = 0.5  # in logits: before any vote is seen, one side may well win 62% between equals, but hardly 73%
_SIDE_UNSEEN = 0.5  # the share of that variance which, if the votes leave it, is worth a word


def reachable(links: Array) -> Array:
    """Which models lead to which, along the links [..., from, to]."""
    reach = (links | np.eye(links.shape[-1], dtype=bool)).astype(np.float32)
    for _ in range(links.shape[-1].bit_length()):
        if reach.all():
            break
        reach = np.minimum(reach @ reach, 1)
    return reach > 0


def elo(wins: Array) -> Array:
    """[tables, models] from wins [tables, winner, loser]. NaN for a model without votes, and for a table
    whose models fall into sets that never met."""
    found = np.full(wins.shape[:2], np.nan)
    for own, table in zip(found, wins, strict=True):
        if (ties := _steadying_ties(table)) is not None:
            strengths = _maximum(table + ties, table + ties, side_spread=0)[0][:-1]
            own[:] = np.where((table + table.T).any(1), _MEAN_ELO + _ELO_PER_LOGIT * strengths, np.nan)
    return found


def _steadying_ties(wins: Array) -> Array | None:
    """The likelihood has no maximum when some set of models never lost to the rest. One tied vote for each model,
    spread over its opponents, then keeps every strength finite. None where the models fall into sets."""
    met = (wins + wins.T) > 0
    absent = ~np.outer(met.any(1), met.any(1))
    if not met.any() or not (reachable(met) | absent).all():
        return None
    opponents = met.sum(1)
    return divide(met, 2 * np.maximum(opponents[:, None], opponents), 0) * (not (reachable(wins > 0) | absent).all())


def _maximum(games: Array, won: Array, side_spread: float) -> tuple[Array, Array]:
    """The strengths and then the first side's advantage, and their information's inverse, by Newton's method.

    `games` and `won` are the first side's, as [first, second]. The strengths of the models that played sum to 0.
    """
    count, present = len(games), (games + games.T).any(1)
    anchor = np.zeros((count + 1, count + 1))
    anchor[:count, :count] = np.outer(present, present) + np.diag(~present)
    anchor[count, count] = side_spread**-2 if side_spread else 1
    found = np.zeros(count + 1)
    for _ in range(500):
        chance = 1 / (1 + np.exp(found[:count] - found[:count, None] - found[count]))
        surplus, weight = won - games * chance, games * chance * (1 - chance)
        slope, information = np.append(surplus.sum(1) - surplus.sum(0), 0), anchor.copy()
        information[:count, :count] += np.diag(weight.sum(0) + weight.sum(1)) - weight - weight.T
        if side_spread:
            slope[count] = surplus.sum() - found[count] / side_spread**2
            information[count] = information[:, count] = information[count] + np.append(
                weight.sum(1) - weight.sum(0), weight.sum()
            )
        step = np.linalg.solve(information, slope)
        found += step * _LONGEST_STEP / max(length := np.abs(step).max(), _LONGEST_STEP)
        if length <= _TOLERANCE:
            break
    return found, np.linalg.inv(information)


def fit_votes(votes: Ratings, group_of_item: Array, count: int, sided: bool) -> Fit | None:
    """Strengths with any liking for the first side taken out. None where the models fall into sets that never met."""
    from scipy.sparse import csr_array

    assert votes.opponents is not None
    first, second, groups = votes.models, votes.opponents, group_of_item[votes.items]
    games, won = (
        np.bincount(first * count + second, each, count**2).reshape(count, -1) for each in (None, votes.values)
    )
    if (ties := _steadying_ties(won + (games - won).T)) is None:
        return None
    side_spread = SIDE_SPREAD if sided else 0
    found, inverse = _maximum(games + ties, won + ties / 2, side_spread)
    played = games.sum(0) + games.sum(1)
    residuals = votes.values - 1 / (1 + np.exp(found[second] - found[first] - found[count]))

    def summed(codes: Array, values: tuple[Array, ...], kept: Array | slice = slice(None), rows: int = 0) -> Any:
        """What each vote gives its first model, its second and perhaps the side, added up by code."""
        columns = (first, second, np.full(len(first), count))[: len(values)]
        at = np.tile(codes, len(values)), np.concatenate([each[kept] for each in columns])
        shape = (rows or int(codes.max()) + 1, count + len(values) - 2)
        return csr_array((np.concatenate([each[kept] for each in values]), at), shape)

    pulls, ones = (residuals, -residuals, residuals * sided), (np.ones(len(first)),) * 2
    bread = _ELO_PER_LOGIT * inverse[:, :count] @ (np.eye(count) - (played > 0)[:, None] / np.count_nonzero(played))
    sizes = summed(groups, ones)
    # The steadying ties, and what was supposed of the side, are as uncertain as if they had been seen.
    supposed = np.diag(np.append(ties.sum(1) / 2, side_spread**-2 if sided else 0))
    supposed[:count, :count] -= ties / 2
    terms, remarks = [Term(bread.T @ supposed @ bread, np.zeros((count, count)))], []
    if sided and inverse[count, count] > _SIDE_UNSEEN * side_spread**2:
        remarks.append("side_unseen")
    named = votes.raters < len(votes.rater_names)
    if len(set(votes.raters[named].tolist())) >= FEWEST_RATERS:
        raters = votes.raters[named]
        cells = np.unique(raters * (groups.max() + 1) + groups[named], return_inverse=True)[1]
        from_all = bread @ (np.eye(count) - played[:, None] / played.sum())
        by_rater, by_cell = (np.diag(sandwich(summed(codes, pulls, named), from_all)) for codes in (raters, cells))
        terms.append(tastes(by_rater, by_cell, summed(raters, ones, named), summed(cells, ones, named)))
    elif named.any():
        remarks.append("panel")
    fit = Fit(
        values=np.where(played > 0, _MEAN_ELO + _ELO_PER_LOGIT * found[:count], np.nan),
        pulls=summed(groups, pulls, rows=int(group_of_item.max()) + 1),
        bread=bread,
        groups=divide(played**2, (sizes * sizes).sum(0), 0),
        support=(sizes > 0).sum(0),
        terms=tuple(terms),
        noise=10 * _TOLERANCE * _ELO_PER_LOGIT,
        remarks=tuple(remarks),
    )
    variance, freedom = fit.spread(np.arange(count))
    return replace(fit, unresampled=t_quantile(freedom) * np.sqrt(variance))
