"""Where a chart's marks go. The template draws them as inline SVG, which the page's colours and fonts style."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from rich.cells import cell_len

from harness.reports.boards import metric_heading, model_order
from harness.reports.voice import Voice
from harness.results.records import TaskResult
from harness.results.stored import Stored

_LEFT, _RIGHT, _TOP, _BOTTOM = 58, 16, 14, 44
_CHARACTER, _LINE = 6.8, 14
Address = Callable[..., str | None]  # of the items that meet some filters


@dataclass
class Axis:
    title: str
    ticks: list[float]
    start: float
    stop: float

    @staticmethod
    def covering(title: str, values: Sequence[float], start: float, stop: float) -> "Axis":
        low, high = min(values), max(values)
        width = high - low if high - low > 1e-9 * abs(high) else abs(high) or 1
        unit = 10 ** math.floor(math.log10(width / 5))
        step = next(unit * factor for factor in (1, 2, 5, 10) if width / (unit * factor) <= 5)
        first = math.floor(low / step + 1e-9)
        return Axis(
            title,
            [step * count for count in range(first, max(first + 1, math.ceil(high / step - 1e-9)) + 1)],
            start,
            stop,
        )

    def __call__(self, value: float) -> float:
        return round(
            self.start + (self.stop - self.start) * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 1
        )

    @property
    def marks(self) -> list[tuple[float, str]]:
        return [(self(tick), f"{tick:z,.6g}") for tick in self.ticks]


@dataclass
class Point:
    x: float
    y: float
    low: float
    high: float
    filled: bool
    name: str
    label: str = ""
    place: tuple[float, float] | None = None  # the middle of its label


@dataclass
class Chart:
    title: str
    x: Axis
    y: Axis
    size: tuple[int, int]
    lines: dict[str, str] = field(default_factory=dict)  # SVG points, by model
    guide: str = ""
    dots: list[tuple[float, float, str, str | None]] = field(default_factory=list)  # with a name and an address
    points: list[Point] = field(default_factory=list)

    @staticmethod
    def of(
        title: str, x: tuple[str, Sequence[float]], y: tuple[str, Sequence[float]], size: tuple[int, int] = (340, 300)
    ) -> "Chart":
        return Chart(
            title, Axis.covering(*x, _LEFT, size[0] - _RIGHT), Axis.covering(*y, size[1] - _BOTTOM, _TOP), size
        )

    def path(self, points: Sequence[Sequence[float]]) -> str:
        return " ".join(f"{self.x(x)},{self.y(y)}" for x, y in points)


def curve_charts(task: TaskResult, say: Voice) -> Iterator[Chart]:
    if not task.curve_analysis:
        return
    curves = task.curve_analysis.curves
    models = [model for model in model_order(task) if model in curves]
    axes = {
        "roc": (say("false_positive_rate"), say("true_positive_rate")),
        "precision_recall": (say.metric("recall"), say.metric("precision")),
    }
    for label in curves[models[0]] if models else ():
        for kind, (across, up) in axes.items():
            chart = Chart.of(f"{say(kind)}: {label}", (across, (0, 1)), (up, (0, 1)))
            chance = curves[models[0]][label].precision_recall[-1][1]  # of calling everything positive
            chart.guide = chart.path([(0, 0), (1, 1)] if kind == "roc" else [(0, chance), (1, chance)])
            for model in models:
                own = curves[model][label]
                chart.lines[model] = chart.path(own.roc if kind == "roc" else _steps(own.precision_recall))
            yield chart


def _steps(points: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """Precision does not vary in a straight line between two thresholds."""
    starts = [0.0, *(recall for recall, _ in points)]
    return [
        corner
        for start, (recall, precision) in zip(starts, points, strict=False)
        for corner in ((start, precision), (recall, precision))
    ]


def scatter_chart(task: TaskResult, model: str, say: Voice, items: Address) -> Chart | None:
    if not task.scatter:
        return None
    truth, answers = task.scatter.reference, task.scatter.outputs[model]
    chart = Chart.of(
        say("scatter"), (say("true_value"), truth + answers), (say("predicted_value"), truth + answers), (380, 360)
    )
    chart.guide = chart.path([(end, end) for end in (chart.x.ticks[0], chart.x.ticks[-1])])
    chart.dots = [
        (chart.x(x), chart.y(y), f"{x:g} → {y:g}", items(truth=x, answer=y))
        for x, y in sorted(set(zip(truth, answers, strict=True)))
    ]
    return chart


def frontier_chart(results: Stored, task: TaskResult, say: Voice) -> Chart | None:
    if not task.cost_analysis:
        return None
    primary, frontier, cost_metric = task.primary, task.cost_analysis.frontier, task.cost_analysis.cost_metric
    priced = {  # the cost, and then the score with its interval
        model: (cost, own.value, *(own.value if end is None else end for end in (own.low, own.high)))
        for model in model_order(task)
        if (cost := task.value(cost_metric, model)) is not None
        and (own := task.scores[model][primary].ranked_by).value is not None
    }
    if len(priced) < 2:
        return None
    across = (metric_heading(results, task, cost_metric, say), [0, *(each[0] for each in priced.values())])
    up = say.metric(primary) + (" ↓" if task.metrics[primary].sign < 0 else "")
    chart = Chart.of(say("frontier"), across, (up, [end for each in priced.values() for end in each[1:]]), (440, 340))
    chart.guide = chart.path([priced[model][:2] for model in frontier if model in priced])
    for model in sorted(priced, key=lambda model: model not in frontier):
        cost, *heights = priced[model]
        value, low, high = map(chart.y, heights)
        chart.points.append(Point(chart.x(cost), value, low, high, model in frontier, model))
    # Names are never cut. Where one finds no room beside its mark, all give way to numbers, which a list explains.
    if not _place_labels(chart, [point.name for point in chart.points], 2):
        _place_labels(chart, [str(number) for number in range(1, len(chart.points) + 1)], 12)
    return chart


def _place_labels(chart: Chart, labels: list[str], rings: int) -> bool:
    """Each at the nearest free place, in rings around its mark. Whether all found one."""
    taken = [(point.x, point.y, 5.0) for point in chart.points]  # each a middle and a half width
    for point, label in zip(chart.points, labels, strict=True):
        half = _CHARACTER * cell_len(label) / 2 + 2
        places = (
            (point.x + across * (half + 6 + _LINE * (ring - 1)), point.y + down * _LINE * ring)
            for ring in range(1, rings + 1)
            for across, down in ((1, 0), (-1, 0), (0, -1), (0, 1), (1, -1), (-1, -1), (1, 1), (-1, 1))
        )
        free = (
            (round(x, 1), round(y, 1))
            for x, y in places
            if _LEFT + half <= x <= chart.size[0] - half
            and _LINE / 2 <= y <= chart.y.start - _LINE / 2
            and all(abs(x - left) >= half + reach or abs(y - top) >= _LINE - 1 for left, top, reach in taken)
        )
        point.label, point.place = label, next(free, None)
        taken += [(*point.place, half)] if point.place else []
    return all(point.place for point in chart.points)
