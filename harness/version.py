"""The versions that signatures and results record."""

from functools import cache

VERSION = "0.1.0"


@cache
def version_of(package: str) -> str:
    from importlib.metadata import version

    return version(package)
