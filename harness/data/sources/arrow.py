"""Parquet files, and other columns in Arrow's form."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from harness.core import limits
from harness.core.errors import bad
from harness.data.sources.records import parse_json
from harness.data.sources.table import Cells, Table, as_text

_BATCH_ROWS = 256


def read_parquet(name: str, data: bytes) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    limit = limits.unpacked_limit(len(data))
    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        about = file.metadata
        declared = sum(about.row_group(index).total_byte_size for index in range(about.num_row_groups))
        if declared > limit:
            raise limits.too_large(limit, name)
        limits.check_room(about.num_rows, limits.ROWS, "it has {} rows", name)
        limits.check_room(about.num_rows * about.num_columns, limits.CELLS, "it has {} cells", name)
        size = 0
        for batch in file.iter_batches(_BATCH_ROWS):  # one long value can stand for a million rows
            if (size := size + batch.nbytes) > limit:
                raise limits.too_large(limit, name)
        limits.check_room(size, limits.TASK_BYTES, "it unpacks to {} bytes", name)
        return arrow_table(name, file.schema_arrow, file.iter_batches())
    except (pa.ArrowException, OSError, ValueError) as error:
        raise bad(f"it is not a readable Parquet file ({error})", "Export it again.", name) from None


def arrow_table(name: str, schema: Any, batches: Iterable[Any]) -> Table:
    import pyarrow as pa

    columns: dict[str, Cells] = {column: [] for column in schema.names}
    for batch in batches:
        for column, cells in columns.items():
            values = batch.column(column)
            # As text, a float32 keeps its short spelling: 0.1, not 0.10000000149.
            if pa.types.is_float32(values.type):
                cells += [None if text in (None, "nan") else text for text in values.cast("string").to_pylist()]
            else:
                cells += values.to_pylist()
    table = Table(
        name,
        columns,
        range(1, len(next(iter(columns.values()), [])) + 1),
        "row",
        fills_in_keys="struct<" in str(schema.types),
    )
    for writer, apply in ((b"pandas", _add_index), (b"huggingface", _decode_features)):
        with suppress(KeyError, TypeError, ValueError, AttributeError, IndexError):  # a file may hold any note, or none
            apply(table, json.loads(schema.metadata[writer]))
    return table


def _add_index(table: Table, about: Any) -> None:
    """pandas keeps an index of evenly spaced numbers only in its note."""
    (index,) = about["index_columns"]
    if isinstance(index, str):
        table.index = [as_text(cell) or "" for cell in table.columns[index]]
    elif len(numbers := range(index["start"], index["stop"], index["step"])) == len(table):
        table.index = list(map(str, numbers))
        if index["name"] is not None:
            table.columns.setdefault(str(index["name"]), list(table.index))


def _decode_features(table: Table, about: Any) -> None:
    for column, feature in about["info"]["features"].items():
        if column in table.columns and any(f'"{kind}"' in json.dumps(feature) for kind in ("ClassLabel", "Json")):
            table.columns[column] = [_decoded(cell, feature, table) for cell in table.columns[column]]


def _decoded(cell: Any, feature: Any, table: Table) -> Any:
    kind = feature.get("_type") if isinstance(feature, dict) else None
    if cell is None:
        return None
    if kind == "ClassLabel":
        if cell < 0:  # a row that has no label
            return None
        table.label_codes[feature["names"][cell]] = str(cell)
        return feature["names"][cell]
    if kind == "Json":
        return parse_json(table.name, cell)
    inner = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
    if isinstance(cell, list):
        return [_decoded(each, inner, table) for each in cell]
    return (
        {key: _decoded(each, inner.get(key, {}), table) for key, each in cell.items()}
        if isinstance(cell, dict)
        else cell
    )
