"""Reading a task's rating sources."""

from harness.config.sources import RATING_ROLES, RatingSource
from harness.config.task import TaskConfig
from harness.errors import Problems
from harness.ratings.judgments import Judgments
from harness.ratings.key import CODE, unblind
from harness.ratings.mqm import read_mqm
from harness.ratings.scores import read_scores
from harness.ratings.votes import read_votes
from harness.sources.reader import Reader
from harness.sources.table import Table


def read_ratings(config: TaskConfig, reader: Reader) -> list[Judgments]:
    has_items = bool(config.references or config.inputs or config.metadata or config.outputs)

    def understand(source: RatingSource, table: Table) -> Judgments:
        if source.kind == "votes":
            return read_votes(source, table, needs_ids=has_items)
        return read_mqm(source, table) if source.kind == "mqm" else read_scores(source, unblind(source, table, reader))

    found = []
    with Problems() as problems:
        for source in config.ratings:
            columns = [criterion.column or name for name, criterion in source.criteria.items()]
            with problems.gather():
                for table in reader.read([source], ["id", "model", CODE, *RATING_ROLES, *columns]):
                    with problems.gather():
                        found.append(understand(source, table))
    return found
