"""Catching a file whose answers stand beside the wrong references."""

from collections.abc import Iterable, Mapping

from harness.config.task import TaskConfig
from harness.core.arrays import codes_of, factorize
from harness.core.errors import Problems, quote
from harness.core.languages import Language
from harness.core.messages import note
from harness.data.pairing.outputs import ModelOutputs
from harness.data.pairing.testset import TestSet
from harness.text.shifts import Shift, find_label_shift, find_shift

ALLOW = "To score it as it is, set `shifted: allow`."
_FEW_ANSWERS = 20  # which are labels in all but name


def check_alignment(
    config: TaskConfig, test: TestSet, outputs: Mapping[str, list[str]], models: list[ModelOutputs]
) -> None:
    from harness.text.sketches import Sketches

    gram = 2 if Language.parse(config.language or "en").unspaced else 3
    texts = [test.references[item][0] for item in test.kept]
    references, (kinds, truth) = Sketches.of(texts, gram), factorize(texts)

    def shift_of(model: ModelOutputs) -> Shift | None:
        own = [outputs[model.name][item] for item in test.kept]
        if config.answer or len(kinds) <= min(_FEW_ANSWERS, len(texts) / 4):
            return find_label_shift(codes_of(own, kinds), truth)
        return find_shift(Sketches.of(own, gram), references)

    report_shifts(config, test, ((model, shift_of(model)) for model in models))


def report_shifts(config: TaskConfig, test: TestSet, found: Iterable[tuple[ModelOutputs, Shift | None]]) -> None:
    with Problems() as problems:
        for model, shift in found:
            if not shift:
                continue
            start, name = test.kept[shift.first], quote(model.name)
            first, last = test.roster.ids[start], test.roster.ids[test.kept[shift.last]]
            if not shift.certain or config.shifted == "allow":
                test.notices.append(note("shifted", model=model.name, first=first, last=last))
            elif shift.scattered:
                home = quote(test.roster.ids[test.kept[shift.first + shift.offset]])
                cause = (
                    f"the lines look out of order: {name} mostly matches other items' references, here that of {home}"
                )
                problems.add(
                    cause, f"Put them in the references' order, as before any sorting. {ALLOW}", model.place(start)
                )
            else:
                lines = f"{abs(shift.offset):,} line{'s' * (abs(shift.offset) > 1)}"
                cause = (
                    f"the lines look shifted: from about here to item {quote(last)}, {name} matches "
                    f"the references {lines} {'later' if shift.offset > 0 else 'earlier'} better than its own"
                )
                problems.add(cause, f"Look near here for a lost, added or split line. {ALLOW}", model.place(start))
