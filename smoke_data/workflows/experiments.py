"""The studies that `experiment` runs. Each lists its arms; the first is the one that the others are compared with."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from smoke_data.datasets.manifest import Dataset
from smoke_data.detector.recipes import Recipe
from smoke_data.errors import SmokeDataError


@dataclass(frozen=True)
class Arm:
    name: str
    dataset: Dataset  # held in memory: an experiment leaves the manifest alone
    recipe: Recipe = field(default_factory=Recipe)
    model: str = "meda-yolo-mobile"


def augmentation(dataset: Dataset) -> list[Arm]:
    """The MEDA paper's Table 1, with a control: is a Cycle-GAN worth more than stronger colour jitter?"""
    if not any(sample.synthetic for sample in dataset.usable("train")):
        raise SmokeDataError(f"{dataset.root} has no accepted translations in train. Run `translate` and `filter`.")
    raw = replace(dataset, samples={sample.id: sample for sample in dataset.real()})
    return [Arm("Smoke-Raw", raw), Arm("Smoke-Raw, strong jitter", raw, Recipe(colour=1.5)), Arm("Smoke-Exp", dataset)]


EXPERIMENTS: dict[str, Callable[[Dataset], list[Arm]]] = {"augmentation": augmentation}
