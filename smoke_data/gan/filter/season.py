"""Judging which way a translation moved the season, by a fixed rule that no generator is trained against.

Towards spring-summer the land turns green and loses its snow. A change of exposure or contrast counts for nothing.
"""

import numpy as np

from smoke_data.datasets.sample import Season
from smoke_data.gan.translate.plumes import Floats

SNOW_WEIGHT = 0.25  # a grey level of whiteness, beside one of green
SKY = 1 / 3  # of the height


def season_shift(original: Floats, translated: Floats, target: Season | None) -> float:
    """How far the land moved towards the target, in grey levels. With no target, either way counts."""
    greener = summer_look(translated) - summer_look(exposed_like(original, translated))
    if target is None:
        return abs(greener)
    return greener if target == "spring-summer" else -greener


def summer_look(picture: Floats) -> float:
    red, green, blue = picture[int(SKY * len(picture)) :].transpose(2, 0, 1)
    greenness = green - (red + blue) / 2
    whiteness = np.minimum(np.minimum(red, green), blue)
    return float(greenness.mean() - SNOW_WEIGHT * whiteness.mean())


def exposed_like(picture: Floats, other: Floats) -> Floats:
    """The picture under the one tone curve, for all pixels and colours, that gives it the other's histogram."""
    shares = np.linspace(0, 1, 256)
    return np.interp(picture, np.quantile(picture, shares), np.quantile(other, shares)).astype(np.float32)
