"""Training curves."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from smoke_data.files import replacing


def plot_curves(rows: Sequence[Mapping[str, float]], path: Path) -> None:
    """One panel for each logged quantity, against the step."""
    names = list(dict.fromkeys(name for row in rows for name in row if name not in ("step", "seconds")))
    columns = max(1, min(len(names), 3))
    lines = max(1, math.ceil(len(names) / columns))
    figure = Figure(figsize=(4 * columns, 2.8 * lines), layout="constrained")
    for index, name in enumerate(names, start=1):
        points = [(row["step"], row[name]) for row in rows if name in row]
        axes = figure.add_subplot(lines, columns, index, title=name.replace("_", " "), xlabel="step")
        axes.plot(*zip(*points, strict=True), marker=".")
        axes.grid(alpha=0.3)
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=90)
