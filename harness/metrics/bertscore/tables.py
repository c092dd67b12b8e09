"""bert-score's choices of model, layer and baseline.

They are read from the installed package's files: importing it takes seconds and brings in torch.
"""

import ast
import csv
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

# The hub has moved the models that bert-score knows by a bare name under these owners.
_OWNERS_OF_BARE_NAMES = ("google-bert", "FacebookAI", "distilbert", "albert", "xlnet", "google-t5")


def _package() -> Path:
    spec = find_spec("bert_score")
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).parent


@cache
def _literals(name: str) -> list[Any]:
    """The constants in the top-level statements that define this name."""
    statements = ast.parse((_package() / "utils.py").read_text("utf-8")).body
    own = (
        each for each in statements if isinstance(each, ast.Assign | ast.Expr) and ast.unparse(each).startswith(name)
    )
    nodes = (node for statement in own for node in ast.walk(statement) if isinstance(node, ast.Dict | ast.Lambda))
    return [ast.literal_eval(node.body if isinstance(node, ast.Lambda) else node) for node in nodes]


def default_model(language: str) -> str:
    otherwise, by_language = _literals("lang2model")
    return by_language.get(language, otherwise)


def layers() -> dict[str, int]:
    return _literals("model2layers")[0]


def table_name(model: str, folder: Path | None) -> str | None:
    """What bert-score calls this model, if it knows it. A folder goes by its own name."""
    if folder:
        return next((name for name in layers() if name.rpartition("/")[2] == folder.name), None)
    owner, _, bare = model.partition("/")
    name = bare if owner in _OWNERS_OF_BARE_NAMES else model
    return name if name in layers() else None


def baseline_file(language: str, name: str | None) -> Path | None:
    path = _package() / "rescale_baseline" / language / f"{name}.tsv"
    return path if path.is_file() else None


def baseline(path: Path, layer: int) -> list[float]:
    """F1, precision and recall of unrelated texts."""
    with path.open(encoding="utf-8") as file:
        return next(
            ([float(row[key]) for key in "FPR"] for row in csv.DictReader(file) if int(row["LAYER"]) == layer), []
        )
