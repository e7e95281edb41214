"""Pairing detections with true boxes, by COCO's rule and by PASCAL VOC's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from smoke_data.datasets.sample import Sample
from smoke_data.inference.boxes import pairwise_iou

LOOSE_IOU = 0.1  # an alarm that points at the plume, though its box may be poor
COCO_IOUS = tuple(np.linspace(0.5, 0.95, 10))


@dataclass(frozen=True)
class Table:
    """Boxes over many images, in image order."""

    image: NDArray
    label: NDArray
    xyxy: NDArray
    score: NDArray
    difficult: NDArray

    @classmethod
    def of(cls, per_image: Sequence[NDArray]) -> "Table":
        """From each image's rows of xyxy, score and class. A true box that is difficult has score 0."""
        rows = np.vstack([np.zeros((0, 6)), *per_image])
        image = np.repeat(np.arange(len(per_image)), [len(rows) for rows in per_image])
        return cls(image, rows[:, 5].astype(int), rows[:, :4], rows[:, 4], rows[:, 4] == 0)

    def rows_of(self, image: int) -> slice:
        return slice(*self.image.searchsorted([image, image + 1]))


def truth_table(samples: Sequence[Sample], classes: Sequence[str]) -> Table:
    rows = ([[*b.xyxy, not b.difficult, classes.index(b.label)] for b in sample.boxes or ()] for sample in samples)
    return Table.of([np.array(boxes, float).reshape(-1, 6) for boxes in rows])


def overlaps_by_image(truth: Table, found: Table) -> list[tuple[slice, slice, NDArray]]:
    """For each image with true boxes: its detections' rows, its true rows, and their IoUs, zero across classes."""
    pairs = ((found.rows_of(image), truth.rows_of(image)) for image in np.unique(truth.image))
    return [
        (f, t, pairwise_iou(found.xyxy[f], truth.xyxy[t]) * (found.label[f, None] == truth.label[t])) for f, t in pairs
    ]


def match_coco(truth: Table, found: Table, ious: Sequence[float] = COCO_IOUS) -> NDArray:
    """(ious, detections): the true box that each detection takes, or -1. The best score takes the best free box."""
    taken_by = np.full((len(ious), len(found.image)), -1)
    limits = np.array(ious)[:, None]
    for detections, boxes, overlap in overlaps_by_image(truth, found):
        free = np.ones((len(ious), overlap.shape[1]), bool)
        for row in np.flatnonzero(overlap.max(1) >= ious[0]):
            offers = overlap[row] * (free & (overlap[row] >= limits))
            levels = np.flatnonzero(offers.any(1))
            best = offers.shape[1] - 1 - offers[levels, ::-1].argmax(1)  # the last of equals, as in pycocotools
            free[levels, best] = False
            taken_by[levels, detections.start + row] = boxes.start + best
    return taken_by


def match_voc(truth: Table, found: Table) -> tuple[NDArray, NDArray]:
    """Which detections are hits, and which count at all. Each may take only the box that it overlaps most."""
    hit, counted = np.zeros(len(found.image), bool), np.ones(len(found.image), bool)
    for detections, boxes, overlap in overlaps_by_image(truth, found):
        rows = np.flatnonzero(overlap.max(1) >= 0.5)
        nearest = boxes.start + overlap[rows].argmax(1)
        hit[detections.start + rows[np.unique(nearest, return_index=True)[1]]] = True
        counted[detections.start + rows] = ~truth.difficult[nearest]
    return hit, counted
