"""Laying an earlier frame over a later one of the same view, so that only what has changed in the scene differs."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from smoke_data.media.scaling import averaged_to

LEAST_LIKENESS = 0.4  # the correlation of two frames' edges, once they are aligned
EDGE_POINTS, EXPOSURE_POINTS = 2000, 2000
SEARCHED_SIDE = 320  # A larger frame is searched at this size first, as the search is too coarse for its pixels.
SEARCH_SIZE = 128, 96
SEARCH_WINDOW = cv2.createHanningWindow(SEARCH_SIZE, cv2.CV_32F)
SMOOTHING = np.array([1.0, 2, 1])
LIGHT_CELL, LIGHT_CELLS = 8, 9  # Light is matched over 9 by 9 cells of 8 px, which a young plume does not fill.


def fine_detail(grey: NDArray) -> NDArray:
    """The edges, without the light that falls on them."""
    sixteenths = cv2.sepFilter2D(grey, cv2.CV_16S, SMOOTHING, SMOOTHING)  # Whole numbers are twice as fast.
    return np.multiply(sixteenths - cv2.blur(sixteenths, (9, 9)), 1 / 16, dtype=np.float32)


@dataclass(frozen=True)
class Reference:
    """The frame that others are aligned with. `grey` is (height, width) uint8."""

    grey: NDArray

    def shift_of(self, earlier: NDArray) -> NDArray | None:
        """How far right and down the scene lies in `earlier`, or None if that is another view."""
        if smaller := self._smaller:
            size = smaller.grey.shape[::-1]
            rough = smaller.shift_of(averaged_to(earlier, size))
            if rough is None:
                return None
            shift, _ = self._refine(fine_detail(earlier), rough * self.grey.shape[::-1] / size)
            return shift
        detail = fine_detail(earlier)
        # Drifting cloud can mislead the coarse search, and most masts stand still, so that is tried first.
        shift, likeness = self._refine(detail, np.zeros(2))
        if likeness < 0.9:
            ours, theirs = (averaged_to(one, SEARCH_SIZE) for one in (self._detail, detail))
            coarse, _ = cv2.phaseCorrelate(ours, theirs, SEARCH_WINDOW)
            start = np.multiply(coarse, self.grey.shape[::-1]) / SEARCH_SIZE
            shift, likeness = max((shift, likeness), self._refine(detail, start), key=lambda found: found[1])
        return shift if likeness >= LEAST_LIKENESS else None

    def change_since(self, earlier: NDArray, shift: NDArray) -> NDArray:
        """(height, width) float32: the grey levels by which each place has brightened, beyond exposure and light."""
        whole = shift.round().astype(int)
        here, there = shared_part(self.grey.shape, whole), shared_part(self.grey.shape, -whole)
        now, before = self.grey[here], moved_by_fraction(earlier, shift - whole)[there]
        change = np.zeros(self.grey.shape, np.float32)  # What has only just come into view has not changed.
        np.subtract(now, match_exposure(before, now), out=change[here])
        change -= wide_median(change)
        return without_aliasing(change, shift)

    @cached_property
    def _smaller(self) -> "Reference | None":
        factor = math.ceil(max(self.grey.shape) / SEARCHED_SIDE)
        size = [max(1, side // factor) for side in self.grey.shape[::-1]]
        return Reference(averaged_to(self.grey, size)) if factor > 1 else None

    @cached_property
    def _detail(self) -> NDArray:
        return fine_detail(self.grey)

    @cached_property
    def _edges(self) -> tuple[NDArray, NDArray, NDArray]:
        """Points on edges all over the frame: their places (N, 2), their values (N,), and the slopes there (N, 2)."""
        step = max(1, round((self.grey.size / EDGE_POINTS / 4) ** 0.5))
        across, down = (cv2.Sobel(self._detail, -1, *order, scale=1 / 8)[::step, ::step] for order in ((1, 0), (0, 1)))
        strength = np.abs(across) + np.abs(down)
        is_edge = strength >= np.quantile(strength, 0.75)
        places = step * np.argwhere(is_edge)[:, ::-1]
        return places, self._detail[::step, ::step][is_edge], np.column_stack([across[is_edge], down[is_edge]])

    def _refine(self, detail: NDArray, shift: NDArray) -> tuple[NDArray, float]:
        """Lucas and Kanade's steps from a shift that is nearly right. Returns it, and how alike the edges then are."""
        places, values, slopes = self._edges
        # A burned-in caption has the strongest edges and does not sway, so no edge counts for more than another.
        evenness = 1 / (1 + (slopes**2).sum(axis=1))
        for _ in range(4):
            grid = (places + shift).astype(np.float32)[None]
            found = cv2.remap(detail, grid, None, cv2.INTER_LINEAR)[0]  # type: ignore[call-overload]
            errors = values - found
            weighted = slopes * (evenness / (1 + evenness * errors**2))[:, None]
            shift = shift + np.linalg.solve(weighted.T @ slopes + np.eye(2), weighted.T @ errors)
        spread = np.sqrt((evenness @ values**2) * (evenness @ found**2))
        return shift, float(evenness @ (values * found) / max(spread, 1e-6))


def shared_part(shape: tuple[int, ...], shift: NDArray) -> tuple[slice, ...]:
    """The rows and columns of a frame that another shows too, where the scene lies `shift` further right and down."""
    return tuple(slice(max(0, -by), side - max(0, by)) for side, by in zip(shape, shift[::-1], strict=True))


def moved_by_fraction(grey: NDArray, fraction: NDArray) -> NDArray:
    """float32: the values up to half a pixel further right and down, by cubic convolution (Keys, 1981)."""
    distance = np.abs(np.arange(-2, 3) - fraction[:, None]).clip(max=2)
    near, far = np.polyval([1.25, -2.25, 0, 1], distance), np.polyval([-0.75, 3.75, -6, 3], distance)
    across, down = np.where(distance < 1, near, far)
    return cv2.sepFilter2D(grey, cv2.CV_32F, across, down, borderType=cv2.BORDER_REPLICATE)


def without_aliasing(change: NDArray, shift: NDArray) -> NDArray:
    """A shift by part of a pixel leaves speckle on fine texture. A steady camera's change stays sharp."""
    fraction = float(np.abs(shift - shift.round()).max())
    share = min((fraction - 0.1) / 0.2, 1)
    if share <= 0:
        return change
    return cv2.addWeighted(change, 1 - share, cv2.GaussianBlur(change, (5, 5), 0.8), share, 0)


def match_exposure(before: NDArray, now: NDArray) -> NDArray:
    """`before` through the tone curve, a parabola, that brings most of it nearest to `now`."""
    step = max(1, round((now.size / EXPOSURE_POINTS) ** 0.5))
    given, wanted = before[::step, ::step].ravel().astype(float) / 255, now[::step, ::step].ravel()
    powers, weights = np.stack([given**2, given, np.ones_like(given)]), np.ones_like(given)
    for _ in range(3):
        weighted = powers * weights
        curve = np.linalg.solve(weighted @ powers.T + 1e-9 * np.eye(3), weighted @ wanted)
        weights = 1 / (1 + np.abs(curve @ powers - wanted))
    square, gain, offset = (curve / [255**2, 255, 1]).tolist()
    matched = square * before + gain
    matched *= before
    matched += offset
    return matched


def wide_median(change: NDArray) -> NDArray:
    """The change that a whole neighbourhood shares, as when haze thickens or the sun comes out."""
    size = change.shape[::-1]
    columns, rows = (max(1, side // LIGHT_CELL) for side in size)
    cells = averaged_to(change[: rows * LIGHT_CELL, : columns * LIGHT_CELL], (columns, rows))  # Whole cells are faster.
    quarters = (4 * cells + 128.5).clip(0, 255).astype(np.uint8)  # OpenCV's wide median takes only bytes.
    median = cv2.blur(cv2.medianBlur(quarters, LIGHT_CELLS).astype(np.float32), (3, 3))
    return cv2.resize((median - 128) / 4, size)
