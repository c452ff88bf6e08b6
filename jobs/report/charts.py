"""Line charts, as the coordinates that the page draws in SVG."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sortal.naming.folder import Losses

_WIDTH, _HEIGHT = 420, 200


class Point(NamedTuple):
    x: float
    y: float
    spread: float = 0.0  # on either side of y


class Mark(NamedTuple):
    """A point on the page, with the ends of its error bar."""

    x: float
    y: float
    top: float
    bottom: float


@dataclass(frozen=True)
class LineChart:
    title: str
    x_label: str
    x_ticks: list[tuple[float, str]]  # places and their labels
    y_ticks: list[tuple[float, str]]
    lines: dict[str, list[Mark]]


def line_chart(title: str, x_label: str, lines: Mapping[str, Sequence[Point]]) -> LineChart:
    points = [point for line in lines.values() for point in line]
    xs = sorted({point.x for point in points})
    low, high = min(point.y - point.spread for point in points), max(point.y + point.spread for point in points)
    margin = 0.1 * (high - low) or 1
    low, high = low - margin, high + margin

    def across(x: float) -> float:
        return round(_WIDTH * (x - xs[0]) / (xs[-1] - xs[0]), 1) if len(xs) > 1 else _WIDTH / 2

    def down(y: float) -> float:
        return round(_HEIGHT * (high - y) / (high - low), 1)

    return LineChart(
        title,
        x_label,
        x_ticks=[(across(x), f"{x:g}") for x in xs[:: -(-len(xs) // 8)]],
        y_ticks=[(down(y), f"{y:.3g}") for y in (low + (high - low) * quarter / 4 for quarter in range(5))],
        lines={
            name: [Mark(across(x), down(y), down(y + spread), down(y - spread)) for x, y, spread in sorted(line)]
            for name, line in lines.items()
        },
    )


def loss_curves(history: Sequence[Losses]) -> list[LineChart]:
    lines = {"training": [Point(step, loss) for losses in history for step, loss in losses.curve]}
    if validation := [Point(losses.step, losses.validation_loss) for losses in history if losses.validation_loss]:
        lines["validation"] = validation
    return [line_chart("Loss", "step", lines)] if history else []
