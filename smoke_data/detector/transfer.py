"""Where a network's weights start, and which of its layers learn."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from smoke_data.core.errors import SmokeDataError
from smoke_data.core.progress import say
from smoke_data.datasets.sample import Sample
from smoke_data.detector.hyperparameters import Hyperparameters
from smoke_data.detector.network.models import Network
from smoke_data.detector.saved import load_network
from smoke_data.inference.card import Card


def inherit(network: Network, card: Card, folder: Path, theirs: Card, hyperparameters: Hyperparameters) -> Card:
    """Start from another run's weights: all of them, or with other classes or another model, those that fit."""
    ancestor = load_network(folder, theirs)
    own, weights = network.state_dict(), ancestor.state_dict()
    if (theirs.model, theirs.classes) == (card.model, card.classes):
        network.load_state_dict(weights, strict=False)  # Only one of the two may have a motion network.
        if theirs.second_look != card.second_look:  # A threshold for two looks is too low for one.
            return card
        still_power = theirs.still_power if card.sees_time else 1
        kept = {"threshold": theirs.threshold, "threshold_for": theirs.threshold_for, "still_power": still_power}
        return replace(card, threshold_from="init", **kept)  # type: ignore[arg-type]
    added_levels = len(network.head.strides) - len(ancestor.head.strides)
    weights = {renumbered(name, added_levels): value for name, value in weights.items()}
    fitting = {name: value for name, value in weights.items() if name in own and own[name].shape == value.shape}
    if next(iter(own)) not in fitting:
        raise SmokeDataError(f"{folder} is a {theirs.model}, which shares no layer with {card.model}. Drop --model.")
    never_learning = tuple(f"backbone.stages.{stage}." for stage in range(frozen_stages(hyperparameters, progress=1)))
    for name in own:
        if name.startswith(never_learning) and name not in fitting:
            raise SmokeDataError(f"--freeze would keep random weights: {folder} has no {name}. Add --thaw, or drop it.")
    taken = {name: value for name, value in fitting.items() if not name.startswith("head.")}
    share = sum(value.numel() for value in taken.values()) / sum(value.numel() for value in own.values())
    say(f"{share:.0%} of the weights come from {folder}. The rest start anew.")
    network.load_state_dict(taken, strict=False)
    return card


def renumbered(name: str, added_levels: int) -> str:
    """A neck counts its levels from the finest, so a finer one moves the others along."""
    return re.sub(r"^(neck\.\w+)\.(\d+)", lambda part: f"{part[1]}.{int(part[2]) + added_levels}", name)


def frozen_stages(hyperparameters: Hyperparameters, progress: float) -> int:
    """How many of the backbone's first stages rest now. They are released at even intervals, the deepest first."""
    if not hyperparameters.thaw:
        return hyperparameters.freeze
    return math.ceil(hyperparameters.freeze * max(0, 1 - progress / hyperparameters.thaw))


def small_smoke_part(samples: Sequence[Sample], side: int) -> list[Sample]:
    """The images whose boxes are all smaller than `side` squared, in their own pixels, and the smoke-free ones."""
    part = [sample for sample in samples if all(box.area < side**2 for box in sample.boxes or ())]
    if not any(sample.boxes for sample in part):
        raise SmokeDataError(f"No train image has only plumes under {side} px. Give --small-smoke a larger size.")
    return part
