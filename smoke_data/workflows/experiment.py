"""`experiment`: train each arm of a study for equal steps and several seeds, and score all on the same test set."""

import re
from dataclasses import dataclass
from pathlib import Path

from smoke_data.datasets.manifest import open_dataset
from smoke_data.detector.training import train_detector
from smoke_data.errors import SmokeDataError
from smoke_data.files import StrPath
from smoke_data.progress import say
from smoke_data.reports.comparison import METRICS, Trial, write_comparison
from smoke_data.training.budget import Budget
from smoke_data.workflows.evaluate import evaluate
from smoke_data.workflows.experiments import EXPERIMENTS


@dataclass(frozen=True)
class ExperimentResult:
    out: Path
    trials: list[Trial]
    table: str

    def __str__(self) -> str:
        return f"{self.table}\nThe table, each run's figures and a plot are in {self.out}."


def experiment(
    name: str,
    dataset: StrPath,
    out: StrPath,
    *,
    steps: int = 2000,
    seeds: int = 2,
    from_scratch: bool = False,
    device: str = "auto",
) -> ExperimentResult:
    """Finished runs in `out` are kept and an interrupted one continues, so a study can be stopped or extended."""
    if name not in EXPERIMENTS:
        raise SmokeDataError(f"There is no experiment named {name!r}. Choose from {', '.join(EXPERIMENTS)}.")
    if seeds < 2:
        raise SmokeDataError("One seed cannot show the noise. Give two or more.")
    data = open_dataset(dataset)
    if not any(sample.boxes for sample in data.usable("test")):
        raise SmokeDataError(f"{dataset} has no image with boxes in its test split. Label it, and run `split`.")
    arms = EXPERIMENTS[name](data)
    trials: list[Trial] = []
    for seed in range(seeds):
        for arm in arms:
            say(f"Run {len(trials) + 1} of {seeds * len(arms)}: {arm.name}, seed {seed}")
            run = Path(out, re.sub(r"\W+", "-", f"{arm.name} seed {seed}").lower())
            train_detector(
                arm.dataset,
                run,
                model=arm.model,
                preset=arm.recipe,
                budget=Budget(steps),
                from_scratch=from_scratch,
                seed=seed,
                device=device,
                resume=True,
            )
            scores = evaluate(run, arm.dataset, device=device)
            trials.append(Trial(arm.name, seed, {metric: getattr(scores, metric) or 0.0 for metric in METRICS}))
    method = f"{steps} steps a run, {seeds} seeds, {scores.images} real test images. {scores.caveat}"
    return ExperimentResult(Path(out), trials, write_comparison(trials, method, Path(out)))
