"""Bad input, described so that the user can mend it."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Problem:
    cause: str
    remedy: str = ""
    place: str = ""

    def __str__(self) -> str:
        sentence = f"{self.cause}. {self.remedy}".strip()
        return f"{self.place}: {sentence}" if self.place else sentence


class InputError(Exception):
    """One or more problems with the user's files, options or environment."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class NoRowsError(InputError):
    """A file or filter that leaves nothing to read."""


def bad(cause: str, remedy: str = "", place: object = "") -> InputError:
    return InputError(Problem(cause, remedy, str(place)))


class Problems:
    """Gathers problems so that they are all reported at once; raises them when its block ends."""

    def __init__(self) -> None:
        self.found: list[Problem] = []

    def __enter__(self) -> "Problems":
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if isinstance(error, InputError):
            self.found += error.problems
        elif error is not None:
            return
        self.stop()

    def add(self, cause: str, remedy: str = "", place: object = "") -> None:
        self.found.append(Problem(cause, remedy, str(place)))

    def add_some(self, problems: Iterable[Problem], most: int = 5) -> None:
        """The first few of one kind, and a count of the rest."""
        remaining = iter(problems)
        self.found += [problem for _, problem in zip(range(most), remaining, strict=False)]
        if rest := sum(1 for _ in remaining):
            self.add(f"and {rest:,} more like that")

    @contextmanager
    def gather(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.found += error.problems

    def stop(self) -> None:
        """Raise what was found so far, if anything."""
        if self.found:
            raise InputError(*dict.fromkeys(self.found)) from None


@contextmanager
def placed(place: object) -> Iterator[None]:
    """Give this place to problems that have none."""
    try:
        yield
    except InputError as error:
        raise InputError(*(replace(each, place=each.place or str(place)) for each in error.problems)) from None


def quote(value: object, most: int = 60) -> str:
    text = str(value)
    return f"'{text if len(text) <= most else text[:most] + '…'}'"


def listing(values: Iterable[object], most: int = 12) -> str:
    names = list(values)
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(quote, names[:most])) + rest


def suggest(word: str, known: Iterable[str], most: int = 12) -> str:
    """The nearest known name as a question, or else the known names."""
    names = {name.casefold()[:200]: name for name in known}
    # Each look-up compares with every name, so a huge set is searched only in part.
    candidates = list(names)[:5000]
    if near := difflib.get_close_matches(word.casefold()[:200], candidates, n=1):
        return f"Did you mean {quote(names[near[0]])}?"
    return f"Use one of {listing(names.values(), most)}." if names else ""
