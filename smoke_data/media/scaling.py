"""Making a picture smaller."""

from collections.abc import Sequence

import cv2
from numpy.typing import NDArray


def averaged_to(picture: NDArray, size: Sequence[int]) -> NDArray:
    """At `size`, a width and a height. Each pixel is the mean of those that it covers."""
    width, height = size
    if picture.shape[:2] == (3 * height, 3 * width):  # as from 1080p to 640 px. The same, in under half the time.
        return cv2.resize(cv2.blur(picture, (3, 3)), size, interpolation=cv2.INTER_NEAREST_EXACT)
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
