"""A gate's outcome, for a pull request and for CI."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from xml.etree import ElementTree

from harness.analysis.gate import GateCheck, GateResult, decide
from harness.analysis.margins import Margins
from harness.config.fields import as_list
from harness.core.display import one_line
from harness.core.messages import Note
from harness.reports.boards import difference_of, digits_of
from harness.reports.compare import what_got_worse
from harness.reports.markdown import markdown_of
from harness.reports.tables import Cell, Number, ReportTable, Section
from harness.reports.voice import Voice
from harness.results.records import TaskResult
from harness.results.stored import Stored

_STATUS = {"pass": 0, "fail": 1, "inconclusive": 3}
_ADVICE = {
    **dict.fromkeys(("gate_open", "gate_rare"), "gate_advice"),
    **dict.fromkeys(("gate_unscored", "gate_required_unscored"), "gate_advice_unscored"),
}
_ABOUT_RATERS = ("fixed_panel", "unsigned_ratings", "raters_unknown", "side_unseen")


@dataclass(frozen=True)
class Gate(GateResult):
    tasks: dict[str, TaskResult] = field(repr=False)
    whole_tasks: dict[str, TaskResult] = field(repr=False)
    more: Callable[[Voice], Section] | None = field(repr=False)

    @staticmethod
    def of(results: Stored, model: str, baseline: str | None, margin: Margins) -> "Gate":
        tasks = results.result.tasks
        return Gate(**vars(decide(results, model, baseline, margin)), tasks=tasks, whole_tasks=tasks, more=None)

    @staticmethod
    def across(both: Stored, now: Stored, model: str, earlier: str, margin: Margins, notices: list[Note]) -> "Gate":
        outcome = decide(both, model, earlier, margin, now)
        more = partial(what_got_worse, both, model, earlier, notices)
        return Gate(
            **vars(outcome), tasks=now.result.tasks | both.result.tasks, whole_tasks=now.result.tasks, more=more
        )

    @property
    def exit_status(self) -> int:
        return _STATUS[self.verdict]

    def _figures(self, check: GateCheck) -> tuple[Cell, Cell, Cell]:
        """The model's score, the baseline's, and their difference."""
        task = (self.whole_tasks if check.requirement else self.tasks)[check.task]
        digits = digits_of(task, check.metric)
        own, other = (Number(task.value(check.metric, model), digits) for model in (self.model, self.baseline))
        if check.requirement and self.model in task.scores:
            own = Number(task.scores[self.model][check.metric].value, digits)
        return (
            own,
            "" if check.requirement else other,
            difference_of(check.comparison, digits) if check.comparison else "",
        )

    def _advice(self, check: GateCheck, say: Voice) -> Iterator[str]:
        if key := _ADVICE.get(check.why.key):
            yield say(key)
        if key == "gate_advice" and not check.margin:
            yield say("gate_advice_margin")
        for notice in self.tasks[check.task].notices:
            if notice.key in _ABOUT_RATERS and check.metric in as_list(notice.args["metric"]):
                yield say.note(notice)

    def markdown(self, language: str = "en") -> str:
        say = Voice(language)
        rows: list[list[Cell]] = [
            [
                check.task,
                say.metric(check.metric),
                say(f"gate_{check.verdict}"),
                *self._figures(check),
                f"{check.coverage.scored:,} / {check.coverage.asked:,}",
                say.note(check.why),
            ]
            for check in self.checks
        ]
        columns = [
            *map(say, ("task", "metric", "verdict")),
            self.model,
            self.baseline,
            *map(say, ("difference", "scored", "why")),
        ]
        advice = " ".join(dict.fromkeys(text for check in self.checks for text in self._advice(check, say)))
        title = say("gate_title", verdict=say(f"gate_{self.verdict}"))
        about = say("gate_about", model=self.model, baseline=self.baseline)
        return markdown_of(
            [
                Section(title, about, tables=[ReportTable("", columns, rows, advice)]),
                *([self.more(say)] if self.more else []),
            ]
        )

    def junit(self) -> bytes:
        """An inconclusive check is an error, not a skip, so that it shows as the job's exit status does."""
        counts = {"tests": len(self.checks), "failures": 0, "errors": 0}
        root = ElementTree.Element("testsuites")
        suite = ElementTree.SubElement(
            root, "testsuite", name=one_line(f"harness gate: {self.model} against {self.baseline}")
        )
        for check in self.checks:
            name = f"{check.metric} {check.requirement or 'against the baseline'}"
            case = ElementTree.SubElement(suite, "testcase", classname=one_line(check.task), name=one_line(name))
            if tag := {"fail": "failure", "inconclusive": "error"}.get(check.verdict):
                value, _, difference = self._figures(check)
                scored = f"{check.coverage.scored} of {check.coverage.asked} scored"
                message = f"{check.why.text} ({difference or value}; {scored})"
                ElementTree.SubElement(case, tag, type=check.verdict, message=one_line(message))
                counts[f"{tag}s"] += 1
        if self.more:
            said = "\n".join(map(one_line, self.more(Voice()).sentences))
            ElementTree.SubElement(suite, "system-out").text = said
        suite.attrib |= {key: str(count) for key, count in counts.items()}
        return ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
