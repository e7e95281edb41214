"""Other cameras, light and air, made from one picture."""

import cv2
import numpy as np

from smoke_data.datasets.images import Picture

LUMA = np.array([0.299, 0.587, 0.114])
MONOCHROME_SHARE = 0.15


def jitter_colour(picture: Picture, strength: float, rng: np.random.Generator) -> Picture:
    """Saturation, white balance, exposure, haze and gamma. At strength 0 nothing changes."""

    def factor(spread: float, count: int = 1) -> np.ndarray:
        return np.exp(strength * spread * rng.uniform(-1, 1, count))

    saturation = 0 if rng.random() < MONOCHROME_SHARE * strength else factor(0.6)
    mixing = (
        saturation * np.eye(3) + (1 - saturation) * LUMA + rng.normal(0, 0.03 * strength, (3, 3)) * (saturation != 0)
    )
    balance = factor(0.08, 3)[:, None] if saturation else 1
    contrast = factor(0.3)
    levels = (np.arange(256) / 255) ** factor(0.4) * factor(0.25)
    levels = (levels - 0.55) * contrast + 0.55
    return cv2.LUT(cv2.transform(picture, mixing * balance), (255 * levels).clip(0, 255).round().astype(np.uint8))
