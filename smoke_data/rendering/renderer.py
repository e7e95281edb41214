"""Plumes and their look-alikes, sized and placed as one dataset's own boxes are."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from smoke_data.datasets.sample import Sample
from smoke_data.media.images import Picture
from smoke_data.rendering.clutter import cloud_over, paste_cloud
from smoke_data.rendering.far import paste_far_plume
from smoke_data.rendering.near import paste_near_plume
from smoke_data.rendering.pasting import IN_A_STILL
from smoke_data.rendering.skyline import find_skyline
from smoke_data.rendering.terrain import Terrain, find_terrain

# Sizes are a box's mean side, as a share of the frame's long side. A few fires do not show all that the next may be.
SMALLEST_AT_MOST, LARGEST_AT_LEAST = 1 / 20, 5 / 16
EARLIEST = 1 / 64  # Far plumes start this small, whatever the boxes are.
USUAL_UNLABELLED = 1 / 10
FAR_BAND = 0.15  # Far plumes all rise within this share of the height from each other.
LOWER_EDGE = 0.95  # A plume that reaches this far down is near, even if all the others do too.


@dataclass(frozen=True)
class Renderer:
    """It draws in place. `taken` is the (boxes, 4) of what the picture holds already, which is not covered.

    renderer = Renderer.of(train, "smoke")
    terrain = renderer.terrain(picture, sample.group)
    renderer.paste_clouds(picture, terrain, taken, 0.4, rng)
    boxes = renderer.paste_plumes(picture, terrain, taken, 3, rng)
    """

    smallest: float
    usual: float
    largest: float
    near_share: float
    plume_heights: dict[str, float]  # where each group's plumes leave the ground, as a share from the top

    @classmethod
    def of(cls, samples: Sequence[Sample], label: str | None) -> "Renderer":
        """For plumes like the boxes of `samples` that have that label."""
        shares, bases = [], defaultdict(list)
        for sample in samples:
            for box in sample.boxes or ():
                if box.label == label:
                    _, _, _, bottom = box.xyxy
                    shares.append(box.area**0.5 / max(sample.width, sample.height))
                    bases[sample.group].append(bottom / sample.height)
        if not shares:
            return cls(EARLIEST, USUAL_UNLABELLED, LARGEST_AT_LEAST, near_share=0, plume_heights={})
        small, usual, large = np.percentile(shares, [5, 50, 98])
        all_bases = np.concatenate(list(bases.values()))
        scattered = np.mean((np.abs(all_bases - np.median(all_bases)) > FAR_BAND) | (all_bases > LOWER_EDGE))
        return cls(
            smallest=min(small / 2, SMALLEST_AT_MOST),
            usual=usual,
            largest=max(large, LARGEST_AT_LEAST),
            near_share=min(1, 2 * float(scattered)),  # About half of the near ones fall into the band by chance.
            plume_heights={group: float(np.median(heights)) for group, heights in bases.items()},
        )

    def terrain(self, frame: Picture, group: str) -> Terrain:
        return find_terrain(frame, find_skyline(frame, self.plume_heights.get(group)), self.near_share)

    def paste_plumes(
        self, picture: Picture, terrain: Terrain, taken: NDArray, tries: int, rng: np.random.Generator
    ) -> NDArray:
        """Returns the (plumes, 4) boxes of those that fitted and can be seen: about half of the tries."""
        in_pixels = np.multiply([self.smallest, self.usual, self.largest], terrain.long_side)
        smallest, usual, largest = np.maximum(in_pixels, IN_A_STILL.size * np.array([1, 1, 2]))
        ridges, land = in_sight(terrain.skyline, picture), in_sight(terrain.land, picture)
        near = rng.binomial(tries, terrain.near_share)
        boxes = taken
        low, mode, high = np.log([smallest, usual, largest])
        sizes = np.exp(rng.triangular(low, mode, high, size=near if len(land) else 0))
        for size in sorted(sizes.clip(max=max(picture.shape[:2])), reverse=True):  # Later, a large one finds no room.
            box = paste_near_plume(picture, rng.choice(land), size, boxes, rng)
            if box is not None:
                boxes = np.vstack([boxes, box])
        earliest = min(smallest, max(IN_A_STILL.size, EARLIEST * terrain.long_side))
        for _ in range(tries - near if len(ridges) else 0):
            box = paste_far_plume(picture, rng.choice(ridges), earliest, largest, boxes, rng)
            if box is not None:
                boxes = np.vstack([boxes, box])
        return boxes[len(taken) :]

    def paste_clouds(
        self, picture: Picture, terrain: Terrain, taken: NDArray, chance: float, rng: np.random.Generator
    ) -> None:
        """With that chance a sheet of cloud, and on average as many single ones.

        They keep to the sky. Over the land a cloud is just like smoke, and would teach that large plumes are none.
        """
        if rng.random() < terrain.near_share:
            if rng.random() < chance and len(terrain.land):
                cloud_over(picture, np.percentile(terrain.land[:, 1], 3), taken, rng)
            return
        if rng.random() < chance:
            cloud_over(picture, np.percentile(terrain.skyline[:, 1], 25), taken, rng)
        ridges = in_sight(terrain.skyline, picture)
        for _ in range(rng.poisson(chance) if len(ridges) else 0):
            paste_cloud(picture, rng.choice(ridges), taken, rng)


def in_sight(points: NDArray, picture: Picture) -> NDArray:
    return points[((points > 0) & (points < picture.shape[1::-1])).all(axis=1)]
