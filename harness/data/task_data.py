"""Reading all of a task's sources, and joining them."""

from collections.abc import Mapping
from dataclasses import replace

from harness.config.sources import OUTPUT_ROLES
from harness.config.task import TaskConfig
from harness.core.errors import Problems, bad
from harness.data.pairing.fields import TEXTS, Wanted
from harness.data.pairing.groups import choose_groups
from harness.data.pairing.join import Join
from harness.data.pairing.paired import Paired
from harness.data.pairing.placing import check_model_count
from harness.data.pairing.reading import Reading, ScoresOnly, holds_answers
from harness.data.pairing.same_items import check_same_items
from harness.data.pairing.testset import ItemTables, build_test_set, item_files
from harness.data.pairing.turns import split_turns, with_turn_ids
from harness.data.ratings.comments import gather_comments
from harness.data.ratings.gather import Rated, check_ratings, join_ratings, rated_models
from harness.data.ratings.rated_text import check_rated_texts
from harness.data.ratings.read import read_ratings
from harness.data.sources.reader import Reader


class NoModelsError(Exception):
    """No model has this one of many tasks."""


def pair_outputs_and_ratings(
    config: TaskConfig,
    reader: Reader,
    reading: type[Reading],
    columns: Mapping[str, tuple[float, float]],
    fields: Wanted,
) -> tuple[Paired, list[Rated]]:
    """`columns` of numbers, with their ranges, and `fields` are those that metrics ask for."""
    with Problems() as problems:
        tables = ItemTables([], [], [])
        with problems.gather():
            tables = ItemTables.read(config, reader)
        with problems.gather():
            wanted = ["id", "model", "output", *OUTPUT_ROLES, *columns]
            outputs = reader.read_outputs(config.outputs, wanted, item_files(config, reader, tables))
        judgments = read_ratings(config, reader)
    if config.outputs and not outputs:
        raise NoModelsError
    if TEXTS not in fields and not all(map(holds_answers, outputs)):
        reading = ScoresOnly
    fields = {name: place for name, place in fields.items() if name != TEXTS}
    tables, outputs = split_turns(tables, outputs, config.first_line_id)
    judgments = [replace(each, table=with_turn_ids(each.table, tables)) for each in judgments]
    test = build_test_set(config, tables, reading, outputs or [each.table for each in judgments])
    with Problems() as problems:
        join = Join(reading(config, test, tables.references), outputs, columns, fields) if outputs else None
        check_ratings(judgments, test, [model.name for model in join.models] if join else None)
        others = [*tables.all, *(each.table for each in judgments)]
        placed = [(part.table, part.items) for model in (join.models if join else ()) for part in model.parts]
        placed += [(table, test.roster.locate(table)) for table in others]
        check_same_items(config, test, placed, tables.references)
        with problems.gather():
            test.groups = choose_groups(config, test, [*outputs, *(each.table for each in judgments)])
    if join:
        paired = join.paired()
        check_rated_texts(judgments, test.roster, paired.every_answer)
    else:
        models = rated_models(judgments, test)
        check_model_count(len(models), judgments[0].table.name)
        if not models:
            raise bad("none of the task's items is rated", "Check `where` and `exclude`.", judgments[0].table.name)
        paired = Paired.without_outputs(test, models, {})
    rated = (
        join_ratings(judgments, test, paired.items.ids, paired.items.models, sampled=bool(paired.samples))
        if judgments
        else []
    )
    if comments := gather_comments(judgments, test.roster, paired.items):
        for counts, own in zip(paired.counts.values(), comments, strict=True):
            counts["comments"] = len(own) - own.count(None)
    paired.comments = comments
    return replace(paired, items=replace(paired.items, ratings={each.name: each.ratings for each in rated})), rated
