"""Every pair of a task's models on every metric, for the page's script to look up."""

from typing import Any

from harness.core.display import visible
from harness.reports import boards
from harness.reports.voice import Voice
from harness.results.records import Comparison, TaskResult
from harness.results.stored import Stored
from harness.stats import ALPHA


def pairs_data(results: Stored, task: TaskResult, say: Voice) -> dict[str, Any]:
    position = {model: at for at, model in enumerate(task.scores)}

    def of_metric(metric: str) -> dict[str, Any]:
        digits, about = boards.digits_of(task, metric), task.metrics[metric]
        scores = {model: own[metric].ranked_by for model, own in task.scores.items()}
        heading = boards.metric_heading(results, task, metric, say)
        heading = say("adjusted", metric=heading) if boards.is_adjusted(task, metric) else heading
        return {
            "metric": visible(metric),
            "label": visible(heading) + " ↓" * (about.sign < 0),
            "digits": digits,
            "sign": about.sign,
            "directed": about.directed,
            "order": [position[model] for model in boards.model_order(task, metric) if scores[model].value is not None],
            "scores": [boards.score_of(own, digits).figure for own in scores.values()],
            "pairs": [
                (
                    position[row.a], position[row.b], _outcome(row), row.difference,
                    row.low and round(row.low, digits), row.high and round(row.high, digits),
                )
                for row in task.comparisons_on(metric)
            ],
        }  # fmt: skip

    key = say("pairs_key", correction=say(f"with_{task.correction}"))
    return {
        "models": list(map(visible, position)),
        "metrics": list(map(of_metric, task.ranked_metrics)),
        "key": say.joined([key, "" if task.shared_items else say("outcomes_key")]),
    }


def _outcome(row: Comparison) -> str:
    if row.low is None and row.differing:
        return "no_verdict"
    if row.p_adjusted < ALPHA:
        return "real"
    return "identical" if row.differing == 0 else "only_alone" if row.p < ALPHA else "not_shown"
