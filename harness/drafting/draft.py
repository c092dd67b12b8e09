"""Writing the commented task file."""

import json
import os
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from harness.assemble import assemble_run
from harness.config.sources import OUTPUT_ROLES, Source
from harness.config.task import TEXT_TYPES
from harness.display import one_line
from harness.drafting.guesses import guess_language, guess_positive, guess_type
from harness.drafting.survey import Found, survey
from harness.errors import InputError, Problem, bad
from harness.files import already_there, write_whole
from harness.plan import load_plan
from harness.sources.reader import MODEL, Reader
from harness.sources.table import BARE, as_text, loose

_LANGUAGE_PAIR = re.compile(r"(?<![a-z])[a-z]{2}-[a-z]{2}(?![a-z])")
_GROUP_NAMES = ("docid", "doc_id", "document", "document_id", "doc", "conversation_id", "文書")
_SLICE_NAMES = ("domain", "category", "topic", "genre", "difficulty", "subject", "level", "カテゴリ", "分野")
_PLAIN = re.compile(r"[\w./][\w./ -]*(?<! )")


def write_draft(folder: Path, to: Path | None) -> tuple[Path, list[Problem]]:
    """The file, and what still keeps it from running."""
    path = to or folder / "task.yaml"
    if not folder.is_dir():
        raise bad("there is no such folder", "Name the folder that holds your references and outputs.", folder)
    if path.exists():
        raise already_there(path)
    text = _Draft(folder, Path(os.path.relpath(folder, path.parent))).text()
    write_whole(path, text.encode(errors="replace"), overwrite=False)
    try:
        assemble_run(load_plan(path))
    except InputError as error:
        return path, list(error.problems)
    return path, []


def _yaml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_yaml(key)}: {_yaml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_yaml, value))}]"
    return (
        value
        if _PLAIN.fullmatch(value) and value != "null"
        else json.dumps(value, ensure_ascii=not value.isprintable())
    )


class _Draft:
    def __init__(self, folder: Path, prefix: Path) -> None:
        self.folder, self.prefix = folder, prefix
        self.all, self.unread = survey(folder)
        self.references = self._references()
        self.main = self.references[0]
        pair = _LANGUAGE_PAIR.search(self.main.path)
        self.related = [
            each for each in self.all if not pair or pair[0] in each.path or not _LANGUAGE_PAIR.search(each.path)
        ]
        self.references = [each for each in self.references if each in self.related and self._pairs_with_main(each)]
        others = [each for each in self.related if self._pairs_with_main(each)]
        self.outputs = [each for each in others if "output" in each.roles]
        self.inputs = [] if "input" in self.main.roles else [each for each in others if "input" in each.roles][:1]
        self.ratings = [
            each
            for each in self.related
            if {"rater", "model", "id"} <= each.columns.keys() and "output" not in each.roles
        ]
        self.metadata = [
            each
            for each in others
            if not each.roles and each not in self.ratings and self._named(each, _GROUP_NAMES + _SLICE_NAMES)
        ][:1]

    def _references(self) -> list[Found]:
        holders = [each for each in self.all if "reference" in each.roles]
        if not holders:
            remedy = "Name a file references.txt, or a column `reference`; or write the task file by docs/config.md."
            raise InputError(
                Problem("no file here looks like references", remedy, str(self.folder)),
                *map(Problem, (each.rstrip(".") for each in self.unread[:5])),
            )
        # Each model's file may carry a copy of the references, and one copy is enough.
        alone = [each for each in holders if "output" not in each.roles]
        return alone if alone and all(BARE in each.table.columns for each in alone) else (alone or holders)[:1]

    def _pairs_with_main(self, found: Found) -> bool:
        """A file that is a few lines off is kept, so that the check says so."""
        if "id" in found.columns or "model" in found.columns:
            return True
        return abs(len(found.table) - len(self.main.table)) <= max(2, len(self.main.table) // 10)

    @staticmethod
    def _named(found: Found, names: tuple[str, ...]) -> list[str]:
        return [name for name in found.table.columns if loose(name) in names and name not in found.columns.values()]

    def _source(self, found: Found, roles: tuple[str, ...], path: str | None = None, **more: Any) -> Any:
        columns = {role: found.columns[role] for role in ("id", *roles) if loose(found.columns.get(role, role)) != role}
        source = {
            "path": (self.prefix / (path or found.path)).as_posix(),
            **found.options,
            **({"columns": columns} if columns else {}),
        } | more
        return source if len(source) > 1 else source["path"]

    def _output_sources(self) -> list[Any]:
        if not self.outputs:
            return self._columns_as_models()
        alike: dict[str, list[Found]] = defaultdict(list)
        for each in self.outputs:
            alike[_yaml(self._source(each, ("model", "output"), "-")) + str(len(each.path.split("/")))].append(each)
        sources = []
        for files in alike.values():
            pattern = None if "model" in files[0].columns else self._pattern([each.path for each in files])
            sources += (
                [self._source(files[0], ("output",), pattern)]
                if pattern
                else [self._source(each, ("model", "output")) for each in files]
            )
        return sources

    def _pattern(self, paths: list[str]) -> str | None:
        """One path with {model} that matches these files and no others."""
        before = re.sub(r"[^/._]*$", "", os.path.commonprefix(paths))
        after = re.sub(r"^[^/._]*", "", os.path.commonprefix([path[len(before) :][::-1] for path in paths])[::-1])
        used = {
            (self.folder / each.path).resolve()
            for each in (*self.references, *self.inputs, *self.metadata, *self.ratings)
        }
        matched = Reader(self.folder).matches(Source(path=(pattern := before + MODEL + after)), used)
        return (
            pattern
            if len(paths) > 1 and after and {path for path, _ in matched} == {self.folder / path for path in paths}
            else None
        )

    def _columns_as_models(self) -> list[Any]:
        """One table with a column for each model."""
        taken = {
            *self.main.columns.values(),
            *self._named(self.main, (*_GROUP_NAMES, *_SLICE_NAMES, *OUTPUT_ROLES, "note", "notes", "comment", "備考")),
        }
        if not (names := [name for name in self.main.table.columns if name and name not in taken]):
            raise bad(
                "no file here looks like a model's outputs",
                "Put them in files such as outputs/MODEL.txt, or in a column `output`.",
                self.folder,
            )
        ids = {"id": self.main.columns["id"]} if "id" in self.main.columns else {}
        return [self._source(self.main, (), model=name, columns=ids | {"output": name}) for name in names]

    def _rating_sources(self) -> list[Any]:
        sources = []
        for found in self.ratings:
            criteria = {}
            for name, cells in found.table.columns.items():
                given = {text.strip() for cell in cells if (text := as_text(cell)) and text.strip()}
                if (
                    name not in found.columns.values()
                    and given
                    and all(text.isdecimal() and len(text) <= 3 for text in given)
                ):
                    low, high = min(map(int, given)), max(map(int, given))
                    criteria[name] = {
                        "scale": [
                            str(min(low, 1 if high <= 10 else 0)),
                            str(next((end for end in (1, 5, 7, 10, 100) if high <= end and low < end), high + 1)),
                        ]
                    }
            sources += [self._source(found, ("model", "rater"), criteria=criteria)] if criteria else []
        return sources

    def text(self) -> str:
        outputs, references = self._output_sources(), self.main.sample("reference")
        if not references:
            raise bad("its references are all blank", "Fill them in.", self.main.table.name)
        inputs = next((each.sample("input") for each in (self.main, *self.inputs) if "input" in each.roles), [])
        answers = [text for each in self.outputs[:5] for text in each.sample("output")]
        kind = guess_type(
            references,
            inputs,
            answers,
            f"{self.folder.resolve().name} {self.main.path} {self.main.columns}".lower(),
        )
        lines = [
            "# Drafted by `harness init`. Check each line marked `guessed`; docs/config.md lists every key.",
            "",
        ]
        lines.append(f"type: {kind}  # guessed: summarization, translation, generation, classification or regression")
        if kind in TEXT_TYPES:
            lines.append(f"language: {guess_language(references)}  # guessed; it decides how text is split into words")
        for key, sources in {
            "references": [self._source(each, ("input", "reference")) for each in self.references],
            "outputs": outputs,
            "inputs": [self._source(each, ("input",)) for each in self.inputs],
            "metadata": [self._source(each, ()) for each in self.metadata],
            "ratings": self._rating_sources(),
        }.items():
            lines += (
                [
                    f"{key}:  # guessed from the names of files and columns",
                    *(f"  - {_yaml(each)}" for each in sources),
                ]
                if sources
                else []
            )
        return "\n".join([*lines, *self._options(kind), *self._unused()]) + "\n"

    def _options(self, kind: str) -> list[str]:
        described = [self.main, *self.metadata]
        groups = [
            name
            for each in described
            for name in self._named(each, _GROUP_NAMES)
            if 1 < len(set(map(str, each.table.columns[name]))) < len(each.table)
        ]
        slices = [
            name
            for each in described
            for name in self._named(each, _SLICE_NAMES)
            if 1 < len(set(map(str, each.table.columns[name]))) <= 20
        ]
        lines = [
            f"group: {_yaml(groups[0])}  # guessed" if groups else "# group: COLUMN",
            "#   Items from one document or conversation are resampled together.",
        ]
        lines.append(f"slices: {_yaml(slices)}  # guessed" if slices else "# slices: [COLUMN]")
        if kind == "generation":
            lines.append("metrics: [chrf, rougeL]  # guessed; add bertscore for meaning (it downloads a model)")
        if kind == "classification":
            labels = set(self.main.sample("reference"))
            positive = next(filter(None, (guess_positive(each, labels) for each in self.outputs)), None)
            lines.append(
                f"positive: {_yaml(positive)}  # guessed: the label that `probability` is for"
                if positive
                else "# positive: LABEL  # adds precision, recall and F1 for that label"
            )
            lines.append("# extract: 'Answer: (\\w+)'  # for answers inside longer text")
        return [*lines, "# missing: skip  # if some outputs are absent"]

    def _unused(self) -> list[str]:
        used = {each.path for each in (*self.references, *self.outputs, *self.inputs, *self.metadata, *self.ratings)}
        unused = [each.path for each in self.all if each.path not in used] + self.unread
        more = [f"and {len(unused) - 10} more"] if len(unused) > 10 else []
        return ["", "# Not used:", *(f"#   {one_line(each)}" for each in [*unused[:10], *more])] if unused else []
