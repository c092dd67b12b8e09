"""Hugging Face data sets."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness.config.sources import Dataset
from harness.core.errors import InputError, bad, listing, quote, suggest
from harness.data.sources.arrow import arrow_table
from harness.data.sources.table import Table

_TYPED_BY_GUESSING = (".csv", ".tsv", ".json", ".jsonl")


def read_dataset(wanted: Dataset, folder: Path, read_file: Callable[[Path, str], Table]) -> Table:
    """`read_file` takes a file and the name that it was published under."""
    try:
        table = _load(wanted, folder / Path(wanted.path).expanduser(), read_file)
    except InputError:
        raise
    except Exception as error:  # datasets passes on whatever its builders and the network raise
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        remedy = "Check its path, name and split and your connection, or give a folder saved with save_to_disk."
        raise bad(f"the data set could not be loaded ({reason})", remedy, wanted.path) from None
    digest = hashlib.sha256()
    for cells in table.columns.values():
        digest.update(ascii(cells).encode())
    table.digest = digest.hexdigest()
    return table


def _load(wanted: Dataset, local: Path, read_file: Callable[[Path, str], Table]) -> Table:
    import datasets

    if (local / "state.json").exists() or (local / "dataset_dict.json").exists():
        found = datasets.load_from_disk(str(local))
    else:
        path = str(local) if local.exists() else wanted.path
        builder = datasets.load_dataset_builder(path, wanted.name, revision=wanted.revision)
        if files := _plain_files(builder):
            return _read_as_typed(wanted, files, read_file)
        found = datasets.load_dataset(path, wanted.name, split=wanted.split, revision=wanted.revision)
    if isinstance(found, datasets.DatasetDict):
        found = found[_split(wanted, list(map(str, found)))]
    return arrow_table(wanted.path, found.features.arrow_schema, found.with_format("arrow").iter(10_000))


def _plain_files(builder: Any) -> dict[str, list[str]]:
    """By split, if datasets would guess their types: it reads NA as missing, 007 as 7, and a date as a time."""
    files = {str(split): list(own) for split, own in (builder.config.data_files or {}).items()}
    options = (
        getattr(builder.config, name, None) for name in ("features", "field", "column_names", "names", "skiprows")
    )
    plain = all(name.removesuffix(".gz").endswith(_TYPED_BY_GUESSING) for own in files.values() for name in own)
    return files if plain and not builder.info.features and not any(options) else {}


def _read_as_typed(wanted: Dataset, files: dict[str, list[str]], read_file: Callable[[Path, str], Table]) -> Table:
    import datasets

    def records(split: str) -> list[dict[str, Any]]:
        paths = datasets.DownloadManager().download(files[split])
        tables = map(read_file, map(Path, paths), files[split])
        return [
            dict(zip(each.columns, row, strict=True))
            for each in tables
            for row in zip(*each.columns.values(), strict=True)
        ]

    asked = wanted.split or ""
    if "[" in asked or "+" in asked:  # such as test[:100]
        whole = {split: records(split) for split in files if split in asked}
        parts = datasets.ReadInstruction.from_spec(asked).to_absolute({split: len(own) for split, own in whole.items()})
        rows = [row for part in parts for row in whole[part.splitname][part.from_ : part.to]]
    else:
        rows = [row for split in (files if asked == "all" else [_split(wanted, list(files))]) for row in records(split)]
    return Table.of_records(wanted.path, rows, range(1, len(rows) + 1), "row")


def _split(wanted: Dataset, splits: list[str]) -> str:
    if wanted.split is None and len(splits) > 1:
        raise bad(f"the data set has the splits {listing(splits)}", "Name one with `split`.", wanted.path)
    if wanted.split is not None and wanted.split not in splits:
        raise bad(f"the data set has no split {quote(wanted.split)}", suggest(wanted.split, splits), wanted.path)
    return wanted.split or splits[0]
