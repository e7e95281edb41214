"""Opening a saved model."""

from pathlib import Path

from smoke_data.detector.saved import TorchRuntime, load_network
from smoke_data.files import StrPath
from smoke_data.inference.card import read_card
from smoke_data.inference.detector import Detector
from smoke_data.training.device import pick_device


def load_detector(model: StrPath, *, device: str = "auto", closer_look: bool = True) -> Detector:
    """Open a run of `train_detector`. Without `closer_look`, large frames are seen only at the working size."""
    card = read_card(Path(model))
    return Detector(TorchRuntime(load_network(Path(model), card), pick_device(device)), card, closer_look)
