"""From a picture to detections, the same for every runtime."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from smoke_data.core.boxes import MOST_CANDIDATES, SCORE_DIGITS, Detections, edges, nms_with_voting, sizes
from smoke_data.core.errors import SmokeDataError
from smoke_data.inference.card import Card, smoke_class
from smoke_data.inference.contrast import lift_contrast
from smoke_data.inference.history import FrameMemory, Past, history_grey
from smoke_data.inference.joining import UNMOVING_POWER, join
from smoke_data.inference.motion_input import motion_input
from smoke_data.inference.result import AnyImage, DetectionList, as_picture
from smoke_data.inference.result import Detection as Detection
from smoke_data.inference.second_look import agreed
from smoke_data.inference.tiles import OVERLAP, TILE, pad, shrink, spans
from smoke_data.media.images import Picture

# (batch, height, width, 3) uint8 pictures to (batch, candidates, 4 + classes): xyxy, then each class's score.
Runtime = Callable[[NDArray], NDArray]

LOWEST_SCORE = 0.01
LOWEST_JOINED = 0.1  # of either network, for a frame with history
LOWEST_UNMOVING = LOWEST_SCORE ** (1 / UNMOVING_POWER)  # of the still network's smoke there
CLOSER_FROM = 1.5  # a frame this many times the working size also gets a closer look
CLOSEST = 5  # but at no more than this many times the working size
SMALL_PLUME = 24  # in pixels at the working size. The closer look reports only those, and the second look none.


def boxes_and_scores(output: NDArray) -> tuple[NDArray, NDArray]:
    """The two parts of a runtime's output: (..., 4) and (..., classes)."""
    return output[..., :4], output[..., 4:]


class Findings(NamedTuple):
    detections: Detections
    has_history: bool  # whether an earlier frame showed the same view, and was used


@dataclass(frozen=True)
class Detector:
    runtime: Runtime
    card: Card
    closer_look: bool = True
    callers: int = 1  # how many threads it takes to keep the runtime busy
    motion: Runtime | None = None  # for a model that sees time
    folder: Path | None = None  # the run or export that it was loaded from

    def __fspath__(self) -> str:
        """A loaded detector stands for its folder, wherever a model is asked for."""
        if self.folder is None:
            raise SmokeDataError("This detector was not loaded from a folder. Give a run or an export.")
        return str(self.folder)

    def detect(self, picture: AnyImage, threshold: float | None = None, past: Past | None = None) -> DetectionList:
        """The detections that score at least `threshold`, by default the run's own, best first.

        `picture` is a path, a PIL image or a uint8 RGB array. `past` comes from `past_of`.
        """
        threshold = self.card.threshold if threshold is None else threshold
        return DetectionList(self.find(as_picture(picture), threshold, past), self.card.classes, picture)

    def find(self, picture: Picture, threshold: float = 0, past: Past | None = None) -> Detections:
        """The same as arrays, and by default with the weak detections that AP needs."""
        return self.search(picture, threshold, past).detections

    def past_of(self, picture: AnyImage, seconds: float, memory: FrameMemory) -> Past | None:
        """Give a view's frames in time order, all with one `memory`. Each becomes history for those after it."""
        if self.motion is None:
            return None
        picture = as_picture(picture)
        return memory.add(history_grey(picture, self.closest_side(max(picture.shape[:2]))), seconds)

    def closest_side(self, long_side: int) -> int:
        """The largest long side at which a frame of that size is looked at."""
        is_large = self.closer_look and long_side >= CLOSER_FROM * self.card.size
        return CLOSEST * self.card.size if is_large else self.card.size

    def search(self, picture: Picture, threshold: float = 0, past: Past | None = None) -> Findings:
        height, width = picture.shape[:2]
        long_side = max(height, width)
        first, has_history = self._look(picture, self.card.size, past)
        past = past if has_history else None
        looks = [first]
        if min(self.card.size, long_side) > TILE:
            looks.append(self._too_large_for_tiles(picture, past))
        if self.card.second_look:
            looks = [self._with_second_look(Detections.concatenate(looks), picture, threshold)]
        if self.closest_side(long_side) > self.card.size:
            looks.append(self._too_small_for_working_size(picture, past))
        candidates = Detections.concatenate(looks).clipped(width, height)
        found = nms_with_voting(candidates[candidates.area >= 1], threshold)
        return Findings(replace(found, xyxy=found.xyxy.round(2), score=found.score.round(SCORE_DIGITS)), has_history)

    def _with_second_look(self, first: Detections, picture: Picture, threshold: float) -> Detections:
        height, width = picture.shape[:2]
        working_side = min(self.card.size, max(height, width))
        second, _ = self._look(picture, math.ceil(working_side / 2), past=None)
        least_side = SMALL_PLUME * max(height, width) / working_side
        return agreed(first.clipped(width, height), second.clipped(width, height), least_side, threshold)

    def _too_large_for_tiles(self, picture: Picture, past: Past | None) -> Detections:
        """From a look at the whole frame: a seam may cut a plume that is about as large as the tiles' overlap."""
        long_side = max(picture.shape[:2])
        candidates, _ = self._look(picture, TILE, past)
        length_in_tiles = sizes(candidates.xyxy).max(axis=1) * min(self.card.size, long_side) / long_side
        return candidates[length_in_tiles > 0.7 * OVERLAP]

    def _too_small_for_working_size(self, picture: Picture, past: Past | None) -> Detections:
        """Smoke this small is told from haze by its change, so a frame with history is spared the still network."""
        candidates, _ = self._look(picture, CLOSEST * self.card.size, past, change_alone=self._seeks_only_smoke)
        largest_side = SMALL_PLUME * max(picture.shape[:2]) / self.card.size
        return candidates[candidates.area < largest_side**2]

    def _look(self, picture: Picture, long_side: int, past: Past | None, change_alone: bool = False) -> Findings:
        """The candidates at one scale, in the picture's own pixels."""
        scaled = shrink(picture, long_side)
        height, width = scaled.shape[:2]
        change = past.change((width, height)) if past and self.motion else None
        parts = []
        for down, across in itertools.product(spans(height), spans(width)):
            tile = scaled[down.start : down.end, across.start : across.end]
            maps = None if change is None else change.maps[down.halved, across.halved]
            candidates = self._candidates_in_tile(tile, maps, change_alone).shifted(across.start, down.start)
            left, top, right, bottom = edges(candidates.xyxy)
            parts.append(candidates[across.owns(left, right) & down.owns(top, bottom)])
        found = Detections.concatenate(parts).scaled(picture.shape[1] / width, picture.shape[0] / height)
        return Findings(found, has_history=change is not None)

    def _candidates_in_tile(self, tile: Picture, maps: NDArray | None, change_alone: bool) -> Detections:
        if maps is None or self.motion is None:
            still = self._still(tile)
            return replace(still, score=still.score**self.card.still_power)
        moving = nms_with_voting(candidates_of(self.motion, motion_input(tile, maps), LOWEST_JOINED), LOWEST_JOINED)
        still = Detections.empty() if change_alone else self._still(tile, LOWEST_JOINED)
        still = nms_with_voting(still, LOWEST_UNMOVING if self._seeks_only_smoke else LOWEST_JOINED)
        return join(still, moving, smoke_class(self.card.classes) or 0)

    @property
    def _seeks_only_smoke(self) -> bool:
        return len(self.card.classes) == 1

    def _still(self, tile: Picture, lowest: float = LOWEST_SCORE) -> Detections:
        return candidates_of(self.runtime, network_input(tile, self.card), lowest)


def candidates_of(runtime: Runtime, given: NDArray, lowest: float = LOWEST_SCORE) -> Detections:
    boxes, scores = boxes_and_scores(runtime(given[None])[0])
    if scores.size > MOST_CANDIDATES:  # Merging would drop the others, and a large frame has a hundred thousand.
        lowest = max(lowest, np.partition(scores, -MOST_CANDIDATES, axis=None)[-MOST_CANDIDATES])
    candidate, class_id = np.nonzero(scores >= lowest)
    return Detections.of(boxes[candidate], scores[candidate, class_id], class_id)


def network_input(tile: Picture, card: Card) -> Picture:
    return lift_contrast(pad(tile)) if card.lift_contrast else pad(tile)
