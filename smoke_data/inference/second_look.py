"""One list from two looks at a still: at the working size, and at half of that.

The first look often boxes only a part of a large plume, which the second sees whole. And the two seldom agree on a
box that holds no smoke.
"""

import numpy as np
from numpy.typing import NDArray

from smoke_data.core.boxes import VOTING_IOU, Detections, nms_with_voting, pairwise_iou, sizes

DOUBT = 1 / 3  # the lower look's share of a score. A plain plume must be heard even if one look misses it.


def agreed(first: Detections, second: Detections, least_side: float, threshold: float) -> Detections:
    """From each look's candidates. The second has no say on a box that is narrower than `least_side`."""

    def is_wide(boxes: Detections) -> NDArray:
        return sizes(boxes.xyxy).min(axis=1) >= least_side

    merged = nms_with_voting(Detections.concatenate([first, second[is_wide(second)]]), threshold)
    lower = np.minimum.reduce([merged.score, support(merged, first), support(merged, second)])
    return Detections(merged.xyxy, merged.score - DOUBT * is_wide(merged) * (merged.score - lower), merged.class_id)


def support(merged: Detections, candidates: Detections) -> NDArray:
    """For each merged box, the best score of a candidate that agrees with it."""
    agrees = pairwise_iou(merged.xyxy, np.asfortranarray(candidates.xyxy)) > VOTING_IOU
    agrees &= merged.class_id[:, None] == candidates.class_id
    return (agrees * candidates.score).max(axis=1, initial=0)
