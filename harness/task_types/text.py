"""Tasks whose answers are free text."""

from dataclasses import replace

from harness.analysis.spoilt import count_spoilt
from harness.core.languages import Language
from harness.data.pairing.reading import Reading, WordsReading
from harness.measuring.task import Task
from harness.metrics.base import Metric
from harness.results.records import TaskResult
from harness.task_types.base import TaskType


class TextType(TaskType):
    offers = ("text", "outputs")
    needed_keys = ("language", "outputs")
    reading: type[Reading] = WordsReading

    def advice_instead_of(self, metric: type[Metric]) -> str:
        advice = " (ROUGE for summaries, BLEU for translation), or 'exact_match' if only one wording is right"
        return advice if metric.needs_answers == "labels" else ""

    def analyse(self, task: Task, board: TaskResult) -> TaskResult:
        if task.config.answer or not any(own[board.primary].rank for own in board.scores.values()):
            return board  # the words are not scored, or only the scores were asked for
        counts, notices = count_spoilt(task.paired.each_model(), Language.parse(task.config.language or "en"))
        for kind, own in counts.items():
            for model, count in zip(board.counts.values(), own, strict=True):
                model[kind] = count
        return replace(board, notices=board.notices + notices)


class Summarization(TextType):
    default_metrics = ("rougeL", "rouge1", "rouge2", "rougeLsum")


class Translation(TextType):
    default_metrics = ("bleu", "chrf")


class Generation(TextType):
    default_metrics = ("bertscore", "rougeL")
