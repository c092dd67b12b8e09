"""One task's keys, from its files."""

import os
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

from harness.config.sources import OUTPUT_ROLES, Source
from harness.core.errors import bad, listing
from harness.data.sources.reader import MODEL, Reader
from harness.data.sources.table import loose
from harness.task_types import task_type
from harness.workflows.draft.guesses import guess_answer, guess_language, guess_positive, guess_type
from harness.workflows.draft.joins import id_columns, names_each_row
from harness.workflows.draft.judgments import judgments_in, scores_in
from harness.workflows.draft.layout import SLICE_NAMES, Layout
from harness.workflows.draft.survey import COLUMN_NAMES, Found

_ANSWER_KEYS = (*COLUMN_NAMES["output"].split(), "solution", "text", "content")
_FURTHER_REFERENCE = re.compile(r"(?:ref|reference|gold|参照訳?|正解)[_ -]?[0-9a-d]")
_ABOUT_AN_ANSWER = re.compile(r"(?:.*_|)(?:errors?|diff|difference|residual|loss|score|correct|match|length|誤差|正誤)")
_MAYBE_LOWER = re.compile(
    "rank|place|position|err|halluc|toxic|harm|unsafe|bias|loss|penalt|violat|mistake|wrong|edit|effort|perplex|ppl"
    "|(?<![a-z])h?[twc]er(?![a-z])|順位|誤|幻覚|有害|減点"
)


@dataclass
class TaskDraft:
    folder: Path
    prefix: Path  # from the task file to the folder
    files: list[Found]
    word: str  # that tells it from the folder's other tasks
    used: set[str] = field(default_factory=set)
    doubts: list[str] = field(default_factory=list)

    def task_keys(self) -> dict[str, Any] | None:
        """None if the files make no task."""
        judged = [each for each in self.files if judgments_in(each)]
        if any("reference" in each.roles and each not in judged for each in self.files):
            layout = Layout(self.files)
            # References for only a few items, such as those that a judge was shown, make no task of their own.
            if not judged or all(
                len(layout.main.table) >= len(set(each.texts(each.columns["id"])))
                for each in layout.outputs
                if "id" in each.columns
            ):
                return self._with_references(layout)
        if judged:
            return {"type": "human", "ratings": self._ratings(judged)}
        return self._scores_only()

    def _source(self, found: Found, roles: tuple[str, ...], path: str | None = None, **more: Any) -> Any:
        self.used.add(found.path)
        columns = more.pop("columns", None) or {
            role: found.columns[role] for role in ("id", *roles) if role in found.columns
        }
        columns = {role: name for role, name in columns.items() if loose(name) != role}
        source = (
            {"path": (self.prefix / (path or found.path)).as_posix(), **found.options}
            | more
            | ({"columns": columns} if columns else {})
        )
        return source if len(source) > 1 else source["path"]

    def _ratings(self, files: list[Found]) -> list[Any]:
        sources = [(found, each) for found in files for each in judgments_in(found)]
        self._doubt_direction([name for _, each in sources for name in each.get("criteria", ()) if _may_be_lower(name)])
        return [self._source(found, (), **each) for found, each in sources]

    def _doubt_direction(self, names: list[str]) -> None:
        if names:
            self.doubts.append(
                f"{listing(names, 5)} were taken for scores on which higher is better: see `higher_is_better`"
            )

    def _scores_only(self) -> dict[str, Any] | None:
        scored = {
            each: scores
            for each in self.files
            if (scores := list(scores_in(each))) and ("model" in each.columns or id_columns(each))
        }
        if not scored:
            return None
        commonest = max(scored.values(), key=list(scored.values()).count)
        files = [each for each, scores in scored.items() if scores == commonest]
        for each in files:
            if column := next((name for name in id_columns(each) if names_each_row(each, name)), None):
                each.columns["id"] = column
            else:
                self.doubts.append(f"no column of {each.path} tells its items apart")
        plain = re.compile("score|grade|rating|acc|correct|点|評価")
        self._doubt_direction([name for name in commonest if _may_be_lower(name) or not plain.search(name.lower())])
        metrics = [{"column": {"name": name}} for name in commonest]
        return {"type": "generation", "language": "en", "outputs": self._outputs(files, files), "metrics": metrics}

    def _outputs(self, files: list[Found], others: list[Found]) -> list[Any]:
        alike: dict[str, list[Found]] = defaultdict(list)
        for each in files:
            alike[str(self._source(each, ("model", "output"), "-")) + str(each.path.count("/"))].append(each)
        sources = []
        for own in alike.values():
            if "model" not in own[0].columns and (pattern := self._pattern(own, others)):
                sources.append(self._source(own[0], ("output",), pattern))
            else:
                sources += [self._source(each, ("model", "output"), **self._named(each)) for each in own]
        return sources

    def _named(self, found: Found) -> dict[str, str]:
        """A file that is named for its task takes its model's name from its folder."""
        path = Path(found.path)
        return (
            {"model": path.parts[0]}
            if path.stem == self.word and path.parent.name and "model" not in found.columns
            else {}
        )

    def _pattern(self, files: list[Found], others: list[Found]) -> str | None:
        """One path with {model} that matches these files and no others."""
        paths = [each.path for each in files]
        if len(paths) < 2:
            return None
        shared = os.path.commonprefix(paths)
        ending = os.path.commonprefix([path[len(shared) :][::-1] for path in paths])[::-1]
        before, after = re.sub(r"[^/._]*$", "", shared), re.sub(r"^[^/._]*", "", ending)
        before = shared if re.search(r"(?:answer|output|pred|result|hyp)\w*-$", shared) else before
        besides = {(self.folder / each.path).resolve() for each in others if each not in files}
        matched = Reader(self.folder).matches(Source(path=(pattern := before + MODEL + after)), besides)
        return pattern if {path for path, _ in matched} == {self.folder / path for path in paths} else None

    def _columns_as_models(self, layout: Layout) -> tuple[list[Any], list[str]]:
        """One table with a column for each model; and some of their answers."""
        main = layout.main
        taken = {*main.columns.values(), *id_columns(main), *layout.groups(main), *_further_references(main)}
        taken |= {name for name in main.table.columns if _ABOUT_AN_ANSWER.fullmatch(loose(name))}
        taken |= set(layout.named(main, (*SLICE_NAMES, *OUTPUT_ROLES, "note", "notes", "comment", "備考")))
        columns = {name: _answer_column(main, name) for name in main.table.columns if name and name not in taken}
        if not columns:
            remedy = "Put them in files such as outputs/MODEL.txt, or in a column `output`."
            raise bad("no file here looks like a model's outputs", remedy, self.folder)
        if alike := [each.path for each in self.files if each is not main and each.columns == main.columns]:
            self.doubts.append(f"the columns of {main.path} were taken for models, and {alike[0]} was left out")
        usual = median(map(len, main.sample("reference")))
        if odd := [
            name
            for name, column in columns.items()
            if not usual / 5 <= median(map(len, main.texts(column))) + 1 <= 5 * usual + 5
        ]:
            self.doubts.append(
                f"the columns {listing(odd, 5)} were taken for models, though they look unlike the references"
            )
        ids = {"id": main.columns["id"]} if "id" in main.columns else {}
        sources = [
            self._source(main, (), model=name, columns=ids | {"output": column}) for name, column in columns.items()
        ]
        return sources, [text for column in columns.values() for text in main.texts(column)[:200]]

    def _with_references(self, layout: Layout) -> dict[str, Any]:
        main, self.doubts = layout.main, layout.doubts
        if not (references := main.sample("reference")):
            raise bad("its references are all blank", "Fill them in.", main.table.name)
        answers = [text for each in layout.outputs[:5] for text in each.sample("output")]
        described = [*layout.references, *layout.inputs, *layout.metadata, *layout.ratings]
        outputs, answers = (
            (self._outputs(layout.outputs, described), answers) if layout.outputs else self._columns_as_models(layout)
        )
        inputs = next((each.sample("input") for each in (main, *layout.inputs) if "input" in each.roles), [])
        kind = guess_type(
            references, inputs, answers, f"{self.folder.resolve().name} {main.path} {main.columns}".lower()
        )
        kind = "extraction" if isinstance(main.cells("reference")[0], dict) else kind
        pair = next(
            (token for token in (self.word, *sorted(main.tokens)) if re.fullmatch("[a-z]{2,3}-[a-z]{2,3}", token)), ""
        )
        ids = {"id": main.columns["id"]} if "id" in main.columns else {}
        keys = {
            "type": kind,
            "language": guess_language(references, pair) if "language" in task_type(kind).needed_keys else None,
            "answer": guess_answer(references, answers) if kind in ("qa", "classification") else None,
            "references": [self._source(each, ("input", "reference")) for each in layout.references]
            + [self._source(main, (), columns=ids | {"reference": name}) for name in _further_references(main)],
            "outputs": outputs,
            "inputs": [self._source(each, ("input",)) for each in layout.inputs],
            "metadata": [self._source(each, ()) for each in layout.metadata],
            "ratings": self._ratings(layout.ratings),
            "group": next(iter(_dividing(layout, Layout.groups, len(main.table) - 1)), None),
            "slices": _dividing(layout, lambda found: Layout.named(found, SLICE_NAMES), 20),
            "metrics": ["chrf", "rougeL"] if kind == "generation" else None,
        }
        if kind == "classification":
            keys["positive"] = next(
                filter(None, (guess_positive(each, set(references)) for each in layout.outputs)), None
            )
        return {key: value for key, value in keys.items() if value}


def _may_be_lower(name: str) -> bool:
    return bool(_MAYBE_LOWER.search(name.lower()))


def _further_references(found: Found) -> list[str]:
    free = (name for name in found.table.columns if name not in found.columns.values())
    return [name for name in free if _FURTHER_REFERENCE.fullmatch(loose(name))]


def _answer_column(found: Found, name: str) -> str:
    first = found.table.columns[name][0]
    return next((f"{name}.{key}" for key in _ANSWER_KEYS if isinstance(first, dict) and key in first), name)


def _dividing(layout: Layout, candidates: Callable[[Found], list[str]], most: int) -> list[str]:
    return [
        name
        for each in (layout.main, *layout.metadata)
        for name in candidates(each)
        if 1 < len(set(each.texts(name))) <= most
    ]
