"""Which candidates answer for which true box. Each rule gives a (boxes, candidates) weight, zero for no match."""

import torch
from torch import Tensor

ANCHOR_FACTOR = 4.0
LEVEL_FACTOR = 2.2


def offsets_and_sizes(boxes: Tensor, cells: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Each cell's distance from each box's centre in x and y, (boxes, N), and the boxes' sides, (boxes, 1)."""
    x0, y0, x1, y1 = boxes.T[..., None]
    return (cells[:, 0] - (x0 + x1) / 2).abs(), (cells[:, 1] - (y0 + y1) / 2).abs(), x1 - x0, y1 - y0


def match_anchors(boxes: Tensor, cells: Tensor) -> Tensor:
    """YOLOv5's rule: anchors within a factor of 4 in both sides, at the centre cell and its two nearest neighbours.

    A box that no anchor fits goes to the nearest, or it would be learnt as background.
    """
    dx, dy, width, height = offsets_and_sizes(boxes, cells)
    stride, wide, high = cells[:, 2], width / cells[:, 3], height / cells[:, 4]
    misfit = torch.maximum(torch.maximum(wide, 1 / wide), torch.maximum(high, 1 / high))
    fits = misfit <= misfit.amin(1, keepdim=True).clamp(min=ANCHOR_FACTOR)
    return (fits & (torch.maximum(dx, dy) < stride) & (torch.minimum(dx, dy) <= stride / 2)).float()


def match_centres(boxes: Tensor, cells: Tensor) -> Tensor:
    """The cells in the middle of a box, on the levels that suit its size. The weight falls away from the centre."""
    dx, dy, width, height = offsets_and_sizes(boxes, cells)
    stride, usual = cells[:, 2], cells[:, 3]
    # The long side counts most: a cell must see both ends of a low, drifting plume.
    size = torch.maximum(width, height) ** 0.75 * torch.minimum(width, height) ** 0.25
    ratio = size.clamp(usual.min(), usual.max()) / usual
    distance = (dx / torch.maximum(0.3 * width, 0.75 * stride)) ** 2
    distance += (dy / torch.maximum(0.3 * height, 0.75 * stride)) ** 2
    return (-distance.clamp(max=1)).exp() * ((distance < 1) & (ratio < LEVEL_FACTOR) & (ratio > 1 / LEVEL_FACTOR))


def inside(boxes: Tensor, cells: Tensor) -> Tensor:
    dx, dy, width, height = offsets_and_sizes(boxes, cells)
    return (dx < width / 2) & (dy < height / 2)
