"""One list from two looks at a still: at the working size, and at half of that.

The first look often boxes only a part of a large plume, which the second sees whole. And the two seldom agree on a
box that holds no smoke.
"""

import numpy as np
from numpy.typing import NDArray

from smoke_data.core.boxes import VOTING_IOU, Detections, nms_with_voting, pairwise_iou


def agreed(first: Detections, second: Detections, least_side: float, threshold: float) -> Detections:
    """From each look's candidates. A plume scores the mean of both, unless it is too small for the second to see."""
    merged = nms_with_voting(Detections.concatenate([first, second]), threshold)
    lower = np.minimum(support(merged, first), support(merged, second))
    scores = np.where(merged.area < least_side**2, merged.score, (merged.score + lower) / 2)
    return Detections(merged.xyxy, scores, merged.class_id)


def support(merged: Detections, candidates: Detections) -> NDArray:
    """For each merged box, the best score of a candidate that agrees with it."""
    agrees = pairwise_iou(merged.xyxy, candidates.xyxy) > VOTING_IOU
    agrees &= merged.class_id[:, None] == candidates.class_id
    return (agrees * candidates.score).max(axis=1, initial=0)
