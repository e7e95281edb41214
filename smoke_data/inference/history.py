"""A frame's history: which earlier frames count, and the maps of what has changed since each.

Training, `detect`, `evaluate`, `watch` and `replay` all come through `Past.change`. History is kept in grey and at half
the size at which the detector looks, which halves a JPEG's noise and quarters the work.
"""

import itertools
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Generic, NamedTuple, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from smoke_data.datasets.history import REACH, History
from smoke_data.datasets.manifest import Dataset
from smoke_data.datasets.sample import Sample
from smoke_data.inference.tiles import shrunk_size
from smoke_data.media.alignment import Reference
from smoke_data.media.images import Picture, read_image
from smoke_data.media.scaling import averaged_to

T = TypeVar("T")

LAGS = (60, 180, 420, 1000)  # seconds back. Where a frame is missing, the nearest stands in.
SHORTEST_LAG = 20  # A far plume looks the same for that long, and would be taken for part of the view.
SWAY = 0.05  # of the frame's long side. A camera that has moved further is not fixed.
UNCHANGED, STEPS_A_LEVEL = 128, 4  # A map's bytes are quarters of a grey level, around this middle.
THINNING = 0.4  # The gap between two remembered frames is at most this share of their age.


class Earlier(NamedTuple, Generic[T]):
    seconds_ago: float
    frame: T


class Change(NamedTuple):
    maps: NDArray  # (height, width, lags) uint8: how much each place has brightened
    seconds_ago: NDArray  # (lags,)


def half_size(size: tuple[int, int]) -> tuple[int, int]:
    width, height = size
    return math.ceil(width / 2), math.ceil(height / 2)


def history_grey(picture: Picture, long_side: int) -> NDArray:
    """A frame as history holds it, for a detector that looks at `long_side`."""
    size = half_size(shrunk_size(picture.shape[1::-1], long_side))
    return averaged_to(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), size)


def encode_change(grey_levels: NDArray) -> NDArray:
    return cv2.addWeighted(grey_levels, STEPS_A_LEVEL, grey_levels, 0, UNCHANGED, dtype=cv2.CV_8U)


def decode_change(maps: NDArray) -> NDArray:
    return (maps.astype(np.float32) - UNCHANGED) / STEPS_A_LEVEL


def nearest_to_lags(frames: Iterable[Earlier[T]]) -> list[Earlier[T]]:
    """One frame for each of `LAGS`, or none at all."""
    usable = [earlier for earlier in frames if SHORTEST_LAG <= earlier.seconds_ago <= REACH]
    if not usable:
        return []
    return [min(usable, key=lambda earlier: abs(math.log(earlier.seconds_ago / lag))) for lag in LAGS]


@dataclass(frozen=True)
class Past:
    """A frame and the earlier ones that it is compared with, each as `history_grey` makes it."""

    now: NDArray
    earlier: list[Earlier[NDArray]]

    def change(self, size: tuple[int, int]) -> Change | None:
        """For the frame at `size`, a width and a height. None where no earlier frame shows the same view."""

        def resized(grey: NDArray) -> NDArray:
            return averaged_to(grey, half_size(size))

        if not self._shifts:
            return None
        reference, scale = Reference(resized(self.now)), np.divide(half_size(size), self.now.shape[::-1])
        frames = dict(self.earlier)
        aligned = [
            Earlier(seconds_ago, encode_change(reference.change_since(resized(frames[seconds_ago]), shift * scale)))
            for seconds_ago, shift in self._shifts.items()
        ]
        seconds, maps = zip(*nearest_to_lags(aligned), strict=True)
        return Change(cv2.merge(maps), np.array(seconds))

    @cached_property
    def _shifts(self) -> dict[float, NDArray]:
        """Of the earlier frames that show the same view, by their ages. Looks at any size share them."""
        reference, most = Reference(self.now), SWAY * max(self.now.shape)
        shifts = {seconds_ago: reference.shift_of(frame) for seconds_ago, frame in dict(self.earlier).items()}
        return {age: shift for age, shift in shifts.items() if shift is not None and np.abs(shift).max() <= most}


class FrameMemory:
    """The history of one view, as its frames come. It keeps some twenty, at any frame rate."""

    def __init__(self) -> None:
        self._frames: dict[float, NDArray] = {}  # by their times, oldest first

    def __len__(self) -> int:
        return len(self._frames)

    def add(self, grey: NDArray, seconds: float) -> Past | None:
        """Take in a frame as `history_grey` makes it, and return its past, if it has one."""
        self._frames = {
            time: frame
            for time, frame in self._frames.items()
            if 0 < seconds - time <= REACH and frame.shape == grey.shape
        }
        earlier = nearest_to_lags(Earlier(seconds - time, frame) for time, frame in self._frames.items())
        self._frames[seconds] = grey
        self._thin(seconds)
        return Past(grey, earlier) if earlier else None

    def _thin(self, now: float) -> None:
        older, *times = self._frames
        for time, newer in itertools.pairwise(times):
            if newer - older <= THINNING * max(now - time, SHORTEST_LAG):
                del self._frames[time]
            else:
                older = time


class SampleHistory:
    """The history of a dataset's images, which never comes from the future or from another split."""

    def __init__(self, dataset: Dataset, closest_side: Callable[[int], int], kept: int = 256) -> None:
        """`closest_side` is `Detector.closest_side`, or any other way from a frame's long side to the one looked at."""
        self._dataset, self._history, self._closest_side = dataset, History(dataset), closest_side
        self._grey: Callable[[str], NDArray] = lru_cache(kept)(self._read_grey)

    def has_past(self, sample: Sample) -> bool:
        return any(seconds_ago >= SHORTEST_LAG for seconds_ago, _ in self._history.earlier(sample))

    def past(self, sample: Sample) -> Past | None:
        chosen = nearest_to_lags(itertools.starmap(Earlier, self._history.earlier(sample)))
        if not chosen:
            return None
        earlier = [Earlier(seconds_ago, self._grey(frame.id)) for seconds_ago, frame in chosen]
        return Past(self._grey(sample.parent or sample.id), earlier)

    def _read_grey(self, sample_id: str) -> NDArray:
        sample = self._dataset[sample_id]
        long_side = self._closest_side(max(sample.width, sample.height))
        needed = shrunk_size((sample.width, sample.height), long_side)
        return history_grey(read_image(self._dataset.path(sample), at_least=needed), long_side)
