"""What a trained detector must carry beside its weights."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from smoke_data.core.files import write_json
from smoke_data.core.stored import read_versioned

FORMAT_VERSION = 2
CARD = "detector.json"


@dataclass(frozen=True)
class Card:
    model: str
    classes: list[str]
    size: int  # the working scale: the long side that training frames were shrunk to
    lift_contrast: bool = False
    threshold: float = 0.5
    threshold_from: str = "default"  # or "val", or "init" where it is an ancestor's
    threshold_for: str = ""  # in words: what the threshold was set to achieve, and on what evidence
    sees_time: bool = False  # whether it has a motion network, for frames with history
    still_power: float = 1.0  # Without history, scores are raised to this, so that one threshold suits all frames.
    rendered_val: bool = False  # whether val had no smoke, so that its scores are for rendered plumes
    second_look: bool = False  # whether a picture is also searched at half the working size

    def save(self, folder: Path) -> None:
        write_json(folder / CARD, {"format": FORMAT_VERSION, **asdict(self)})


def smoke_class(classes: Sequence[str]) -> int | None:
    """The class that a rendered or moving plume belongs to, if the names leave no doubt."""
    named = [index for index, name in enumerate(classes) if "smoke" in name.lower() or "plume" in name.lower()]
    if len(named) == 1:
        return named[0]
    return 0 if len(classes) == 1 and classes[0].lower() not in ("fire", "flame", "flames") else None


def smoke_label(classes: Sequence[str]) -> str | None:
    index = smoke_class(classes)
    return None if index is None else classes[index]


def read_card(folder: Path) -> Card:
    advice = "It is not a trained detector. Give the -o folder of `train-detector`."
    return read_versioned(folder / CARD, Card, FORMAT_VERSION, advice)
