"""An experiment's results as a Markdown table, a CSV file and a plot."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev

from matplotlib.figure import Figure

from smoke_data.files import replacing, write_text

METRICS = {"ap50": "AP50", "ap50_95": "AP50:95", "precision": "Precision", "recall": "Recall"}


@dataclass(frozen=True)
class Trial:
    arm: str
    seed: int
    scores: dict[str, float]


def write_comparison(trials: Sequence[Trial], method: str, folder: Path) -> str:
    """Write `results.md`, `results.csv` and `results.png`. Returns the Markdown."""
    arms = {
        arm: {metric: [trial.scores[metric] for trial in trials if trial.arm == arm] for metric in METRICS}
        for arm in dict.fromkeys(trial.arm for trial in trials)
    }
    rows = [["", *METRICS.values(), "AP50 against the first"], ["---"] * (len(METRICS) + 2)]
    for arm, scores in arms.items():
        change = "" if arm == trials[0].arm else difference(arms[trials[0].arm]["ap50"], scores["ap50"])
        rows.append([arm, *(f"{fmean(values):.3f} ± {stdev(values):.3f}" for values in scores.values()), change])
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows) + f"\nMean ± standard deviation. {method}\n"
    write_text(folder / "results.md", table)

    with replacing(folder / "results.csv") as scratch, scratch.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows(
            [["arm", "seed", *METRICS], *([t.arm, t.seed, *t.scores.values()] for t in trials)]
        )

    figure = Figure(figsize=(7, 1.2 + 0.5 * len(arms)), layout="constrained")
    axes = figure.add_subplot(xlabel="AP50", ylim=(len(arms) - 0.5, -0.5))
    axes.plot([trial.scores["ap50"] for trial in trials], [trial.arm for trial in trials], "o", alpha=0.6, label="run")
    axes.plot([fmean(scores["ap50"]) for scores in arms.values()], list(arms), "k|", markersize=18, label="mean")
    figure.legend(loc="outside right upper")
    with replacing(folder / "results.png") as scratch:
        figure.savefig(scratch)
    return table


def difference(first: Sequence[float], second: Sequence[float]) -> str:
    gain = fmean(second) - fmean(first)
    return f"{gain:+.3f}" + (", within the noise" if abs(gain) <= 2 * max(stdev(first), stdev(second)) else "")
