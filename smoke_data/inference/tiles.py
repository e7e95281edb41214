"""Fitting frames of any size to the network: shrinking, padding and tiles."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
from numpy.typing import NDArray

from smoke_data.media.images import Picture
from smoke_data.media.scaling import averaged_to

PADDING = 114
STRIDE = 32
TILE = 2048
OVERLAP = 512


def shrunk_size(size: Sequence[int], long_side: int) -> tuple[int, int]:
    """A width and a height. Never enlarges."""
    width, height = size
    scale = min(1, long_side / max(height, width))
    return max(1, round(width * scale)), max(1, round(height * scale))


def shrink(picture: Picture, long_side: int) -> Picture:
    if max(picture.shape[:2]) <= long_side:
        return picture
    return averaged_to(picture, shrunk_size(picture.shape[1::-1], long_side))


def pad(picture: Picture, stride: int = STRIDE, level: int = PADDING) -> Picture:
    """Extend to the right and downwards, to sides that the network's strides divide. It is a new array."""
    below, right = (-side % stride for side in picture.shape[:2])
    return cv2.copyMakeBorder(picture, 0, below, 0, right, cv2.BORDER_CONSTANT, value=(level,) * 4)


@dataclass(frozen=True)
class Span:
    """A tile's extent along one side of the frame."""

    start: int
    end: int
    is_last: bool

    @property
    def halved(self) -> slice:
        """The same extent in a map of half the size."""
        return slice(self.start // 2, math.ceil(self.end / 2))

    def owns(self, low: NDArray, high: NDArray) -> NDArray:
        """Whether this tile answers for each box: it is not cut by a seam, nor well inside a neighbour.

        Neighbours both answer for a strip along the middle of their overlap, so no plume falls between them.
        """
        middle, margin = (low + high) / 2, OVERLAP / 2 - STRIDE
        clear_of_start = (low > self.start + STRIDE) & (middle > self.start + margin)
        clear_of_end = (high < self.end - STRIDE) & (middle < self.end - margin)
        return (clear_of_start | (self.start == 0)) & (clear_of_end | self.is_last)


def spans(length: int) -> list[Span]:
    count = max(1, math.ceil((length - OVERLAP) / (TILE - OVERLAP)))
    step = STRIDE * math.ceil((length - OVERLAP) / count / STRIDE)
    inner = [Span(index * step, (index + 1) * step + OVERLAP, False) for index in range(count - 1)]
    return [*inner, Span((count - 1) * step, length, True)]
