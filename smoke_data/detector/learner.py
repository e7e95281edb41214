"""One step of learning: the network, its optimiser and the moving average of its weights."""

import copy
import math

import torch
from numpy.typing import NDArray
from torch import nn

from smoke_data.detector.loss import detection_loss
from smoke_data.detector.models import Network
from smoke_data.detector.muon import Muon
from smoke_data.detector.recipes import Recipe
from smoke_data.errors import SmokeDataError
from smoke_data.training.budget import Clock
from smoke_data.training.device import autocast, gradient_scaler

WARM_UP_STEPS = 30


class Learner:
    def __init__(self, network: Network, recipe: Recipe, device: torch.device, pretrained: bool) -> None:
        self.network, self.recipe, self.device = network.to(device).train(), recipe, device
        if pretrained:
            freeze(network, recipe)
        self.average = copy.deepcopy(network).eval().requires_grad_(False)
        self.optimisers = make_optimisers(network, recipe, pretrained)
        self.scaler = gradient_scaler(device)
        self._learning = [p for p in network.parameters() if p.requires_grad]
        self._now, self._averaged = (
            [value for value in net.state_dict().values() if value.is_floating_point()]
            for net in (network, self.average)
        )

    def step(self, pictures: NDArray, targets: NDArray, clock: Clock) -> dict[str, float]:
        with autocast(self.device):
            found = self.network(torch.from_numpy(pictures).to(self.device))
        losses = detection_loss(self.network.head, found, torch.from_numpy(targets).to(self.device))
        self.network.zero_grad()
        self.scaler.scale(torch.stack(list(losses.values())).sum()).backward()
        for optimiser in self.optimisers:
            self.scaler.unscale_(optimiser)
        nn.utils.clip_grad_norm_(self._learning, 5.0, foreach=True)
        for optimiser in self.optimisers:
            for group in optimiser.param_groups:
                group["lr"] = group["peak"] * rate_share(self.recipe, clock)
            self.scaler.step(optimiser)
        self.scaler.update()
        # The average spans a fixed share of the steps so far, which suits a budget of any length.
        torch._foreach_lerp_(self._averaged, self._now, 1 / (1 + self.recipe.averaging * clock.step))
        values = {f"{name}_loss": loss.item() for name, loss in losses.items()}
        if not math.isfinite(sum(values.values())):
            raise SmokeDataError(f"Training diverged at step {clock.step}. Train in a new folder, with another --seed.")
        return values


def make_optimisers(network: Network, recipe: Recipe, pretrained: bool) -> list[torch.optim.Optimizer]:
    """Muon takes the inner convolutions, if the recipe has it, and AdamW everything else."""
    for_muon, for_adam = [], []
    for part in network.children():
        peak = recipe.rate * (recipe.backbone_rate if pretrained and part is network.backbone else 1)
        mixing, others = [], []
        for weight in part.parameters():
            if weight.requires_grad:
                is_mixing = weight.ndim == 4 and min(weight.shape[:2]) > 4 and part is not network.head
                (mixing if is_mixing else others).append(weight)
        if mixing:
            group = {"params": mixing, "peak": peak * (recipe.muon or 1), "weight_decay": recipe.weight_decay}
            (for_muon if recipe.muon else for_adam).append(group)
        for_adam.append({"params": others, "peak": peak, "weight_decay": 0})
    adam = torch.optim.AdamW(for_adam, betas=(0.9, 0.99), fused=True)
    return [adam, Muon(for_muon)] if recipe.muon else [adam]


def rate_share(recipe: Recipe, clock: Clock) -> float:
    if recipe.schedule == "stepwise":  # MEDA: times 0.95 every five epochs
        return 0.95 ** (clock.step // clock.steps_per_epoch // 5)
    return min(1, (clock.step + 1) / WARM_UP_STEPS) * (0.05 + 0.95 * (1 + math.cos(math.pi * clock.progress)) / 2)


def freeze(network: Network, recipe: Recipe) -> None:
    """Keep the pretrained parts that are dear to train and gain little from it."""
    network.backbone.stages[: recipe.frozen_stages].eval().requires_grad_(False)
    for module in network.backbone.modules():
        if isinstance(module, nn.Conv2d) and module.groups > 1:
            module.requires_grad_(False)
