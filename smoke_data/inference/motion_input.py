"""What the motion network is shown."""

from functools import reduce

import cv2
import numpy as np
from numpy.typing import NDArray

from smoke_data.inference.history import LAGS, UNCHANGED, decode_change
from smoke_data.inference.tiles import STRIDE, pad

CHANNELS = 3 + len(LAGS) + 1
GAIN, GLARE = 20, 8  # bytes for a grey level of slight change, and the levels beyond which more counts for little

_levels = decode_change(np.arange(256))
FLATTENED = (UNCHANGED + GAIN * _levels / (1 + np.abs(_levels) / GLARE)).round().clip(0, 255).astype(np.uint8)


def motion_input(tile: NDArray, change: NDArray) -> NDArray:
    """(height / 2, width / 2, CHANNELS) uint8: the tile, padded and halved, each lag's change, and the greatest.

    Its contrast is not lifted, because haze tells far land from a mast or a tree beside the camera.
    """
    even = pad(tile, 2) if any(side % 2 for side in tile.shape[:2]) else tile
    half = pad(cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), STRIDE // 2)
    flattened = cv2.LUT(pad(change, STRIDE // 2, UNCHANGED), FLATTENED)
    lags = cv2.split(flattened)
    greatest = cv2.max(reduce(cv2.max, lags), 255 - reduce(cv2.min, lags))
    return cv2.merge([half, flattened, greatest])
