"""The papers' figures, as one row of small plots."""

from collections.abc import Mapping
from pathlib import Path

Lines = Mapping[str, Mapping[object, float]]  # by name, the value at each setting


def plot(file: Path, y_label: str, panels: Mapping[str, Lines]) -> None:
    from matplotlib.figure import Figure

    figure = Figure((max(9, 3 * len(panels)), 3.2), layout="constrained")
    all_axes = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, (x_label, lines) in zip(all_axes, panels.items()):
        for name, line in lines.items():
            axes.plot(list(map(str, line)), list(line.values()), "o-", label=name, markersize=4)
        axes.set_xlabel(x_label)
        axes.grid(alpha=0.3)
    all_axes[0].set_ylabel(y_label)
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=8, frameon=False)
    figure.savefig(file, dpi=80)
