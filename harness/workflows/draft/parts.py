"""Which files belong to which of a folder's tasks."""

from collections import defaultdict

from harness.workflows.draft.survey import Found


def tasks_among(files: list[Found]) -> dict[str, list[Found]]:
    """By the word in their paths that tells each task from the others; or all of them under ""."""
    outputs = [each for each in files if "output" in each.roles]
    references = [each for each in files if "reference" in each.roles and "output" not in each.roles]
    # A list of the labels' names, say, is far shorter than any references.
    outputs = [
        each
        for each in outputs
        if not references or each.hinted or 2 * len(each.table) > min(len(own.table) for own in references)
    ]
    words = _by_name(outputs, references) if references else _by_own_references(outputs)
    if len(set(words.values())) < 2 and not (
        words and any(next(iter(words.values())) not in each.tokens for each in references)
    ):
        return {"": files}
    every = set(words.values())
    return {
        word: [
            each
            for each in files
            if words.get(each, word) == word and (word in each.tokens or not (every & each.tokens or each.roles))
        ]
        for word in sorted(every)
    }


def _by_name(outputs: list[Found], references: list[Found]) -> dict[Found, str]:
    """Each output's word that the fewest references have."""
    holders: dict[str, int] = defaultdict(int)
    for each in references:
        for token in each.tokens:
            holders[token] += 1
    words = {}
    for each in outputs:
        if own := [token for token in each.tokens if 0 < holders[token] < len(references)]:
            words[each] = min(own, key=lambda token: (holders[token], -len(token), token))
    return words if 2 * len(words) > len(outputs) else {}


def _by_own_references(outputs: list[Found]) -> dict[Found, str]:
    """Files that carry their references are one task where those are the same."""
    alike: dict[tuple[str, ...], list[Found]] = defaultdict(list)
    for each in (each for each in outputs if "reference" in each.roles):
        alike[tuple(sorted(set(map(str, each.cells("reference")))))].append(each)
    words: dict[Found, str] = {}
    for files in alike.values():
        others = {token for rest in alike.values() if rest is not files for each in rest for token in each.tokens}
        if not (own := set.intersection(*(each.tokens for each in files)) - others):
            return {}
        # A file's whole name would be a model's too.
        words |= dict.fromkeys(files, max(sorted(own), key=lambda token: ("." not in token, len(token))))
    return words if len(alike) > 1 and len(words) > len(alike) else {}
