"""Which items are resampled together."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress

from harness.config.task import TaskConfig
from harness.core.errors import InputError, bad, listing, quote
from harness.core.messages import note
from harness.data.pairing.testset import TestSet
from harness.data.sources.table import Table, loose
from harness.stats import FEWEST_GROUPS

_THINGS = "doc document article conversation conv dialog dialogue chat thread session 文書 記事 会話 対話 ドキュメント"
# These may name a kind of item instead, such as a template, which shows in their few values.
_OR_KINDS = "prompt question passage context title talk episode story video プロンプト 質問 設問 文脈 タイトル"
_ENDINGS = ("", "id", "name", "no", "番号", "名")  # a column may also hold the text itself, which groups just as well
_NEARLY_ALL = 0.8


def _names(column: str, things: str) -> bool:
    return loose(column).replace("_", "").replace("-", "") in {
        thing + end for thing in things.split() for end in _ENDINGS
    }


def names_a_group(column: str) -> bool:
    return _names(column, f"{_THINGS} questionid")


def choose_groups(config: TaskConfig, test: TestSet, more: Sequence[Table]) -> list[str]:
    """Each item's group. `more` are the tables of outputs and ratings, which may know its document too."""
    ids = test.roster.ids
    if config.group is False:
        return ids
    if config.group is not None:
        return _named_groups(config.group, test)
    turns = {*test.previous, *test.previous.values()}  # which go with their conversations
    tables = list({id(table): table for table in (*test.roster.tables, *more)}.values())
    columns = {column for table in tables for column in table.columns if _names(column, f"{_THINGS} {_OR_KINDS}")}
    found = {column: _telling(_values(test, tables, column), test.kept) for column in sorted(columns)}
    alone = [id.rpartition("/")[0] if item in turns else id for item, id in enumerate(ids)] if turns else ids
    ways = {"": alone} | {
        column: [value or f"item {id}" for value, id in zip(values, alone, strict=True)]
        for column, values in found.items()
        if names_a_group(column) or len(set(values)) >= FEWEST_GROUPS
    }
    column = min(ways, key=lambda name: len({ways[name][item] for item in test.kept}))  # the coarsest
    groups = ways[column]
    merged = _merged_by_input(groups, _telling(test.inputs, test.kept), test.kept)
    count = len({merged[item] for item in test.kept})
    if column:
        test.notices.append(note("grouped_by_column", column=column, groups=count))
    if merged != groups:
        test.notices.append(note("grouped_by_input", groups=count))
    return merged


def _named_groups(column: str, test: TestSet) -> list[str]:
    groups = test.roster.column(column, "group")
    if blank := [test.roster.ids[item] for item in test.kept if not groups[item]]:
        cause = f"the `group` column {quote(column)} is blank for the items {listing(blank, 5)}"
        raise bad(
            cause, "Fill it in; an item that stands alone can have a value of its own.", test.roster.tables[0].name
        )
    return groups


def _values(test: TestSet, tables: list[Table], column: str) -> list[str]:
    """By item. Nobody asked for this column, so a fault in it is no error: of an item's values, the least counts."""
    values = [""] * len(test.roster.ids)
    for table in (each for each in tables if column in each.columns):
        with suppress(InputError):
            names = table.names(table.columns[column], column, required=False)
            for item, name in zip(test.roster.locate(table).tolist(), names, strict=True):
                if item >= 0 and name and not "" < values[item] < name:
                    values[item] = name
    return values


def _telling(values: list[str], kept: list[int]) -> list[str]:
    """Without a value that nearly all items share, such as a placeholder or one instruction for all."""
    ((commonest, count),) = Counter(values[item] for item in kept).most_common(1)
    return ["" if value == commonest else value for value in values] if count >= _NEARLY_ALL * len(kept) else values


def _merged_by_input(groups: list[str], inputs: list[str], kept: list[int]) -> list[str]:
    """Groups that hold just the same inputs are one. A single shared line, such as a greeting, joins no documents."""
    given = [inputs[item] for item in kept if inputs[item].strip()]
    if len(set(given)) == len(given):
        return groups
    held: dict[str, set[str]] = defaultdict(set)
    for item in kept:
        held[groups[item]].add(inputs[item].strip())
    first: dict[frozenset[str], str] = {}
    renamed = {
        group: first.setdefault(frozenset(held[group]), group) if any(held[group]) else group for group in sorted(held)
    }
    return [renamed.get(group, group) for group in groups]
