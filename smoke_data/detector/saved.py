"""A network's weights in a run's folder, and running it with torch."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import safetensors.torch
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from smoke_data.core.errors import SmokeDataError
from smoke_data.core.files import write_bytes
from smoke_data.detector.network.models import Network, build_network
from smoke_data.detector.network.motion import MotionNetwork
from smoke_data.inference.card import Card
from smoke_data.inference.detector import Detector
from smoke_data.training.device import autocast, compute_type, turn_at
from smoke_data.training.folding import fold_norms
from smoke_data.training.migration import upgrade_model, upgrade_weights
from smoke_data.training.processor import keep_thread_to_one_core

WEIGHTS = "weights.safetensors"
FRAMES, FRAMES_KEPT = "frames", 32  # training frames, for `export` to calibrate and check with


def save_weights(network: Network, folder: Path) -> None:
    weights = {name: value.cpu().contiguous() for name, value in network.state_dict().items()}
    write_bytes(folder / WEIGHTS, safetensors.torch.save(weights))


def load_network(folder: Path, card: Card) -> Network:
    network = build_network(stored_model(folder, card), len(card.classes), card.sees_time)
    with reading_weights(folder):
        network.load_state_dict(upgrade_weights(safetensors.torch.load_file(folder / WEIGHTS)))
    return network


def stored_model(folder: Path, card: Card) -> str:
    """Today's name for a run's network."""
    with reading_weights(folder), safetensors.safe_open(folder / WEIGHTS, "pt") as weights:
        return upgrade_model(card.model, weights.keys())


@contextmanager
def reading_weights(folder: Path) -> Iterator[None]:
    try:
        yield
    except (safetensors.SafetensorError, RuntimeError, OSError) as error:
        raise SmokeDataError(f"{folder / WEIGHTS} is missing or damaged. Copy the run again, or retrain.") from error


class Predictor(nn.Module):
    """A copy of a network that has finished learning: pictures to (batch, candidates, 4 + classes)."""

    def __init__(self, network: Network | MotionNetwork) -> None:
        super().__init__()
        self.network = copy.deepcopy(network)
        fold_norms(self.eval().requires_grad_(False))

    def forward(self, pictures: Tensor) -> Tensor:
        found = self.network(pictures)
        return torch.cat([found.boxes, self.network.head.scores(found.logits)], dim=-1)


class TorchRuntime:
    def __init__(self, network: Network | MotionNetwork, device: torch.device, callers: int = 1) -> None:
        self.device, self.callers = device, callers
        with turn_at(device):  # `watch` loads a changed run while the old one is at work.
            self.predictor, kind = Predictor(network).to(device), compute_type(device)
            for module in self.predictor.modules():
                if isinstance(module, nn.Conv2d):
                    module.to(dtype=kind, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def __call__(self, pictures: NDArray) -> NDArray:
        if self.callers > 1:
            keep_thread_to_one_core()
        with torch.inference_mode(), autocast(self.device):
            return self.predictor(torch.from_numpy(pictures).to(self.device)).cpu().numpy()


def as_detector(
    network: Network, card: Card, device: torch.device, closer_look: bool = True, callers: int = 1
) -> Detector:
    motion = TorchRuntime(network.motion, device, callers) if network.motion else None
    return Detector(TorchRuntime(network, device, callers), card, closer_look, callers, motion)
