"""Counting the answers whose scores say little about a model's quality."""

from itertools import compress

from harness.core.items import Items
from harness.core.languages import Language
from harness.core.messages import Note, note
from harness.text.spoilers import spoilers

_WORTH_SAYING = 0.01  # of a model's answers


def count_spoilt(parts: list[Items], language: Language) -> tuple[dict[str, list[int]], list[Note]]:
    """The counts by kind and model, and a notice for each kind that is common enough to move a score."""
    counts, notices = {}, []
    sizes = {model: len(items) for items in parts for model in items.models}
    for kind, shows in spoilers(language).items():
        counts[kind] = [
            sum(not any(map(shows, references)) for references in compress(items.references, map(shows, outputs)))
            for items in parts
            for outputs in items.outputs
        ]
        worst = sorted(zip(counts[kind], sizes, strict=True), key=lambda each: -each[0])
        if models := [f"{model} ({count:,})" for count, model in worst if count >= _WORTH_SAYING * sizes[model]]:
            notices.append(note(f"spoilt_{kind}", models=models))
    return counts, notices
