"""One list from two networks: the one that sees a still picture, and the one that sees what has changed.

Where there is history, the change decides. A young plume is plain in it, and all but invisible in one frame.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from smoke_data.core.boxes import Detections, intersections, widened

UNMOVING_POWER = 4  # What does not change keeps a high score only where it looks just like smoke.
CALM = 0.3  # the score that clutter reaches in a calm view
MOST_UNREST = 0.2  # A plain plume must be heard in any weather, and among other fires.


def join(still: Detections, moving: Detections, smoke_class: int) -> Detections:
    """Both are merged already. Classes other than smoke keep their scores."""
    moving = Detections.of(moving.xyxy, moving.score - unrest(moving), smoke_class)
    power = np.where(still.class_id == smoke_class, UNMOVING_POWER, 1)
    return Detections.concatenate([moving[moving.score > 0], replace(still, score=still.score**power)])


def unrest(moving: Detections) -> NDArray:
    """For each detection, how far the second best of those elsewhere scores above calm. They come best first.

    Fires start one or two at a time, while low sun, fog and broken cloud look a little like smoke in many places.
    """
    boxes = widened(moving.xyxy)
    touching = intersections(boxes, boxes) > 0
    is_best_of_its_place = ~np.tril(touching, -1).any(axis=1)
    elsewhere = ~touching & is_best_of_its_place
    is_second = elsewhere & (elsewhere.cumsum(axis=1) == 2)
    return (is_second @ moving.score - CALM).clip(0, MOST_UNREST)
