"""Joining every model's outputs to the test set."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from harness.core.arrays import Array
from harness.core.errors import Problems, bad, listing, quote
from harness.core.items import ASKED, FLAG_KINDS, FLAGS, WHOLE, ByAnswer, Items
from harness.core.messages import note
from harness.core.samples import OWN
from harness.data.pairing.fields import Wanted, read_field, what_was_asked
from harness.data.pairing.figures import read_figures
from harness.data.pairing.outputs import ModelOutputs
from harness.data.pairing.paired import Paired
from harness.data.pairing.placing import place_outputs
from harness.data.pairing.reading import Reading
from harness.data.pairing.testset import cleaner_of
from harness.data.sources.table import Cells, Table, as_text
from harness.text.cleaning import CHANGES, Cleaner, repair


class Join:
    """Lists and arrays here hold every item of the roster. `missing: skip` shortens the test set's `kept`."""

    def __init__(
        self, reading: Reading, tables: list[Table], columns: Mapping[str, tuple[float, float]], fields: Wanted
    ) -> None:
        self.reading, self.config, self.test = reading, reading.config, reading.test
        self.cleaner = cleaner_of(self.config)
        self.numbers: dict[str, Array] = {}
        self.outputs: dict[str, list[str]] = {}  # by each of the models' keys, like the next two
        self._whole: dict[str, list[str]] = {}
        self._raw: dict[str, Cells] = {}
        self._fields: dict[str, tuple[Cells | None, ByAnswer]] = {}
        roster, plain = self.test.roster, Cleaner(self.cleaner.nfc)
        with Problems() as problems:
            with problems.gather():
                reading.read_references()
            # Where the references are lists too, a list is itself the answer.
            written = bool(reading.references) and not any(
                own and own[0].startswith("[") for own in self.test.references
            )
            self.models = models = place_outputs(
                roster, tables, self.test.kept, listed_samples=not reading.structured, written=written
            )
            self._own = np.stack([np.ones(len(roster.ids), bool) if each.own is None else each.own for each in models])
            with problems.gather():
                self.numbers |= read_figures(models, columns)
            for name in (name for name in fields if name != ASKED):
                with problems.gather():
                    self._fields[name] = read_field(name, roster, models, plain, fields[name])
            for model in models:
                with problems.gather():
                    self._read_outputs(model)
            problems.stop()
            if ASKED in fields:
                self._fields[ASKED] = (
                    None,
                    [what_was_asked(self.test, each, self._whole[each.key], plain) for each in models],
                )
            self.outputs = {key: reading.find_answers(own) for key, own in self._whole.items()}
            absent = self._absent()
            parsed, unparsed = reading.parse(models, self.outputs)
            self.numbers |= parsed
            unparsed, asked = unparsed & ~absent & self._own, self._kept()
            with problems.gather():
                self._settle_missing((absent | unparsed if reading.unparsed_is_missing else absent) & self._own)
            # An answer that was dropped with its item, for being unparsed, is still counted.
            unparsed &= asked if reading.unparsed_is_missing else self._kept()
            if self.test.kept:
                reading.review(models, self.outputs, unparsed)
        self._count(absent, unparsed)
        if count := sum(model.counts["extract_gave_up"] for model in models if not model.slot):
            self.test.notices.append(note("extract_gave_up", count=count))
        self._skipped = int(asked.sum()) - len(self.test.kept)

    def _kept(self) -> Array:
        kept = np.zeros(len(self.test.roster.ids), bool)
        kept[self.test.kept] = True
        return kept

    def _read_outputs(self, model: ModelOutputs) -> None:
        self._raw[model.key] = raw = model.gather(list(self.reading.output_columns(model)))
        if len(self.test.kept) == len(raw) and None not in raw and (model.own is None or model.own.all()):
            self._whole[model.key] = self.cleaner.clean(raw, model.counts)
            return
        present = [item for item in self.test.kept if raw[item] is not None and (model.own is None or model.own[item])]
        cleaned = dict(zip(present, self.cleaner.clean([raw[item] for item in present], model.counts), strict=True))
        firsts = self._whole[model.name] if model.slot else [""] * len(raw)
        self._whole[model.key] = [
            cleaned.get(item, "" if raw[item] is None else first) for item, first in enumerate(firsts)
        ]

    def _absent(self) -> Array:
        absent = np.zeros((len(self.models), len(self.test.roster.ids)), bool)
        for flags, raw in zip(absent, self._raw.values(), strict=True):
            if None in raw:
                flags[:] = [text is None for text in raw]
        return absent

    def _settle_missing(self, lacking: Array) -> None:
        ids, kept = self.test.roster.ids, np.array(self.test.kept)
        missing = lacking[:, kept]
        skip = "`missing: skip` to drop those items for all models"
        ways = (
            "or set" if self.reading.unparsed_is_missing else "set `missing: empty` to score them as empty answers, or"
        )
        with Problems() as problems:
            for model, flags in zip(self.models, missing, strict=True):
                model.counts["missing"] += flags.sum()
                if self.config.missing == "error" and flags.any():
                    named, first = [ids[item] for item in kept[flags]], kept[flags][0]
                    cause = (
                        f"{quote(model.name)} is missing {len(named):,} of {len(kept):,} outputs: {listing(named, 5)}"
                    )
                    if (text := self._raw[model.key][first]) is not None:
                        why = self.reading.unparsed_is_missing
                        cause += f" ({quote(text)} {why}; `extract` can pick one out of longer text)"
                    problems.add(cause, f"Add them, {ways} {skip}.", model.place(first))
        if missing.any() and self.config.missing == "empty":
            counts = {model.name: model.counts["missing"] for model in self.models}
            named = [f"{model} ({count:,})" for model, count in counts.items() if count]
            self.test.notices.append(note("missing_outputs", models=named))
        if missing.any() and self.config.missing == "skip":
            self.test.kept = kept[~missing.any(0)].tolist()
            self.test.notices.append(note("missing_skipped", count=len(kept) - len(self.test.kept), total=len(kept)))
            if not self.test.kept:
                raise bad(
                    "no item has an output from every model", "Add outputs, or leave out the model that lacks them."
                )

    def _count(self, absent: Array, unparsed: Array) -> None:
        self.numbers[FLAGS] = np.zeros(absent.shape, np.uint8)
        for index, model in enumerate(self.models):
            kept = self._kept() & self._own[index]
            blank = np.array([not text or text.isspace() for text in self._whole[model.key]]) & self.reading.has_texts
            found = {
                "empty": blank & kept & ~absent[index],
                "unparsed": unparsed[index],
                "cut_off": model.cut_off() & kept,
            }
            model.counts.update({kind: flags.sum() for kind, flags in found.items()})
            for kind, flags in (found | {"missing": absent[index] & kept}).items():
                self.numbers[FLAGS][index, flags] |= 1 << FLAG_KINDS.index(kind)

    def _raw_outputs(self, model: ModelOutputs) -> list[str]:
        if (
            not any(model.counts[change] for change in CHANGES)
            and not self.config.extract
            and self.outputs[model.key] is self._whole[model.key]
        ):
            return self.outputs[model.key]
        return [repair(text or "") for text in self._raw[model.key]]

    def _samples(self) -> list[list[str]]:
        unnamed = [""] * len(self.test.roster.ids)
        columns = [[part.table.role("sample") for part in model.parts] for model in self.models]
        return [
            [repair(as_text(cell) or "") for cell in model.gather(own)] if any(own) else unnamed
            for model, own in zip(self.models, columns, strict=True)
        ]

    def paired(self) -> Paired:
        whole = {WHOLE: list(self._whole.values())} if self.config.answer else {}
        items = Items(
            self.test.roster.ids,
            [model.name for model in self.models],
            self.test.inputs,
            self.test.references,
            list(self.outputs.values()),
            self.numbers | ({OWN: self._own} if any(model.slot for model in self.models) else {}),
            raw=list(map(self._raw_outputs, self.models)),
            samples=self._samples(),
            fields={name: by_answer for name, (_, by_answer) in self._fields.items()} | self.reading.fields | whole,
        )
        of_items = {name: cells for name, (cells, _) in self._fields.items() if cells is not None}
        counts = {model.name: model.counts for model in self.models}
        answer = f"|answer:{self.config.answer}" if self.config.answer else ""
        answer += "|lists:ordered" * (self.config.lists == "ordered")
        missing = "" if self.config.missing == "error" else f"|missing:{self.config.missing}"
        paired = Paired.of(self.test, self.reading.describe(items), counts, of_items)
        return replace(
            paired,
            has_outputs=self.reading.has_texts,
            skipped=self._skipped,
            text_signature=self.cleaner.signature + answer + missing,
        )
