"""Muon (Jordan et al., 2024), with which a small network that starts from random weights learns in far fewer steps.

torch's own takes no convolutions, and computes in bf16, which most processors only emulate.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

NEWTON_SCHULZ, ITERATIONS = (3.4445, -4.775, 2.0315), 5


class Muon(torch.optim.Optimizer):
    """Momentum, made orthogonal, so that a layer learns in all directions at one pace.

    With `like_adam`, a step is about as large as Adam's at the same rate.
    """

    def __init__(
        self, groups: Iterable[dict], momentum: float = 0.9, nesterov: bool = True, like_adam: bool = False
    ) -> None:
        super().__init__(groups, {"lr": 0.0, "weight_decay": 0.0})
        self.momentum, self.nesterov, self.like_adam = momentum, nesterov, like_adam

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is None:
                    continue
                average = self.state[weight].setdefault("average", torch.zeros_like(weight))
                average.lerp_(weight.grad, 1 - self.momentum)
                ahead = weight.grad.lerp(average, self.momentum) if self.nesterov else average
                direction = orthogonalised(ahead.flatten(1))
                scale = 0.2 * max(direction.shape) ** 0.5 if self.like_adam else 1
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(group["lr"] * scale * direction.reshape(weight.shape))


def orthogonalised(matrix: Tensor) -> Tensor:
    """The same singular vectors, with singular values near 1."""
    rows, columns = matrix.shape
    if rows > columns:  # It is quickest for a wide matrix.
        return orthogonalised(matrix.T).T
    a, b, c = NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(ITERATIONS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
