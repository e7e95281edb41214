"""Fitting frames of any size to the network: shrinking, padding and tiles."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from smoke_data.datasets.images import Picture

PADDING = 114
STRIDE = 32
TILE = 1536
OVERLAP = 512


def shrink(picture: Picture, long_side: int) -> Picture:
    """Never enlarges."""
    height, width = picture.shape[:2]
    scale = long_side / max(height, width)
    if scale >= 1:
        return picture
    size = max(1, round(width * scale)), max(1, round(height * scale))
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def pad(picture: Picture) -> Picture:
    """Extend to the right and downwards, to sides that the network's strides divide."""
    below, right = (-side % STRIDE for side in picture.shape[:2])
    return cv2.copyMakeBorder(picture, 0, below, 0, right, cv2.BORDER_CONSTANT, value=(PADDING,) * 3)


def spans(length: int) -> Iterator[tuple[int, int, float, float]]:
    """Cut one side into overlapping tiles: start, end, and the part whose box centres this tile answers for."""
    count = max(1, math.ceil((length - OVERLAP) / (TILE - OVERLAP)))
    step = STRIDE * math.ceil((length - OVERLAP) / count / STRIDE)
    for index in range(count):
        start, last = index * step, index == count - 1
        # Neighbours both answer for a strip along their seam, so no plume falls between them.
        owned_from = start + OVERLAP / 2 - STRIDE if index else -np.inf
        owned_to = np.inf if last else start + step + OVERLAP / 2 + STRIDE
        yield start, length if last else start + step + OVERLAP, owned_from, owned_to
