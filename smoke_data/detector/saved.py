"""A network's weights in a run's folder, and running it with torch."""

import copy
import itertools
from pathlib import Path

import safetensors.torch
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn.utils import fuse_conv_bn_eval

from smoke_data.detector.models import Network, build_network
from smoke_data.errors import SmokeDataError
from smoke_data.files import replacing
from smoke_data.inference.card import Card
from smoke_data.training.device import autocast, compute_type

WEIGHTS = "weights.safetensors"


def save_weights(network: Network, folder: Path) -> None:
    with replacing(folder / WEIGHTS) as scratch:
        scratch.write_bytes(safetensors.torch.save({k: v.cpu().contiguous() for k, v in network.state_dict().items()}))


def load_network(folder: Path, card: Card) -> Network:
    network = build_network(card.model, len(card.classes))
    try:
        network.load_state_dict(safetensors.torch.load_file(folder / WEIGHTS))
    except (safetensors.SafetensorError, RuntimeError, OSError) as error:
        raise SmokeDataError(f"{folder / WEIGHTS} is missing or damaged. Copy the run again, or retrain.") from error
    return network


def fold_norms(module: nn.Module) -> None:
    """Merge each batch norm into the convolution before it. For a module that will not learn any more."""
    for parent in list(module.modules()):
        children = list(parent.named_children())
        for (first, convolution), (second, norm) in itertools.pairwise(children):
            if isinstance(convolution, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                setattr(parent, first, fuse_conv_bn_eval(convolution.eval(), norm.eval()))
                setattr(parent, second, getattr(norm, "act", nn.Identity()))  # timm's norms hold their activation


class TorchRuntime:
    """A copy of a network, made ready for inference."""

    def __init__(self, network: Network, device: torch.device) -> None:
        self.network, self.device = copy.deepcopy(network).eval().requires_grad_(False), device
        fold_norms(self.network)
        for module in self.network.to(device).modules():
            if isinstance(module, nn.Conv2d):
                module.to(dtype=compute_type(device), memory_format=torch.channels_last)  # type: ignore[call-overload]

    def __call__(self, pictures: NDArray) -> NDArray:
        with torch.inference_mode(), autocast(self.device):
            found = self.network(torch.from_numpy(pictures).to(self.device))
            return torch.cat([found.boxes, self.network.head.scores(found.logits)], dim=-1).cpu().numpy()
