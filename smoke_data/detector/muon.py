"""Muon (Jordan et al., 2024): momentum whose update is made orthogonal, so that every direction learns equally fast.

torch's own takes only matrices, and always computes in bf16, which most processors must emulate.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from smoke_data.training.device import compute_type

MOMENTUM = 0.9
# The paper's quintic. It does not converge, but lifts small singular values fastest, to somewhere near one.
A, B, C = 3.4445, -4.7750, 2.0315


def orthogonalise(matrices: Tensor) -> Tensor:
    """Newton-Schulz iteration on (count, rows, columns), with no more rows than columns."""
    x = (matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)).to(compute_type(matrices.device))
    for _ in range(4):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=B, alpha=C), x, beta=A)
    return x


class Muon(torch.optim.Optimizer):
    """For convolution weights. Updates are scaled to the size of AdamW's, so the two share a rate."""

    def __init__(self, groups: Iterable[dict[str, Any]]) -> None:
        super().__init__(groups, {"lr": 0.0, "weight_decay": 0.0})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                if not self.state[weight]:
                    self.state[weight]["momentum"] = torch.zeros_like(weight)
                momentum = self.state[weight]["momentum"].lerp_(weight.grad, 1 - MOMENTUM)
                update = weight.grad.lerp(momentum, MOMENTUM).permute(0, 2, 3, 1)
                matrix = update.reshape(1, len(weight), -1)
                matrix = orthogonalise(matrix.mT).mT if len(weight) > matrix.shape[2] else orthogonalise(matrix)
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                rate = group["lr"] * 0.2 * max(matrix.shape) ** 0.5
                weight.sub_(matrix.reshape(update.shape).permute(0, 3, 1, 2), alpha=rate)
