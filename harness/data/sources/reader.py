"""From a source in a config to its tables."""

import glob
import hashlib
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from harness.config.fields import tidy_name
from harness.config.sources import Source
from harness.core import limits
from harness.core.errors import InputError, NoRowsError, Problem, Problems, bad, quote, suggest
from harness.data.sources.content import decode, read_bytes
from harness.data.sources.delimited import read_delimited, read_text
from harness.data.sources.filters import apply_filters
from harness.data.sources.logs.detection import detect_log
from harness.data.sources.records import read_json, read_json_lines
from harness.data.sources.table import Table, loose
from harness.text.cleaning import repair

_FORMATS = {
    ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "json", ".csv": "csv", ".tsv": "tsv", ".tab": "tsv",
    ".xlsx": "xlsx", ".xlsm": "xlsx", ".parquet": "parquet", ".eval": "inspect",
}  # fmt: skip
MODEL = "{model}"


def unpacked_name(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def format_of(path: Path) -> str:
    return _FORMATS.get(unpacked_name(path).suffix.lower(), "text")


@dataclass
class Reader:
    """Reads one task's sources, relative to its folder, and remembers each input's hash."""

    folder: Path
    in_memory: Mapping[str, Table] = field(default_factory=dict)  # by the path that stands for each
    typed: bool = False  # JSON's numbers stay numbers
    may_lack_outputs: bool = False  # one of many tasks, which not every model has
    lacking: dict[int, Problem] = field(default_factory=dict)  # why, by the position of a source that has none
    foreign: Collection[Path] = ()  # files that its patterns match, but that are another task's
    hashes: dict[str, str] = field(default_factory=dict)
    _bytes: int = 0
    _rows: int = 0

    def read(self, sources: Iterable[Source], wanted: Iterable[str], *, besides: Collection[Path] = ()) -> list[Table]:
        """`wanted` are the roles and columns that mark a header. Patterns skip the files in `besides`."""
        tables: list[Table] = []
        wanted = list(wanted)
        with Problems() as problems:
            for source in sources:
                with problems.gather():
                    for path, model in self.locate(source, besides):
                        with problems.gather():
                            tables.append(self._table(source, path, model, wanted))
        return tables

    def read_outputs(self, sources: Sequence[Source], wanted: list[str], besides: Collection[Path]) -> list[Table]:
        if not self.may_lack_outputs:
            return self.read(sources, wanted, besides=besides)
        tables: list[Table] = []
        with Problems() as problems:
            for position, source in enumerate(sources):
                try:
                    found = self.locate(source, besides)
                except InputError as error:
                    self.lacking[position], found = error.problems[0], []
                count = len(tables)
                for path, model in found:
                    with problems.gather():
                        try:
                            tables.append(self._table(source, path, model, wanted))
                        except NoRowsError as error:
                            self.lacking[position] = error.problems[0]
                if len(tables) > count:
                    self.lacking.pop(position, None)
        return tables

    def _table(self, source: Source, path: Path, model: str | None, wanted: list[str]) -> Table:
        names = [*wanted, *source.columns.values(), *source.where, *source.exclude]
        table = self._load(source, path, set(map(loose, names)))
        return _filtered(replace(table, roles=source.columns, model=model or source.model), source)

    def path_of(self, source: Source) -> Path:
        return self.folder / Path(source.path or "").expanduser()

    def locate(self, source: Source, besides: Collection[Path] = ()) -> list[tuple[Path, str | None]]:
        """The source's files, each with the model that its path names."""
        path = self.path_of(source)
        if source.path is None or source.path in self.in_memory or _is_file(path):
            return [(path, None)]
        if MODEL not in source.path and "*" not in source.path:
            if _is_folder(path):
                raise bad("this is a folder", f"Name its files, such as {path.name}/{MODEL}.txt.", path)
            neighbours = [each.name for each in path.parent.iterdir()] if _is_folder(path.parent) else []
            remedy = f"Paths are relative to the file that names them. {suggest(path.name, sorted(neighbours))}"
            raise bad("there is no such file", remedy.strip(), path)
        if not (found := self.matches(source, besides)):
            raise bad("no file matches this pattern", "Paths are relative to the file that names them.", path)
        return found

    def matches(self, source: Source, besides: Collection[Path] = ()) -> list[tuple[Path, str | None]]:
        pattern = Path(source.path or "").expanduser().as_posix()
        parts = re.split(r"(\{model\}|\*)", pattern)
        wildcard = "".join("*" if part in (MODEL, "*") else glob.escape(part) for part in parts)
        regex = "".join({MODEL: "(?P=model)", "*": "[^/]*"}.get(part) or re.escape(part) for part in parts)
        regex = regex.replace("(?P=model)", "(?P<model>[^/]+)", 1)
        found = []
        for name in sorted(glob.glob(wildcard, root_dir=self.folder)):
            path, match = self.folder / name, re.fullmatch(regex, Path(name).as_posix())
            # ~$ marks the lock file of a workbook that is open in Excel.
            wanted = path not in self.foreign and not path.name.startswith("~$")
            if match and wanted and path.is_file() and path.resolve() not in besides:
                found.append((path, tidy_name(repair(match["model"])) if MODEL in pattern else None))
        return found

    def _load(self, source: Source, path: Path, wanted: set[str]) -> Table:
        if source.path and source.path in self.in_memory:
            return self.in_memory[source.path]
        if source.dataset:
            from harness.data.sources.datasets import read_dataset

            def read_file(file: Path, name: str) -> Table:
                return _parse(source, Path(name), read_bytes(file, packed=name.endswith(".gz")), wanted, self.typed)

            table = read_dataset(source.dataset, self.folder, read_file)
            table.stem = Path(source.dataset.path).name
            self.hashes[source.dataset.path] = table.digest or ""
        else:
            data = read_bytes(path)
            self._bytes += len(data)
            limits.check_room(self._bytes, limits.TASK_BYTES, "with it, the task's files have {} bytes", path)
            table = _parse(source, path, data, wanted, self.typed)
            table.file, table.stem = path, tidy_name(repair(unpacked_name(path).stem))
            inside = path.is_relative_to(self.folder) and not Path(source.path or "").is_absolute()
            name = path.relative_to(self.folder) if inside else path
            self.hashes[repair(name.as_posix())] = hashlib.sha256(data).hexdigest()
        if not len(table):
            raise NoRowsError(
                Problem("it holds no rows", "Check that this is the right file, and that it was saved.", table.name)
            )
        self._rows += len(table)
        limits.check_room(self._rows, limits.ROWS, "with it, the task's files have {} rows", table.name)
        return table


def _is_file(path: Path) -> bool:
    try:
        return path.exists() and not path.is_dir()
    except OSError:  # such as a name that is too long
        return False


def _is_folder(path: Path) -> bool:
    try:
        return path.is_dir()
    except OSError:
        return False


def _parse(source: Source, path: Path, data: bytes, wanted: set[str], typed: bool) -> Table:
    name, kind = str(path), source.format or format_of(path)
    if kind == "text" and source.format is None:
        if path.suffix.lower() in (".xls", ".ods", ".numbers", ".zip", ".docx", ".pdf"):
            raise bad(f"{path.suffix} files are not read", "Save the table as .xlsx or .csv.", name)
        # Only a table has columns, and Excel saves its tab-separated text as .txt.
        kind = "tsv" if source.header or source.columns or source.separator else kind
    if kind == "xlsx":
        from harness.data.sources.workbook import read_workbook

        return read_workbook(name, data, source, wanted)
    if kind == "parquet":
        from harness.data.sources.arrow import read_parquet

        return read_parquet(name, data)
    if kind not in ("text", "csv", "tsv", "json", "jsonl"):
        from harness.data.sources.logs.read import read_log

        return read_log(kind, path, data, source.encoding)
    text = decode(data, source.encoding, name)
    if kind == "text" and source.format is None:
        _refuse_hidden_table(name, text, wanted)
    if kind in ("csv", "tsv"):
        return read_delimited(name, text, source, "," if kind == "csv" else "\t", wanted)
    if kind == "text":
        return read_text(name, text)
    return replace((read_json if kind == "json" else read_json_lines)(name, text, typed=typed), log=detect_log(text))


def _refuse_hidden_table(name: str, text: str, wanted: set[str]) -> None:
    """Scored as plain lines, a table's ids and separators would count as words."""
    first = text[:500].partition("\n")[0]
    for kind, cells in (
        ("tsv", first.split("\t")),
        ("csv", first.split(",")),
        ("jsonl", re.findall(r'"(\w+)":', first) if first.startswith("{") else []),
    ):
        if len(wanted & {loose(cell.strip('"\r')) for cell in cells}) >= 2:
            remedy = f"Say `format: {kind}` on the source, or `format: text` if each line is a text."
            raise bad(f"it looks like a table: it starts with {quote(first)}", remedy, f"{name}, line 1")


def _filtered(table: Table, source: Source) -> Table:
    if not source.where and not source.exclude:
        return table

    def values_of(column: str, _: str) -> list[str]:
        cells = table.role(column) if column in source.columns and table.find(column) is None else None
        return table.names(cells or table.column(column), column, required=False)

    kept, _ = apply_filters(source, values_of, len(table), table.name)
    dropped = table.take(np.flatnonzero(~kept).tolist())
    return replace(table.take(np.flatnonzero(kept).tolist()), dropped=dropped)
