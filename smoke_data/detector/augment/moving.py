"""Training batches for the motion network: real frames with their real change, and rendered things that move."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from smoke_data.core import ranks
from smoke_data.core.boxes import Detections
from smoke_data.detector.augment.animating import add_camera_faults, add_plumes, add_weather
from smoke_data.detector.augment.colour import jitter_colour, jitter_tone
from smoke_data.detector.augment.frames import Frames, TrainingFrame
from smoke_data.detector.augment.geometry import choose_crop, move_boxes, move_points, warp, warp_change
from smoke_data.detector.augment.mixing import Example
from smoke_data.detector.augment.targets import IGNORED, Targets
from smoke_data.detector.augment.transplanting import transplant
from smoke_data.detector.hyperparameters import Hyperparameters
from smoke_data.inference.history import LAGS, decode_change, encode_change
from smoke_data.inference.motion_input import motion_input
from smoke_data.rendering.clutter import cloud_over
from smoke_data.rendering.moments import Moments
from smoke_data.rendering.plumes import log_uniform

ON_PLUME = 0.15  # the share of crops on a labelled plume
ON_HARD_PLACE, ON_CHANGE = 0.25, 0.25  # of the others: on what has fooled the network, and on what really changes
TRANSPLANTS, FROM_HARD_PLACE = 1.2, 0.6  # for each 256 px of width, and the share of them that have fooled it
LEAST_VISIBLE_CHANGE = 3  # in grey levels. A box with less would teach the network to fire at nothing.
ZOOM = (0.6, 1.5)


class HardPlace(NamedTuple):
    """Where the network saw smoke in a smoke-free frame."""

    frame: int  # its place in `Frames.samples`
    x: float
    y: float


@dataclass(frozen=True)
class MovingBatches:
    """A batch depends only on the seed, the step, the rank and the hard places."""

    frames: Frames
    hyperparameters: Hyperparameters
    seed: int
    smoke_class: int
    hard_places: list[HardPlace] = field(default_factory=list)

    def __call__(self, step: int) -> tuple[NDArray, Targets]:
        """A batch of `motion_input`, and its boxes, whose class is 0."""
        rng = np.random.default_rng([self.seed, step, ranks.INDEX, 1])
        count, width, height = self.hyperparameters.batch_at(step)
        count = max(1, round(count * self.hyperparameters.motion))
        examples = [self.example(np.array([width, height]), rng) for _ in range(count)]
        return np.stack([example.picture for example in examples]), Targets.of([example.boxes for example in examples])

    def example(self, shape: NDArray, rng: np.random.Generator) -> Example:
        frame, focus = self.choose_frame(rng)
        matrix = choose_crop(frame, shape, focus, replace(self.hyperparameters, zoom=ZOOM), rng)
        picture = jitter_tone(warp(frame, matrix, shape), self.hyperparameters.colour, rng)
        boxes = move_boxes(self.plumes_of(frame), matrix, shape)
        skyline = move_points(frame.skyline, matrix)
        horizon = float(np.percentile(skyline[:, 1], 25))
        if rng.random() < 0.2:
            cloud_over(picture, horizon, boxes.xyxy, rng)

        moments = Moments.of(picture, *real_change(frame, matrix, shape, bool(len(boxes)), rng))
        ridges = skyline[((skyline > 0) & (skyline < shape)).all(axis=1)]
        add_weather(moments, horizon / 2, ridges / 2, bool(len(boxes)), rng)
        if not len(ridges) and horizon <= 0:  # all of it is land
            ridges = rng.random((4, 2)) * shape * [1, 0.8] if rng.random() < 0.3 else ridges
        taken = boxes.xyxy if len(boxes) else self.add_real_clutter(moments, rng)
        boxes = Detections.concatenate([boxes, add_plumes(moments, ridges, taken, rng)])
        add_camera_faults(moments, rng, has_noise=frame.change is not None)

        picture = jitter_colour(picture, self.hyperparameters.colour, rng)
        return Example(motion_input(picture, encode_change(moments.change)), boxes)

    def choose_frame(self, rng: np.random.Generator) -> tuple[TrainingFrame, NDArray | None]:
        """A frame, and a box in it that the crop should hold."""
        if self.frames.has_moving_plumes and rng.random() < ON_PLUME:
            frame = self.frames.draw(rng, "moving plumes")
            return frame, rng.choice(frame.boxes.xyxy)
        frame, chance = self.frames.draw(rng, "moving"), rng.random()
        if self.hard_places and chance < ON_HARD_PLACE:
            frame, point = self.hard_place(rng)
            return frame, around(*point)
        if frame.change is not None and chance < ON_HARD_PLACE + ON_CHANGE:
            return frame, around(*restless_point(frame.change.maps, rng))
        return frame, None

    def hard_place(self, rng: np.random.Generator) -> tuple[TrainingFrame, tuple[float, float]]:
        place = self.hard_places[rng.integers(len(self.hard_places))]
        return self.frames.load(place.frame), (place.x, place.y)

    def add_real_clutter(self, moments: Moments, rng: np.random.Generator) -> NDArray:
        """Restless pieces of smoke-free frames, which are too few to be met by chance. Returns their boxes."""
        clear, boxes = self.frames.clear_with_history, []
        for _ in range(rng.poisson(TRANSPLANTS * moments.picture.shape[1] / 256) if len(clear) else 0):
            if self.hard_places and rng.random() < FROM_HARD_PLACE:
                donor, point = self.hard_place(rng)
            else:
                donor, point = self.frames.load(int(rng.choice(clear))), None
            if donor.change is not None:
                point = point or restless_point(donor.change.maps, rng)
                boxes.append(transplant(moments, donor.picture, donor.change.maps, point, rng))
        return np.reshape(boxes, (-1, 4))

    def plumes_of(self, frame: TrainingFrame) -> Detections:
        """Only smoke that shows in the change counts. Other boxes are ignored: flames move too."""
        shows = [frame.change is not None and has_changed(frame.change.maps, box) for box in frame.boxes.xyxy]
        is_moving_smoke = (frame.boxes.class_id == self.smoke_class) & np.array(shows, bool)
        return replace(frame.boxes, class_id=np.where(is_moving_smoke, 0, IGNORED))


def has_changed(maps: NDArray, box: NDArray) -> bool:
    """Over the longer lags, somewhere in a box of the frame."""
    left, top, right, bottom = (box / 2).round().astype(int).clip(0)
    change = decode_change(maps[top : bottom + 1, left : right + 1, 1:])
    return bool(change.size and np.abs(cv2.blur(change, (3, 3))).mean(axis=2).max() > LEAST_VISIBLE_CHANGE)


def around(x: float, y: float) -> NDArray:
    return np.array([x - 20, y - 20, x + 20, y + 20])


def restless_point(maps: NDArray, rng: np.random.Generator) -> tuple[float, float]:
    """A point of the frame, drawn by how much has changed there."""
    step = 4
    unrest = np.minimum(np.abs(decode_change(maps[::step, ::step])).mean(axis=2), 10) ** 2 + 1e-6
    cumulative = unrest.cumsum(dtype=float)
    row, column = divmod(int(cumulative.searchsorted(rng.random() * cumulative[-1])), unrest.shape[1])
    return 2 * step * column, 2 * step * row


def real_change(
    frame: TrainingFrame, matrix: NDArray, shape: NDArray, has_smoke: bool, rng: np.random.Generator
) -> tuple[NDArray, NDArray]:
    """The crop's change in grey levels, made stronger or weaker, and how many seconds ago each earlier frame was."""
    lags = choose_lags(rng)
    if frame.change is None:
        width, height = shape // 2
        return np.zeros((height, width, len(LAGS)), np.float32), np.take(LAGS, lags)
    gain = log_uniform(rng, 0.7, 2)
    if not has_smoke and rng.random() < 0.3:  # A shadow that comes is as likely as one that goes.
        gain = -gain
    maps = warp_change(frame.change.maps, matrix, shape)[..., lags]
    return gain * decode_change(maps), frame.change.seconds_ago[lags]


def choose_lags(rng: np.random.Generator) -> NDArray:
    """Which earlier frame stands in for each lag."""
    lags, chance = np.arange(len(LAGS)), rng.random()
    if chance < 0.2:  # a camera that has just been switched on
        return np.minimum(lags, rng.integers(len(LAGS) - 1))
    if chance < 0.3:  # one that sends a frame every few minutes
        return np.maximum(lags, rng.integers(1, len(LAGS)))
    return lags
