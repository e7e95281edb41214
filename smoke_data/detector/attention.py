"""Attention blocks. Each takes a width, and maps (batch, width, rows, columns) to the same shape."""

import torch
from torch import Tensor, nn


class EfficientChannelAttention(nn.Module):
    """ECA (MEDA, section 4.2.1): each channel is gated by its own mean and its neighbours'."""

    def __init__(self, width: int) -> None:
        super().__init__()
        kernel = 3 if width <= 64 else 5
        self.gate = nn.Conv1d(1, 1, kernel, padding=kernel // 2, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        means = nn.functional.adaptive_avg_pool2d(features, 1).flatten(1)
        return features * self.gate(means[:, None]).sigmoid()[:, 0, :, None, None]


class DilatedSpatialAttention(nn.Module):
    """DCSA (MEDA, section 4.2.2): a 7x7 spatial gate for the price of a 3x3."""

    def __init__(self) -> None:
        super().__init__()
        self.gate = nn.Conv2d(2, 1, kernel_size=3, padding=3, dilation=3, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        summary = torch.cat([features.mean(1, keepdim=True), features.amax(1, keepdim=True)], dim=1)
        return features * self.gate(summary).sigmoid()


class EDA(nn.Sequential):
    """MEDA, section 4.2: channel attention, then spatial attention."""

    def __init__(self, width: int) -> None:
        super().__init__(EfficientChannelAttention(width), DilatedSpatialAttention())
