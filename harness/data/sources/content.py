"""A file's bytes and text, within the size limits."""

import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness.core import limits
from harness.core.errors import bad

_CHUNK = 2**22
_INDENTED_JSON = re.compile(rb"[{\[]\r?\n[ \t]")  # whose lines are not its rows


def read_bytes(path: Path, *, packed: bool = False) -> bytes:
    try:
        size = path.stat().st_size
        if size > limits.FILE_BYTES:
            raise limits.too_large(limits.FILE_BYTES, path)
        limits.check_room(size, limits.TASK_BYTES, "it has {} bytes", path)
        if not packed and path.suffix.lower() != ".gz":
            return path.read_bytes()
        limit, unpacked = limits.unpacked_limit(size), 0
        with gzip.open(path) as file:
            # Measured first, so that a refusal needs no memory.
            while chunk := file.read(_CHUNK):
                if (unpacked := unpacked + len(chunk)) > limit:
                    raise limits.too_large(limit, path)
            limits.check_room(unpacked, limits.TASK_BYTES, "it unpacks to {} bytes", path)
            file.seek(0)
            return file.read()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise bad(f"it is not a whole gzip file ({error})", "Copy or compress it again.", path) from None
    except OSError as error:
        raise bad(f"cannot read it: {error.strerror}", "Check the path and its permissions.", path) from None


def decode(data: bytes, encoding: str, name: str) -> str:
    remedy = (
        "Save it as UTF-8, or name its encoding on the source: `encoding: cp932` for Japanese Excel, "
        "`cp1252` for Western Excel, `utf-16` for Excel's Unicode Text."
    )
    if len(data) > limits.ROWS and not _INDENTED_JSON.match(data):
        limits.check_room(max(data.count(b"\n"), data.count(b"\r")), limits.ROWS, "it has {} lines", name)
    try:
        text = data.decode(encoding)
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise bad(f"these bytes are not {encoding.removesuffix('-sig')}", remedy, f"{name}, line {line}") from None
    if text.count("\0", 0, 400) > max(3, min(len(text), 400) // 4):
        raise bad("it is full of NUL bytes, so it is not text in this encoding", remedy, name)
    return text.lstrip("\ufeff")


@contextmanager
def open_archive(data: bytes, name: str, kind: str) -> Iterator[Any]:
    """A zip file, refused if it would unpack past the limit. Members may be packed with zstd."""
    if sys.version_info >= (3, 14):
        import zipfile

        from compression.zstd import ZstdError
    else:
        from backports.zstd import ZstdError, zipfile

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            # zipfile never reads past a member's declared size, so the declared sizes are a true bound.
            if sum(member.file_size for member in archive.infolist()) > (limit := limits.unpacked_limit(len(data))):
                raise limits.too_large(limit, name)
            yield archive
    except (zipfile.BadZipFile, zlib.error, ZstdError, EOFError, RuntimeError, ValueError, OSError) as error:
        remedy = "Save or copy it again, without a password."
        raise bad(f"it is not a readable {kind} ({error})", remedy, name) from None
