"""Measuring a task's items: in shards, through the cache, on this machine or a cluster."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress, pairwise

import numpy as np

from harness.core.arrays import Array
from harness.core.cache import Cache, key_of
from harness.core.errors import bad, quote
from harness.core.items import Items
from harness.core.parallel import cores, in_threads
from harness.core.progress import progress
from harness.core.version import VERSION
from harness.data.pairing.paired import Paired
from harness.metrics.base import Metric
from harness.metrics.own_code import code_hash, is_own, own_faults
from harness.metrics.own_state import state_hash
from harness.metrics.pooled import Pooled, unpooled
from harness.metrics.shapes import Remote

Runner = Callable[[Sequence[Metric], Iterable[Items]], Iterator[list[Array]]]  # each shard's rows, in order
_ROWS = "`measure` returns rows [models, items, k]."
_ITEM_OVERHEAD = 20  # characters' worth of work that even an empty text takes


def measure_shard(metrics: Sequence[Metric], items: Items) -> list[Array]:
    return [_checked_rows(metric, items) for metric in metrics]


def run_here(metrics: Sequence[Metric], shards: Iterable[Items]) -> Iterator[list[Array]]:
    workers = cores() if all(metric.threaded for metric in metrics) else 1
    return in_threads(partial(measure_shard, metrics), shards, workers)


def measure(metrics: Sequence[Metric], paired: Paired, cache: Cache, runner: Runner = run_here) -> list[Array]:
    """Each metric's rows."""
    items, pooled = paired.items, [metric for metric in metrics if isinstance(metric, Pooled)]
    plain = [metric for metric in metrics if not isinstance(metric, Pooled) and not metric.run_needs.metrics]
    rows = {metric.name: own for metric, own in zip(plain, _measure(plain, items, cache, runner), strict=True)}
    of_samples = _measure(list(map(unpooled, pooled)), paired.every_answer, cache, runner)
    rows |= {metric.name: metric.pack(own) for metric, own in zip(pooled, of_samples, strict=True)}
    return [
        rows[metric.name] if metric.name in rows else _checked_rows(metric, replace(items, numbers=rows))
        for metric in metrics
    ]


def _measure(metrics: Sequence[Metric], items: Items, cache: Cache, runner: Runner) -> list[Array]:
    """Metrics that would measure the same rows share them."""
    keys = [metric.measuring_key if _may_share(metric) else f"\0{metric.name}" for metric in metrics]
    distinct = dict(zip(keys[::-1], metrics[::-1], strict=True))
    rows: dict[str, Array] = {}
    total = len(items) * len(items.models)
    together: dict[bool, dict[str, Metric]] = {True: {}, False: {}}
    for key, metric in distinct.items():
        if metric.shard_characters is None:
            rows[key] = _checked_rows(metric, items)
        elif not metric.slow and not isinstance(metric, Remote):
            together[metric.threaded][key] = metric
    for group in filter(None, together.values()):
        with progress(", ".join(metric.name for metric in group.values()), total) as advance:
            rows |= zip(group, _measure_fast(list(group.values()), items, runner, advance), strict=True)
    for key, metric in distinct.items():
        if key not in rows:
            with progress(metric.name, total) as advance:
                if isinstance(metric, Remote):
                    rows[key] = metric.ask(items, cache, advance)
                else:
                    rows[key] = _measure_slow(metric, items, cache, runner, advance)
    return [rows[key] for key in keys]


def _may_share(metric: Metric) -> bool:
    return bool(metric.shard_characters) and not isinstance(metric, Remote) and not is_own(type(metric))


def _key(metric: Metric) -> str:
    """A user's metric may word its own signature, so its code and options are added here."""
    own = f"{code_hash(type(metric))}|{metric.model_dump(exclude={'name'})}" if is_own(type(metric)) else ""
    return f"{metric.measuring_key}|{own}"


def _checked_rows(metric: Metric, items: Items) -> Array:
    if not is_own(type(metric)):
        return metric.measure(items)
    with own_faults([metric]):  # here, since a worker's traceback does not travel
        measured = metric.measure(items)
    try:
        rows = np.asarray(measured, float)
    except (TypeError, ValueError) as error:
        raise bad(f"your metric {quote(metric.name)} gave no array of numbers ({error})", _ROWS) from None
    if rows.ndim != 3 or rows.shape[:2] != (len(items.models), len(items)):
        raise bad(f"your metric {quote(metric.name)} gave an array of shape {rows.shape}", _ROWS)
    if len(infinite := np.argwhere(np.isinf(rows))):
        cause = f"your metric {quote(metric.name)} gave an infinite value for item {quote(items.ids[infinite[0, 1]])}"
        raise bad(cause, "Give a finite number, or NaN for an item that it cannot score.")
    return rows


def _cuts(sizes: Array, budget: int) -> list[tuple[int, int]]:
    """Runs of about the budget's size."""
    passed = (np.cumsum(sizes) - sizes) // budget
    return list(pairwise([*np.flatnonzero(np.diff(passed, prepend=-1)).tolist(), len(sizes)]))


def _lengths(texts: Iterable[str]) -> Array:
    return np.fromiter(map(len, texts), np.int64) + _ITEM_OVERHEAD


def _measure_fast(metrics: list[Metric], items: Items, runner: Runner, advance: Callable[[int], None]) -> list[Array]:
    """All metrics on one shard before the next, so that they share its tokens."""
    sizes = sum(map(_lengths, items.outputs), _lengths(map("".join, items.references)))
    cuts = _cuts(sizes, min(metric.shard_characters or 0 for metric in metrics))
    rows: list[Array] = []
    for (start, stop), parts in zip(cuts, runner(metrics, (items.span(*cut) for cut in cuts)), strict=True):
        # Stored item by item, which is how sums under weights want them.
        rows = rows or [np.empty((len(items), len(items.models), part.shape[2])).transpose(1, 0, 2) for part in parts]
        for whole, part in zip(rows, parts, strict=True):
            whole[:, start:stop] = part
        advance((stop - start) * len(items.models))
    return rows


def _measure_slow(metric: Metric, items: Items, cache: Cache, runner: Runner, advance: Callable[[int], None]) -> Array:
    """Each distinct pair of texts is measured once, and each shard is saved as soon as it is done."""
    keys, code = _pair_keys(metric, items), code_hash(type(metric))
    # Items with the same references and input go together, since a shard handles each of its texts once.
    order = sorted(range(len(items)), key=lambda item: (items.references[item], items.inputs[item]))
    pairs = {own[item]: (model, item) for item in order for model, own in enumerate(keys)}
    found = cache.get(pairs)
    wanted = [key for key in pairs if key not in found]
    advance(len(items) * len(keys) - len(wanted))
    if wanted:
        todo = items.pairs([pairs[key] for key in wanted], _fields_of(metric))
        cuts = _cuts_between_items(todo, metric.shard_characters or 0)
        for (start, stop), (rows,) in zip(cuts, runner([metric], (todo.span(*cut) for cut in cuts)), strict=True):
            done = dict(zip(wanted[start:stop], (row.tobytes() for row in rows[0].astype("<f8")), strict=True))
            measured = ~np.isnan(rows[0]).any(1)  # the others are tried again next time
            if code_hash(type(metric)) == code:  # or it has imported more than its keys cover
                cache.put(dict(compress(done.items(), measured)))
            found |= done
            advance(len(done))
    return np.frombuffer(b"".join(found[key] for own in keys for key in own), "<f8").reshape(len(keys), len(items), -1)


def _fields_of(metric: Metric) -> tuple[str, ...]:
    return (*metric.needs_fields, *metric.run_needs.fields)


def _pair_keys(metric: Metric, items: Items) -> list[list[bytes]]:
    """[model][item]: a hash of the metric, and of all that `Items.pairs` shows it of the pair."""
    terms = key_of(VERSION, _key(metric), state_hash(type(metric)) if is_own(type(metric)) else "").hex()
    about = [key_of(terms, text, *own).hex() for text, own in zip(items.inputs, items.references, strict=True)]

    def fields(model: int) -> list[Iterator[str]]:
        return [map(json.dumps, items.fields[name][model]) for name in _fields_of(metric)]

    return [
        list(map(key_of, about, outputs, items.raw[model], items.samples[model], *fields(model)))
        for model, outputs in enumerate(items.outputs)
    ]


def _cuts_between_items(pairs: Items, budget: int) -> list[tuple[int, int]]:
    """Keeps the pairs that share references and input in one shard, unless they alone outgrow it."""
    cuts, start, size = [], 0, 0
    for index, (references, output) in enumerate(zip(pairs.references, pairs.outputs[0], strict=True)):
        new = index == 0 or (references, pairs.inputs[index]) != (pairs.references[index - 1], pairs.inputs[index - 1])
        if size >= (budget if new else 2 * budget):
            cuts.append((start, index))
            start, size = index, 0
        size += len(output) + _ITEM_OVERHEAD + new * sum(map(len, references))
    return [*cuts, (start, len(pairs))]
