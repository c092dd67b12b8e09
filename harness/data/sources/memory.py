"""Lists, Series and data frames, as tables."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from harness.core.errors import bad
from harness.data.sources.table import BARE, Table, as_text, loose


def is_frame(values: Any) -> bool:
    return hasattr(values, "columns") and hasattr(values, "shape")


def has_column(values: Any, name: str) -> bool:
    return is_frame(values) and name in map(loose, map(str, values.columns))


def table_of(name: str, values: Any, *, by_column: bool = False, role: str = "") -> Table:
    """A mapping is taken `by_column`, and a data frame always is. Records that lack the `role` play it."""
    if not is_frame(values) and not (by_column and hasattr(values, "keys")):
        cells = _cells(name, values)
        if role and not all(role in cell for cell in cells if isinstance(cell, dict)):
            return Table(name, {BARE: cells}, range(1, len(cells) + 1), "item", index=_index(values))
        return replace(Table.of_records(name, cells, range(1, len(cells) + 1), "item"), index=_index(values))
    keys = list(values.columns if is_frame(values) else values.keys())
    if len(set(keys)) < len(keys):
        raise bad("two of its columns have one name", "Rename one.", name)
    columns = {str(key): _cells(f"{name}[{key!r}]", values[key]) for key in keys}
    if len(lengths := set(map(len, columns.values()))) != 1:
        raise bad("its columns differ in length", "Give each an entry for every item.", name)
    for level in filter(None, getattr(getattr(values, "index", None), "names", ())):
        columns.setdefault(str(level), _cells(name, values.index.get_level_values(level)))
    if len(columns) == 1 and not by_column:
        columns = {BARE: next(iter(columns.values()))}
    return Table(name, columns, range(1, lengths.pop() + 1), "item", index=_index(values))


def by_model(outputs: Any) -> Iterator[tuple[str | None, Any]]:
    """A frame with an `output` column has a row for each answer, and any other a column for each model."""
    columns = {loose(str(name)): name for name in outputs.columns} if is_frame(outputs) else {}
    if "output" in columns or "model" in columns or not (columns or isinstance(outputs, Mapping)):
        yield None, outputs
        return
    for model in outputs.columns if columns else outputs:
        if "id" not in columns:
            yield str(model), outputs[model]
        elif model != columns["id"]:
            pairs = zip(_cells("id", outputs[columns["id"]]), _cells(str(model), outputs[model]), strict=True)
            yield str(model), [{"id": id, "output": output} for id, output in pairs]


def _cells(name: str, values: Any) -> list[Any]:
    if isinstance(values, str | bytes | set | Mapping) or not isinstance(values, Iterable):
        raise bad(
            f"this is a {type(values).__name__}", "Give a list with an entry for each item, or a Path to a file.", name
        )
    column: Any = values
    if hasattr(column, "isna"):  # pandas has several ways to say that a value is missing
        column = column.astype(object).where(~column.isna(), None)
    cells = column.tolist() if hasattr(column, "tolist") else list(column)
    if set(map(type, cells)) <= {str, list, dict}:
        return cells
    return [list(cell) if isinstance(cell, tuple) or getattr(cell, "shape", False) else cell for cell in cells]


def _index(values: Any) -> list[str] | None:
    """pandas' labels of the rows. A list's `index` is a method."""
    index: Any = getattr(values, "index", None)
    return [as_text(label) or "" for label in index.tolist()] if hasattr(index, "tolist") else None
