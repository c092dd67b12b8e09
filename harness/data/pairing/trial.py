"""A trial's rows as items: each belongs to one model, and a user's periods are resampled together."""

from collections import Counter
from itertools import chain

import numpy as np

from harness.config.sources import OUTCOME_ROLES
from harness.config.task import TaskConfig
from harness.core.arrays import Array, factorize
from harness.core.errors import Problems, bad, listing
from harness.data.pairing.figures import checked_numbers
from harness.data.pairing.groups import choose_groups
from harness.data.pairing.paired import Paired
from harness.data.pairing.placing import check_model_count
from harness.data.pairing.reading import Reading
from harness.data.pairing.testset import ItemTables, build_test_set
from harness.data.sources.reader import Reader
from harness.data.sources.table import Table, loose

_YES_OR_NO = dict.fromkeys(("yes", "y", "true", "はい", "○", "〇"), "1") | dict.fromkeys(
    ("no", "n", "false", "いいえ", "×"), "0"
)


def pair_trial(config: TaskConfig, reader: Reader) -> Paired:
    tables = reader.read(config.outcomes, ["id", "model", *OUTCOME_ROLES, *config.named_columns])
    with Problems() as problems:
        figures = {}
        for role in OUTCOME_ROLES:
            with problems.gather():
                if any(table.role(role) is not None for table in tables):
                    figures[role] = np.concatenate([_figures(table, role) for table in tables])
        models = list(chain(*(table.models() for table in tables)))
        users = list(chain(*(table.ids() or [""] * len(table) for table in tables)))
        columns = {name: list(chain(*(table.column(name) for table in tables))) for name in config.named_columns}
    if not figures:
        cause = f"it has none of the columns {listing(OUTCOME_ROLES)}; it has {listing(tables[0].columns)}"
        raise bad(cause, "Name yours with `columns: {converted: NAME}`.", tables[0].name)
    ids = _row_ids(models, users, figures, columns)
    rows = Table(tables[0].name, columns | {"id": ids}, list(chain(*(table.lines for table in tables))))
    test = build_test_set(config, ItemTables([], [], [rows]), Reading)
    by_user = [user or id for user, id in zip(users, ids, strict=True)]
    test.groups = by_user if config.group is None else choose_groups(config, test, [])
    names, _ = factorize([models[row] for row in test.kept])
    check_model_count(len(names), tables[0].name)
    own = np.array(models, object) == np.array(names, object)[:, None]
    numbers = {role: np.where(own, values, np.nan) for role, values in figures.items()}
    paired = Paired.without_outputs(test, names, numbers)
    model_of = dict(zip(ids, models, strict=True))
    paired.strata = [model_of[id] for id in paired.items.ids]
    return paired


def _figures(table: Table, role: str) -> Array:
    if (cells := table.role(role)) is None:
        return np.full(len(table), np.nan)
    if role in ("converted", "churned"):
        texts = table.texts(cells, role)
        spelt = {text: _YES_OR_NO.get(loose(text or ""), text) for text in set(texts)}
        return checked_numbers(table, [spelt[text] for text in texts], role, (0, 1))
    return checked_numbers(table, cells, role, (0 if role in ("cost", "minutes") else -np.inf, np.inf))


def _row_ids(
    models: list[str], users: list[str], figures: dict[str, Array], columns: dict[str, list[str]]
) -> list[str]:
    """model/user/n, with a user's rows numbered by their content and not by their order in the file."""
    keys = [*figures.values(), *(factorize(list(map(str, cells)))[1] for cells in columns.values())]
    seen: Counter[tuple[str, str]] = Counter()
    ids = [""] * len(models)
    for row in np.lexsort(keys).tolist():
        seen[key := (models[row], users[row])] += 1
        ids[row] = f"{key[0]}/{key[1]}/{seen[key]}"
    return ids
