"""Line charts, as the coordinates that the page draws in SVG."""

from collections.abc import Mapping, Sequence
from typing import Any

Point = tuple[float, float, float]  # x, y, and the spread around y
WIDTH, HEIGHT = 420, 200


def line_chart(title: str, x_label: str, lines: Mapping[str, Sequence[Point]]) -> dict[str, Any]:
    points = [point for line in lines.values() for point in line]
    left, right = min(x for x, _, _ in points), max(x for x, _, _ in points)
    low, high = min(y - spread for _, y, spread in points), max(y + spread for _, y, spread in points)
    margin = 0.1 * (high - low) or 1
    low, high = low - margin, high + margin

    def across(x: float) -> float:
        return round(WIDTH * (x - left) / (right - left), 1) if right > left else WIDTH / 2

    def down(y: float) -> float:
        return round(HEIGHT * (high - y) / (high - low), 1)

    xs = sorted({x for x, _, _ in points})
    return {
        "title": title,
        "x_label": x_label,
        "x_ticks": [(across(x), f"{x:g}") for x in xs[:: -(-len(xs) // 8)]],
        "y_ticks": [(down(y), f"{y:.3g}") for y in (low + (high - low) * i / 4 for i in range(5))],
        "lines": {
            name: [(across(x), down(y), down(y + spread), down(y - spread)) for x, y, spread in sorted(line)]
            for name, line in lines.items()
        },
    }


def f1_against_shots(rows: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    lines: dict[str, list[Point]] = {}
    for row in rows:
        lines.setdefault(row["suite"], []).append((row["shots"], row["macro_f1"], row["std"]))
    return [line_chart("Macro-F1, with one standard deviation over seeds", "examples for each class", lines)]


def loss_curves(history: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    lines = {"training": [(step, loss, 0.0) for entry in history for step, loss in entry["curve"]]}
    if validation := [(entry["step"], entry["validation_loss"], 0.0) for entry in history if entry["validation_loss"]]:
        lines["validation"] = validation
    return [line_chart("Loss", "step", lines)] if history else []
