"""A task file's keys and metrics, held against what its type takes."""

from typing import Any

from harness.config.document import Document
from harness.config.fields import as_list, tidy_name
from harness.config.run import RunConfig
from harness.config.task import TaskConfig
from harness.core.errors import Problems, bad, listing, placed, quote, suggest
from harness.core.ratings import HUMAN, JUDGED
from harness.metrics.base import Metric
from harness.metrics.catalogue import all_kinds, built_in, family_of, own_metric
from harness.metrics.own_modules import OwnModules
from harness.results.item_table import is_reserved
from harness.task_types import TASK_TYPES, task_type
from harness.task_types.base import OPTIONAL_KEYS, TaskType

_RUN_KEYS = set(RunConfig.model_fields) - set(TaskConfig.model_fields)


def _type_of(document: Document) -> TaskType | None:
    name = document.data.get("type")
    return task_type(name) if isinstance(name, str) and name in TASK_TYPES else None


def validate_task(document: Document) -> TaskConfig:
    data, name = document.data, document.data.get("type")
    with Problems() as problems:
        problems.found += document.repeated_keys
        # These rules read the raw data, so that they are reported together with faults in single keys.
        if kind := _type_of(document):
            for key in kind.needed_keys:
                if not data.get(key):
                    problems.add(f"a {name} task needs `{key}`", "Add it.", document.place("type"))
            for key in OPTIONAL_KEYS:
                if key not in kind.taken_keys and data.get(key):
                    problems.add(f"`{key}` has no use in a {name} task", "Remove it.", document.place(key))
            if data.get("answer") not in (None, *kind.reading.finds) and data["answer"] in ("number", "choice"):
                problems.add(
                    f"`answer: {data['answer']}` has no use in a {name} task", "Remove it.", document.place("answer")
                )
            if (why := kind.reading.unparsed_is_missing) and data.get("missing") == "empty":
                problems.add(f"an empty answer {why}", "Use `error` or `skip`.", document.place("missing"))
        elif isinstance(name, str | int | float):
            problems.add(f"`type` cannot be {quote(name)}", suggest(str(name), TASK_TYPES), document.place("type"))
        for key in _RUN_KEYS.intersection(data):
            remedy = "Put it in a file that lists this one under `tasks`, and run that."
            problems.add(f"`{key}` belongs in a run config", remedy, document.place(key))
        own = {key: value for key, value in data.items() if value is not None and key not in _RUN_KEYS}
        return document.validate(TaskConfig, own)


def listed_metrics(
    document: Document, modules: dict[str, OwnModules], problems: Problems
) -> list[tuple[str, str, Metric | None]]:
    """The place, kind and metric of each entry. Ratings have no metric until they are read.

    The user's own `modules` are added to as they are imported.
    """
    data, own_type = document.data, _type_of(document)
    listed = list(as_list(data.get("metrics")) or (own_type.defaults_for(data) if own_type else ()))
    entries: list[tuple[str, str, Metric | None]] = []
    names: list[str] = []

    def add(entry: Any, *location: str | int) -> None:
        with problems.gather(), placed(place := document.place(*location)):
            kind, metric = _build(document, entry, location, modules)
            name = metric.name if metric else kind
            if name in names or is_reserved(name) or (metric and name.startswith((HUMAN, JUDGED))):
                raise bad(f"the name {quote(name)} is taken", f"Give this metric its own: {{{kind}: {{name: NAME}}}}.")
            entries.append((place, kind, metric))
            names.append(name)

    for index, entry in enumerate(listed):
        add(entry, "metrics", index)
    if (
        isinstance(primary := data.get("primary"), str)
        and primary not in names
        and family_of(primary)
        and not problems.found
    ):
        add(primary, "primary")
    return entries


def _build(
    document: Document, entry: Any, at: tuple[str | int, ...], modules: dict[str, OwnModules]
) -> tuple[str, Metric | None]:
    if isinstance(entry, Metric):
        own = type(entry)
        name = entry.name if "name" in entry.model_fields_set else own.__name__
        return f"{own.__module__}:{own.__name__}", entry.model_copy(update={"name": name})
    if isinstance(entry, dict) and len(entry) == 1:
        ((kind, options),) = entry.items()
    else:
        kind, options = entry, None
    if not isinstance(kind, str) or not isinstance(options or {}, dict):
        raise bad("a metric is a name, or a name with its options", "Write it as bleu or {bleu: {tokenize: char}}.")
    if kind.startswith((HUMAN, JUDGED)) and not options:
        return tidy_name(kind), None
    # A column is named by the user, and a user's own metric by its class.
    named = {} if kind == "column" else {"name": kind.rpartition(":")[2]}
    return kind, document.validate(_metric_class(kind, document, modules), named | (options or {}), *at, kind)


def _metric_class(kind: str, document: Document, modules: dict[str, OwnModules]) -> type[Metric]:
    own_type, family = _type_of(document), family_of(kind)
    found = built_in(family, own_type.own_metrics.get(family) if own_type else None) if family else None
    if ":" in kind:
        found = own_metric(kind, modules.setdefault(kind.partition(":")[0], OwnModules(document.folder)))
    if found and (own_type is None or own_type.suits(found)):
        return found
    suitable = [name for name, each in all_kinds().items() if own_type is None or own_type.suits(built_in(each))]
    if found is None or own_type is None:
        raise bad(f"there is no metric {quote(kind)}", f"{suggest(kind, suitable)} `harness metrics` lists them all.")
    instead = listing(own_type.default_metrics or suitable or ["human.CRITERION"])
    remedy = f"Use {instead}{own_type.advice_instead_of(found)}."
    raise bad(f"{quote(kind)} does not suit a {document.data['type']} task", remedy)
