"""Names of models and raters."""

import unicodedata
from collections.abc import Callable, Iterable

from harness.core.errors import Problem, Problems, quote


def refuse_lookalikes(names: Iterable[str], what: str, place_of: Callable[[str], str]) -> None:
    """A slip of the keyboard would otherwise make a second model, or a second rater."""
    first: dict[str, str] = {}
    with Problems() as problems:
        problems.add_some(
            Problem(
                f"the {what}s {quote(other)} and {quote(name)} differ only in letter case, width or spaces",
                "Spell one name one way, or make the two names differ more.",
                place_of(name),
            )
            for name in dict.fromkeys(names)
            if (other := first.setdefault("".join(unicodedata.normalize("NFKC", name).casefold().split()), name))
            != name
        )
