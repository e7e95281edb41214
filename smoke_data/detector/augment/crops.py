"""Training batches. A batch depends only on the seed, the step and the rank, so a resumed run sees the same ones."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from smoke_data.core import ranks
from smoke_data.core.boxes import Detections, areas
from smoke_data.detector.augment.colour import jitter_colour, jitter_hsv, jitter_tone
from smoke_data.detector.augment.frames import Frames, TrainingFrame
from smoke_data.detector.augment.geometry import choose_crop, move_boxes, move_terrain, warp
from smoke_data.detector.augment.mixing import Example, mix_up, mosaic
from smoke_data.detector.augment.sheets import layout_at
from smoke_data.detector.augment.targets import Targets
from smoke_data.detector.hyperparameters import Hyperparameters
from smoke_data.inference.contrast import lift_contrast
from smoke_data.media.images import Picture
from smoke_data.rendering.clutter import draw_mast, paste_foreground
from smoke_data.rendering.terrain import Terrain

# The share of near views that get no plume. Unless wide land is often bare, a network takes all of it for thin smoke.
BARE_LAND = 0.5
SIDE_FOR_A_DRAW = 128  # in pixels


@dataclass(frozen=True)
class Batches:
    """A `shape` is an array of a width and a height."""

    frames: Frames
    hyperparameters: Hyperparameters
    seed: int
    smoke_class: int | None  # the class of rendered plumes

    def __call__(self, step: int) -> tuple[NDArray, Targets]:
        """(batch, height, width, 3) uint8 pictures, and their boxes."""
        rng = np.random.default_rng([self.seed, step, ranks.INDEX])
        layout = layout_at(step, self.hyperparameters, self.frames.large_plume, self.frames.card.size)
        sheets = [layout.fill(partial(self.example, rng=rng)) for _ in range(layout.sheets)]
        return np.stack([sheet.picture for sheet in sheets]), Targets.of([sheet.boxes for sheet in sheets])

    def example(self, shape: NDArray, rng: np.random.Generator) -> Example:
        if happens(self.hyperparameters.mixup, rng):
            picture, boxes = mix_up(self.crop_or_mosaic(shape, rng), self.crop_or_mosaic(shape, rng), rng)
        else:
            picture, boxes = self.crop_or_mosaic(shape, rng)
        if any(self.hyperparameters.hsv):
            picture = jitter_hsv(picture, self.hyperparameters.hsv, rng)
        if self.hyperparameters.lift_contrast:
            picture = lift_contrast(picture)
        return Example(picture, boxes)

    def crop_or_mosaic(self, shape: NDArray, rng: np.random.Generator) -> Example:
        if happens(self.hyperparameters.mosaic, rng):
            return mosaic(partial(self.crop, rng=rng), shape, rng)
        return self.crop(shape, rng)

    def crop(self, shape: NDArray, rng: np.random.Generator) -> Example:
        if self.frames.has_boxes and rng.random() < self.hyperparameters.on_plume:
            frame, focus = self.choose_plume(shape, rng)
        else:
            frame, focus = self.frames.draw(rng), None
        matrix = choose_crop(frame, shape, focus, self.hyperparameters, rng)
        picture = jitter_tone(warp(frame, matrix, shape), self.hyperparameters.colour, rng)
        boxes = move_boxes(frame.boxes, matrix, shape)
        boxes = self.add_clouds_and_plumes(picture, boxes, move_terrain(frame.terrain, matrix), rng)
        self.add_foreground(picture, boxes, rng)
        return Example(jitter_colour(picture, self.hyperparameters.colour, rng), boxes)

    def choose_plume(self, shape: NDArray, rng: np.random.Generator) -> tuple[TrainingFrame, NDArray]:
        """Only a large crop can show a large plume at its own size, so it takes the largest of several."""
        frames = [self.frames.draw(rng, "boxes") for _ in range(max(1, shape.min() // SIDE_FOR_A_DRAW))]
        plumes = np.array([rng.choice(frame.boxes.xyxy) for frame in frames])
        largest = areas(plumes).argmax()
        return frames[largest], plumes[largest]

    def add_clouds_and_plumes(
        self, picture: Picture, boxes: Detections, terrain: Terrain, rng: np.random.Generator
    ) -> Detections:
        """Draws on the picture, and returns its boxes with those of the new plumes."""
        renderer = self.frames.renderer
        if self.hyperparameters.clutter:
            renderer.paste_clouds(picture, terrain, boxes.xyxy, self.hyperparameters.clutter, rng)
        if self.smoke_class is None or happens(BARE_LAND * terrain.near_share, rng):
            return boxes
        tries = rng.poisson(self.hyperparameters.rendered * picture.shape[1] / 256)
        plumes = renderer.paste_plumes(picture, terrain, boxes.xyxy, tries, rng)
        return Detections.concatenate([boxes, Detections.of(plumes, class_id=self.smoke_class)])

    def add_foreground(self, picture: Picture, boxes: Detections, rng: np.random.Generator) -> None:
        if rng.random() < self.hyperparameters.clutter / 2:
            draw_mast(picture, rng)
        if rng.random() < self.hyperparameters.clutter:
            donor = self.frames.draw(rng)
            paste_foreground(picture, donor.picture, donor.boxes.xyxy, boxes.xyxy, rng)


def happens(share: float, rng: np.random.Generator) -> bool:
    return share > 0 and rng.random() < share
