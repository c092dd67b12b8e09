"""The key that turns a blind sheet's codes back into items and models."""

from dataclasses import replace
from pathlib import Path

from harness.config.sources import RatingSource, Source
from harness.core.errors import bad
from harness.core.messages import catalogue
from harness.core.ratings import UNNAMED
from harness.data.ratings.judgments import raters_of
from harness.data.ratings.rated_text import DIGEST
from harness.data.sources.reader import Reader
from harness.data.sources.table import Table

CODE = "sample"
KEY_SUFFIX = ".key.jsonl"
# A sheet's headers in every language, with the roles that they stand for.
HEADERS = {
    header: role
    for role in (CODE, "input", "context", "reference", "output", "rater", "comment")
    for header in catalogue()[f"sheet_{role}"].values()
}


def unblind(source: RatingSource, table: Table, reader: Reader) -> Table:
    """A sheet from `harness sample` with its ids and models; any other table as it is."""
    translated = {role: cells for name, role in HEADERS.items() if (cells := table.columns.get(name)) and name != role}
    if CODE in translated:
        table = replace(table, columns=translated | table.columns)
    if source.key is None and (table.find(CODE) is None or table.role("id") is not None):
        return table
    codes = [code.lower() for code in table.names(table.column(CODE), CODE)]
    beside = Path(source.path or "").with_name(f"*{KEY_SUFFIX}").as_posix()
    keys = Source(path=source.key or beside)
    if source.key is None and not reader.matches(keys):
        remedy = f"Put the {KEY_SUFFIX} file that `harness sample` wrote beside it, or name it with `key`."
        raise bad("this is a blind sheet, and its key is not in its folder", remedy, table.name)
    known: dict[str, tuple[str, str, str | None]] = {}
    for key in reader.read([keys], [CODE, "id", "model"]):
        entries = zip(key.ids() or (), key.models(), key.find(DIGEST) or [None] * len(key), strict=False)
        known |= zip(key.names(key.column(CODE), CODE), entries, strict=False)
    unknown = (row for row, code in enumerate(codes) if code not in known)
    table.refuse(unknown, codes, "code", "is not in the key", "Restore it, or name this sheet's own `key`.")
    named = raters_of(table) or [table.stem] * len(table)
    if len(typed := {name for name in named if not name.endswith(UNNAMED)}) == 1:  # once is enough
        named = [typed.pop()] * len(table)
    ids, models, digests = map(list, zip(*(known[code] for code in codes), strict=True))
    return table.with_roles({"id": ids, "model": models, "rater": named} | ({DIGEST: digests} if all(digests) else {}))
