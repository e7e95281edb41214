"""Muon (Jordan et al., 2024): momentum whose update is made orthogonal, so that every direction learns equally fast.

torch's own takes only matrices, and always computes in bf16, which most processors must emulate.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from smoke_data.training.device import compute_type

MOMENTUM = 0.9
# The paper's quintic. It does not converge, but lifts small singular values fastest, to somewhere near one.
A, B, C = 3.4445, -4.7750, 2.0315


def as_matrix(weight: Tensor) -> Tensor:
    """A view of a channels-last convolution weight, with no more rows than columns."""
    matrix = weight.permute(0, 2, 3, 1).view(len(weight), -1)
    return matrix.T if matrix.shape[0] > matrix.shape[1] else matrix


def orthogonalise(matrices: Tensor) -> Tensor:
    """Newton-Schulz iteration on (count, rows, columns), with no more rows than columns."""
    x = (matrices / (torch.linalg.vector_norm(matrices, dim=(1, 2), keepdim=True) + 1e-12)).to(
        compute_type(matrices.device)
    )
    for _ in range(3):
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
            # Updates of one shape go together: a small matrix alone cannot keep the processor busy.
            by_shape = defaultdict(list)
            for weight in group["params"]:
                if not self.state[weight]:
                    self.state[weight]["momentum"] = torch.zeros_like(weight)
                momentum = self.state[weight]["momentum"].lerp_(weight.grad, 1 - MOMENTUM)
                update = as_matrix(weight.grad.lerp_(momentum, MOMENTUM))
                by_shape[update.shape].append((as_matrix(weight), update))
            for shape, pairs in by_shape.items():
                weights, updates = zip(*pairs, strict=True)
                for weight, update in zip(weights, orthogonalise(torch.stack(updates)).float(), strict=True):
                    weight.mul_(1 - group["lr"] * group["weight_decay"])
                    weight.sub_(update, alpha=group["lr"] * 0.2 * max(shape) ** 0.5)
