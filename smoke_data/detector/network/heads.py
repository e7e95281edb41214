"""Heads: turn the neck's maps into one row for each candidate box."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

PRIOR_LOGIT = math.log(0.002)  # almost every cell is background; starting there spares the first steps
USUAL_SIZES = 14, 36, 84, 200  # of the boxes on each level of an anchor-free head, in pixels a side


class Cells(NamedTuple):
    """Where each of N candidates stands, in pixels."""

    centre: Tensor  # (N, 2): x and y
    stride: Tensor  # (N,)
    anchor: Tensor  # (N, 2): width and height


class Candidates(NamedTuple):
    """N candidates for each image, all in fp32 and in pixels."""

    boxes: Tensor  # (batch, N, 4), xyxy
    logits: Tensor  # (batch, N, classes); an anchor head puts objectness in front
    cells: Cells


def cells_of(level: Tensor, stride: int, anchors: Tensor) -> Cells:
    """The candidates of one level, by row, then column, then anchor."""
    rows, columns = (torch.arange(size, device=level.device) + 0.5 for size in level.shape[2:])
    y, x = torch.meshgrid(rows * stride, columns * stride, indexing="ij")
    places = torch.stack([x, y], dim=-1).reshape(-1, 1, 2)
    centre = places.expand(-1, len(anchors), 2).flatten(0, 1)
    anchor = anchors.expand(places.shape[0], -1, 2).flatten(0, 1)
    return Cells(centre, centre.new_full(centre.shape[:1], stride), anchor)


class Head(nn.Module):
    """A 1x1 convolution on each level. `anchors` is (levels, anchors a cell, 2)."""

    anchors: Tensor

    def __init__(self, widths: tuple[int, ...], anchors: Tensor, logits: int) -> None:
        super().__init__()
        self.strides = (4, 8, 16, 32)[-len(widths) :]
        self.values = 4 + logits
        self.register_buffer("anchors", anchors)
        self.outputs = nn.ModuleList()
        for width in widths:
            output = nn.Conv2d(width, anchors.shape[1] * self.values, 1)
            nn.init.normal_(output.weight, std=0.01)
            output.bias = nn.Parameter(torch.tensor([0.0] * 4 + [PRIOR_LOGIT] * logits).repeat(anchors.shape[1]))
            self.outputs.append(output)

    def forward(self, levels: list[Tensor]) -> Candidates:
        maps = (output(level).permute(0, 2, 3, 1) for output, level in zip(self.outputs, levels, strict=True))
        raw = torch.cat([values.reshape(values.shape[0], -1, self.values) for values in maps], dim=1).float()
        shift, stretch, logits = raw.split([2, 2, self.values - 4], dim=-1)
        by_level = [cells_of(level, self.strides[index], self.anchors[index]) for index, level in enumerate(levels)]
        cells = Cells(*(torch.cat(field) for field in zip(*by_level, strict=True)))
        centres, sizes = self.decode(shift, stretch, cells)
        return Candidates(torch.cat([centres - sizes / 2, centres + sizes / 2], dim=-1), logits, cells)

    def decode(self, shift: Tensor, stretch: Tensor, cells: Cells) -> tuple[Tensor, Tensor]:
        """The centres and sizes that raw outputs stand for."""
        raise NotImplementedError

    def scores(self, logits: Tensor) -> Tensor:
        """(batch, N, classes), from 0 to 1."""
        return logits.sigmoid()


class AnchorHead(Head):
    """YOLOv5's head: three anchors a cell, each with objectness and class logits."""

    def __init__(self, widths: tuple[int, ...], classes: int) -> None:
        super().__init__(widths, torch.ones(len(widths), 3, 2), 1 + classes)

    def decode(self, shift: Tensor, stretch: Tensor, cells: Cells) -> tuple[Tensor, Tensor]:
        centres = cells.centre + (2 * shift.sigmoid() - 1) * cells.stride[:, None]
        return centres, (2 * stretch.sigmoid()) ** 2 * cells.anchor

    def split(self, logits: Tensor) -> tuple[Tensor, Tensor]:
        """The logits of objectness, (..., 1), and of the classes."""
        return logits[..., :1], logits[..., 1:]

    def scores(self, logits: Tensor) -> Tensor:
        objectness, classes = self.split(logits)
        return objectness.sigmoid() if classes.shape[-1] == 1 else objectness.sigmoid() * classes.sigmoid()


class AnchorFreeHead(Head):
    """One box a cell, relative to a square of the level's usual size. A class's score estimates the box's IoU."""

    def __init__(self, widths: tuple[int, ...], classes: int, usual_sizes: tuple[int, ...] = USUAL_SIZES) -> None:
        super().__init__(widths, torch.tensor(usual_sizes).float().reshape(-1, 1, 1).repeat(1, 1, 2), classes)

    def decode(self, shift: Tensor, stretch: Tensor, cells: Cells) -> tuple[Tensor, Tensor]:
        return cells.centre + shift * cells.anchor / 2, stretch.clamp(max=4).exp() * cells.anchor
