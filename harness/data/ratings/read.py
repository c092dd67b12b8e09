"""Reading a task's rating sources."""

from harness.config.sources import RATING_ROLES, RatingSource
from harness.config.task import TaskConfig
from harness.core.errors import Problems
from harness.data.ratings.judgments import Judgments
from harness.data.ratings.key import CODE, HEADERS, unblind
from harness.data.ratings.mqm import check_weights, read_mqm
from harness.data.ratings.nested import a_row_for_each_rating
from harness.data.ratings.scores import read_scores
from harness.data.ratings.votes import read_votes
from harness.data.sources.reader import Reader
from harness.data.sources.table import Table


def read_ratings(config: TaskConfig, reader: Reader) -> list[Judgments]:
    has_items = bool(config.references or config.inputs or config.metadata or config.outputs)

    def understand(source: RatingSource, table: Table) -> Judgments:
        table = a_row_for_each_rating(source, table)
        if source.kind == "votes":
            return read_votes(source, table, needs_ids=has_items)
        return read_mqm(source, table) if source.kind == "mqm" else read_scores(source, unblind(source, table, reader))

    found = []
    with Problems() as problems:
        for source in config.ratings:
            columns = [criterion.column or name for name, criterion in source.criteria.items()]
            with problems.gather():
                tables = reader.read([source], ["id", "model", CODE, *HEADERS, *RATING_ROLES, *columns])
                check_weights(source, tables)
                for table in tables:
                    with problems.gather():
                        found.append(understand(source, table))
    return found
