"""Splitting text into sentences for ROUGE-Lsum."""

from sentencex import segment

_WINDOW = 4000  # the splitter's time grows with the square of a text's length


def split_sentences(text: str, language: str) -> list[str]:
    """A line feed always ends a sentence."""
    if len(text) <= _WINDOW and "\n" not in text:
        return segment(language, text)
    return [sentence for line in text.split("\n") for sentence in _split_line(line, language)]


def _split_line(line: str, language: str) -> list[str]:
    sentences: list[str] = []
    start, window = 0, _WINDOW
    while len(line) - start > window:
        part = line[start : start + window]
        *whole, unfinished = segment(language, part) or [part]
        if whole:
            sentences += whole
            start, window = start + part.rindex(unfinished), _WINDOW
        else:
            window *= 2
    return sentences + segment(language, line[start:])
