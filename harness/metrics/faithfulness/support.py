"""How likely each claim is to follow from its source."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from harness.core.arrays import Array
from harness.metrics.faithfulness.evidence import Grounds
from harness.models.inference import Inference
from harness.models.tokenizing import Ids, parts_within

SUPPORTED = 0.5
_MOSTLY_COPIED = 0.8  # of a claim's wording: its evidence is then known, and need not be sought elsewhere
Claim = tuple[Grounds, str]
_Pair = tuple[tuple[int, ...], tuple[int, ...]]


def support(model: Inference, claims: Sequence[Claim]) -> Array:
    """First against the sentences that share its wording. A claim in other words or another language that those
    do not support is then held against all of the source, passage by passage."""
    tokenizer, chances = model.tokenizer, np.ones(len(claims))
    room = tokenizer.room - len(tokenizer.between)
    sources = {source: tokenizer.split(source.sentences) for source in {source for source, _ in claims}}
    # A claim that would take more than half of the window is judged in parts, all of which must follow.
    doubted = [at for at, (source, claim) in enumerate(claims) if not source.states(claim)]
    split = tokenizer.split([claims[at][1] for at in doubted])
    parts = [(at, part) for at, ids in zip(doubted, split, strict=True) for part in parts_within(ids, room // 2)]
    evidence = {at: claims[at][0].evidence(claims[at][1]) for at in doubted}

    def near(at: int, part: Ids) -> Iterator[_Pair]:
        premises = _passages([sources[claims[at][0]][each] for each in evidence[at].sentences], room - len(part))
        return ((premise, tuple(part)) for premise in premises)

    def anywhere(at: int, part: Ids) -> Iterator[_Pair]:
        return ((premise, tuple(part)) for premise in _passages(sources[claims[at][0]], room // 2))

    known: dict[_Pair, float] = {}

    def best(pairs: list[list[_Pair]]) -> Array:
        if new := [pair for pair in dict.fromkeys(chain(*pairs)) if pair not in known]:
            known.update(zip(new, model.entailment([(list(one), list(other)) for one, other in new]), strict=True))
        return np.array([max(map(known.__getitem__, own), default=0) for own in pairs], float)

    found = best([list(near(*each)) for each in parts])
    again = [
        each for each, (at, _) in enumerate(parts) if found[each] < SUPPORTED and evidence[at].share < _MOSTLY_COPIED
    ]
    found[again] = np.maximum(found[again], best([list(anywhere(*parts[each])) for each in again]))
    np.minimum.at(chances, [at for at, _ in parts], found)
    return chances


def _passages(sentences: list[Ids], room: int) -> Iterator[tuple[int, ...]]:
    """Runs of sentences that fit the room. Each begins with the end of the one before, if that fits too."""
    run: list[Ids] = []
    for sentence in chain.from_iterable(parts_within(each, room) for each in sentences):
        if sum(map(len, run)) + len(sentence) > room:
            yield tuple(chain(*run))
            run = run[-1:] if len(run[-1]) + len(sentence) <= room else []
        run.append(sentence)
    if run:
        yield tuple(chain(*run))
