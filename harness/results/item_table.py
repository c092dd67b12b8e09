"""items.parquet: a row for each task, item and model."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from harness.core.arrays import Array, codes_of
from harness.core.errors import bad
from harness.results.records import RunResult

_ITEM_COLUMNS = ("id", "group", "input", "references")
_SLICE, _REASON, _RAW, _SAMPLES = "slice.", "reason.", "output.raw", "output.samples"
ANSWER, TRUTH, CONTEXT, MISHAPS = "output.answer", "output.truth", "output.context", "output.flags"
_READINGS, _PROBABILITY = (ANSWER, TRUTH, CONTEXT, MISHAPS), "output.probability"
_COLUMNS = ("task", "id", "model", "group", "input", "references", "output")
MARK = b"harness.run"
_MOST_ROWS_AT_ONCE, _CHARACTERS_AT_ONCE = 50_000, 2**25


@dataclass
class TaskItems:
    ids: list[str]
    models: list[str]
    groups: list[str]
    inputs: list[str]
    references: Sequence[Sequence[str]]
    outputs: Sequence[Sequence[str | None]] | None  # [model][item]
    scores: dict[str, Array]  # each [model, item]; NaN where there is none
    slices: dict[str, list[str]] = field(default_factory=dict)
    reasons: Mapping[str, Sequence[Sequence[str | None]]] = field(default_factory=dict)  # of judges and the like
    raw: Sequence[Sequence[str | None]] | None = None  # an output as it came, where it was scored as something else
    samples: Sequence[Sequence[str | None]] | None = None  # as JSON, where there are several. `outputs` has the first
    readings: Mapping[str, Sequence[Sequence[str | None]]] = field(default_factory=dict)  # by column
    probability: Array | None = None  # of the positive label

    def shown_output(self, model: int, item: int) -> str | None:
        """With all its samples, since its scores are theirs."""
        if self.samples and (own := self.samples[model][item]):
            return "\n".join(f"[{each['sample']}] {each['output']}" for each in json.loads(own))
        return self.outputs[model][item] if self.outputs else None

    @property
    def further_texts(self) -> dict[str, Sequence[Sequence[str | None]]]:
        """By column."""
        named = {_REASON + name: own for name, own in self.reasons.items()} | {_RAW: self.raw, _SAMPLES: self.samples}
        return {column: own for column, own in (named | dict(self.readings)).items() if own}

    @property
    def numbers(self) -> dict[str, Array]:
        """By column."""
        return self.scores | ({} if self.probability is None else {_PROBABILITY: self.probability})


def is_reserved(name: str) -> bool:
    """Whether a metric of this name could not have its own column."""
    return name in (*_COLUMNS, _RAW, _SAMPLES, _PROBABILITY, *_READINGS) or name.startswith((_SLICE, _REASON))


def write_items(path: Path, tasks: Mapping[str, TaskItems], run_id: str) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    text = pa.large_string()
    repeated = pa.dictionary(pa.int64(), text)
    types = dict.fromkeys(_COLUMNS, repeated) | {"references": pa.large_list(repeated), "output": text}
    for items in tasks.values():
        types |= {_SLICE + name: repeated for name in items.slices} | dict.fromkeys(items.numbers, pa.float64())
        types |= dict.fromkeys(items.further_texts, text)
    schema = pa.schema(types)
    # Without Arrow's own schema in the file, readers see plain text where it was handed over as a dictionary.
    with pq.ParquetWriter(path, schema, compression="zstd", write_statistics=False, store_schema=False) as writer:
        writer.add_key_value_metadata({MARK: run_id})
        for name, items in tasks.items():
            for columns in _batches(name, items):
                rows = len(columns["id"])
                arrays = [columns[key] if key in columns else pa.nulls(rows, kind) for key, kind in types.items()]
                writer.write_batch(pa.RecordBatch.from_arrays(arrays, schema=schema))


def _batches(name: str, items: TaskItems) -> Iterator[dict[str, Any]]:
    from harness.results.arrow_arrays import numbers, picked_lists, picked_texts, texts

    held = np.full((len(items.models), len(items.ids)), items.outputs is not None)
    for scores in items.scores.values():
        held |= ~np.isnan(scores)
    for reasons in items.reasons.values():
        held |= np.array([list(map(bool, own)) for own in reasons])
    all_items, all_models = np.nonzero(held.T)
    # Every model's row repeats the item's texts, which may be whole documents.
    repeated = sum(map(len, chain(items.inputs, *items.references))) // len(items.ids)
    step = min(_MOST_ROWS_AT_ONCE, 1 + _CHARACTERS_AT_ONCE // (1 + repeated))
    for start in range(0, len(all_items), step):
        rows = all_items[start : start + step]
        models = all_models[start : start + step]
        span, within = slice(rows[0], rows[-1] + 1), rows - rows[0]
        pairs = list(zip(models.tolist(), rows.tolist(), strict=True))
        by_item = {"id": items.ids, "group": items.groups, "input": items.inputs}
        by_item |= {_SLICE + key: values for key, values in items.slices.items()}
        by_pair = items.further_texts | ({"output": items.outputs} if items.outputs else {})
        yield {
            "task": picked_texts([name], np.zeros(len(rows))),
            "model": picked_texts(items.models, models),
            "references": picked_lists(items.references[span], within),
            **{key: picked_texts(values[span], within) for key, values in by_item.items()},
            **{key: texts([values[model][item] for model, item in pairs]) for key, values in by_pair.items()},
            **{key: numbers(values[models, rows]) for key, values in items.numbers.items()},
        }


def run_id_of(path: Path) -> str | None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        return (pq.read_metadata(path).metadata or {}).get(MARK, b"").decode() or None
    except (pa.ArrowException, OSError):
        return None


def read_items(path: Path, result: RunResult) -> dict[str, TaskItems]:
    import pyarrow as pa

    try:
        if run_id_of(path) == result.run:
            cells = _cells_by_task(path)
            return {name: _task_items(list(result.tasks[name].scores), *own) for name, own in cells.items()}
    except (pa.ArrowException, OSError, LookupError, ValueError):
        pass
    raise bad(
        "it is missing, damaged or from another run",
        "Restore it, or run the config again. `report --no-examples` does without it.",
        path,
    )


def _cells_by_task(path: Path) -> dict[str, tuple[list[int], dict[str, list[Any]]]]:
    """Each row's item, and the columns. Those that describe an item have a cell for each item, not for each row."""
    import pyarrow.parquet as pq

    from harness.results.arrow_arrays import positions

    file = pq.ParquetFile(path)
    tasks: dict[str, tuple[list[int], dict[str, list[Any]]]] = {}
    seen: dict[str, dict[str, int]] = {}
    for group in range(file.num_row_groups):
        batch = file.read_row_group(group)
        name = batch["task"][0].as_py()
        position, (items, cells) = seen.setdefault(name, {}), tasks.setdefault(name, ([], {}))
        first = []
        for row, id in enumerate(batch["id"].to_pylist()):
            if id not in position:
                position[id] = len(position)
                first.append(row)
            items.append(position[id])
        for key in batch.column_names[1:]:
            per_item = key in _ITEM_COLUMNS or key.startswith(_SLICE)
            column = batch[key].take(positions(np.array(first))) if per_item else batch[key]
            cells.setdefault(key, []).extend(column.to_pylist())
    return tasks


def _task_items(models: list[str], items: list[int], cells: dict[str, list[Any]]) -> TaskItems:
    if (codes := codes_of(cells.pop("model"), models)).min() < 0:
        raise ValueError("a model that the results lack")
    ids, groups, inputs, references = map(cells.pop, _ITEM_COLUMNS)
    filled = {key: values for key, values in cells.items() if values.count(None) < len(values)}

    def spread(values: list[Any], kind: type = object) -> Array:
        grid: Array = np.full((len(models), len(ids)), None, kind)
        grid[codes, items] = np.array(values, kind)
        return grid

    def under(prefix: str) -> dict[str, list[Any]]:
        return {key.removeprefix(prefix): filled.pop(key) for key in list(filled) if key.startswith(prefix)}

    outputs, raw, samples = (
        spread(filled.pop(key)).tolist() if key in filled else None for key in ("output", _RAW, _SAMPLES)
    )
    slices, reasons = under(_SLICE), {judge: spread(own).tolist() for judge, own in under(_REASON).items()}
    readings = {key: spread(filled.pop(key)).tolist() for key in _READINGS if key in filled}
    scores = {key: spread(values, float) for key, values in filled.items()}
    probability = scores.pop(_PROBABILITY, None)
    return TaskItems(
        ids, models, groups, inputs, references, outputs, scores, slices, reasons, raw, samples, readings, probability
    )
