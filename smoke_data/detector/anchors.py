"""Anchor sizes from the training boxes."""

import numpy as np
from numpy.typing import NDArray


def kmeans_anchors(sizes: NDArray, count: int, rng: np.random.Generator) -> NDArray:
    """K-means++ on (boxes, 2) widths and heights, with 1 - IoU as the distance. Returns (count, 2), smallest first."""

    def distances(centres: NDArray) -> NDArray:
        shared = np.minimum(sizes[:, None], centres).prod(-1)
        return 1 - shared / (sizes.prod(-1)[:, None] + centres.prod(-1) - shared)

    centres = sizes[rng.integers(len(sizes), size=1)]
    while len(centres) < count:
        chances = distances(centres).min(1).astype(float) ** 2 + 1e-12
        centres = np.vstack([centres, sizes[rng.choice(len(sizes), p=chances / chances.sum())]])
    for _ in range(30):
        nearest = distances(centres).argmin(1)
        for index in np.unique(nearest):
            centres[index] = sizes[nearest == index].mean(0)
    return centres[centres.prod(-1).argsort()]
