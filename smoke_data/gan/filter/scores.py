"""Measuring a translation against its original. Brightness is in grey levels, from 0 to 255."""

import math
from collections.abc import Sequence
from itertools import combinations_with_replacement

import cv2
import numpy as np

from smoke_data.datasets.sample import Box, Season
from smoke_data.gan.filter.season import season_shift
from smoke_data.gan.translate.plumes import Floats
from smoke_data.media.images import Picture

PIXELS = 320 * 240  # the scene as a whole is compared at this size
PATTERN_SIDE = 512  # a regular pattern covers the picture, so its middle is enough
CLIPPED = 250  # A pixel this bright may have lost some of its change.


def score_translation(
    original: Picture, translated: Picture, boxes: Sequence[Box], target: Season | None
) -> dict[str, float]:
    before, after = grey(original), grey(translated)
    scale = min(1, math.sqrt(PIXELS / before.size))
    size = max(1, round(before.shape[1] * scale)), max(1, round(before.shape[0] * scale))
    small_original, small_translated = (
        cv2.resize(picture, size, interpolation=cv2.INTER_AREA).astype(np.float32) for picture in (original, translated)
    )
    small_before, small_after = grey(small_original), grey(small_translated)
    scores = {
        "change": float(np.abs(small_translated - small_original).mean()),
        "structure": correlation(detail(small_before, 2), detail(small_after, 2)),
        "sharpness": sharpness(before, after),
        "pattern": pattern(before, after),
        "holes": holes(small_original, small_translated),
        "streaks": streaks(small_original, small_translated),
        "veil": veil(small_original, small_translated, target),
        "season": season_shift(small_original, small_translated, target),
        "unevenness": unevenness(small_original, small_translated),
    }
    if boxes:
        contrasts, shapes = zip(*(plume_survival(before, after, box) for box in boxes), strict=True)
        scores |= {"plume_contrast": min(contrasts), "plume_shape": min(shapes)}
    return {name: round(float(value), 4) for name, value in scores.items()}


def grey(picture: Picture | Floats) -> Floats:
    return cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32)


def smooth(values: Floats, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(values, (0, 0), sigma))


def detail(values: Floats, sigma: float) -> Floats:
    return values - smooth(values, sigma)


def slope(before: Floats, after: Floats, noise: float = 0.1) -> float:
    """How much of `before` is in `after`. Where there was only noise to keep, it is 1."""
    return float(((before * after).mean() + noise) / ((before * before).mean() + noise))


def correlation(first: Floats, second: Floats, noise: float = 0.1) -> float:
    spread = math.sqrt(((first * first).mean() + noise) * ((second * second).mean() + noise))
    return float(((first * second).mean() + noise) / spread)


def unevenness(original: Floats, translated: Floats) -> float:
    """The mean change that a gain and an offset for each colour leave. A new white balance is no new season."""
    unclipped = np.maximum(original, translated).max(axis=2) < CLIPPED
    if not unclipped.any():
        return 0.0
    before, after = (smooth(picture, 1)[unclipped] for picture in (original, translated))
    before, after = before - before.mean(axis=0), after - after.mean(axis=0)
    gains = (before * after).sum(axis=0) / ((before * before).sum(axis=0) + 1)
    return float(np.abs(after - gains * before).mean())


def plume_survival(before: Floats, after: Floats, box: Box) -> tuple[float, float]:
    """The contrast and the shape that are left of what sets the box apart from the landscape on both its sides."""
    x0, y0, x1, y1 = (max(0, round(value)) for value in box.xyxy)
    x0, y0 = min(x0, before.shape[1] - 1), min(y0, before.shape[0] - 1)
    plumes = []
    for picture in (before, after):
        crop = picture[y0 : max(y1, y0 + 1), max(0, x0 - 1) : x1 + 1]
        # Smoke is soft, and the landscape's texture behind it is not the point.
        crop = smooth(crop, max(0.7, min(crop.shape) / 24))
        plumes.append(crop - np.linspace(crop[:, 0], crop[:, -1], crop.shape[1], axis=1, dtype=np.float32))
    old, new = plumes
    return slope(old, new), correlation(old, new)


def sharpness(before: Floats, after: Floats) -> float:
    """The share of the finest detail that is left, beside the share of coarser detail. Blur lowers it, not dusk."""
    soft_before, soft_after = smooth(before, 1), smooth(after, 1)
    coarse = slope(detail(soft_before, 2), detail(soft_after, 2))
    return slope(before - soft_before, after - soft_after) / max(coarse, 0.1)


def pattern(before: Floats, after: Floats) -> float:
    """The amplitude of the strongest fine, regular pattern that the translation added, such as a checkerboard."""
    old, new = spectrum(before), spectrum(after)
    height, width = middle(before).shape
    down, across = np.abs(np.fft.fftfreq(height))[:, None], np.fft.rfftfreq(width)
    added = new - 2 * cv2.dilate(old, np.ones((3, 3), np.uint8))
    # A wave is split between two mirrored frequencies, but one with a period of 2 px is its own mirror.
    amplitudes = np.where((down % 0.5 == 0) & (across % 0.5 == 0), added, 2 * added)
    return float(amplitudes[np.hypot(down, across) > 1 / 32].max(initial=0))


def middle(picture: Floats) -> Floats:
    top, left = (max(0, (side - PATTERN_SIDE) // 2) for side in picture.shape)
    return picture[top : top + PATTERN_SIDE, left : left + PATTERN_SIDE]


def spectrum(picture: Floats) -> Floats:
    return np.abs(np.fft.rfft2(middle(picture), norm="forward"))


def holes(original: Floats, translated: Floats) -> float:
    """The share of the picture that turned to solid black."""
    before, after = original.max(axis=2), translated.max(axis=2)
    black = (after < 20) & (before > 15 + 2.5 * after)
    return float(cv2.erode(black.astype(np.uint8), np.ones((2, 2), np.uint8)).mean())


def streaks(original: Floats, translated: Floats) -> float:
    """The steepest changes of hue that the original's own edges do not explain, relative to the mean change."""
    change = translated - original
    hue, scene = smooth(change - grey(change)[..., None], 1.5), smooth(original, 1.5)
    unexplained = steepness(hue) - smooth(steepness(scene), 1.5)
    return float(np.percentile(unexplained, 99.8).clip(min=0) / (np.abs(change).mean() + 2))


def steepness(picture: Floats) -> Floats:
    return cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, np.ones((3, 3))).max(axis=2)


def veil(original: Floats, translated: Floats, target: Season | None) -> float:
    """The brightness of the strongest new patch that hides the detail behind it, as smoke does."""
    before, after = grey(original), grey(translated)
    new = smooth(after - expected_brightness(original, after), 2)
    # Snow and frost brighten a patch too, but its detail stays or grows.
    fine_before, fine_after = detail(before, 1.5), detail(after, 1.5)
    kept = (smooth(fine_before * fine_after, 3) + 0.5) / (smooth(fine_before * fine_before, 3) + 1)
    # New leaves and thawed ground are green or yellow, and smoke is nearly grey.
    _, green, blue = smooth(translated, 2).transpose(2, 0, 1)
    pale = new - (green - blue).clip(min=0)
    # Dark patches count for less, and least where melting snow leaves them too.
    dark = -new * (0.25 if target == "spring-summer" else 0.5)
    return float((np.maximum(pale, dark) * (1.1 - kept).clip(0, 1)).max())


def expected_brightness(original: Floats, after: Floats) -> Floats:
    """A season treats like colours alike, so fit `after` as a quadratic in each pixel's first colour and its place."""
    height, width = after.shape
    colours = original.reshape(-1, 3).T / 128 - 1
    rows, columns = np.meshgrid(np.linspace(-1, 1, height), np.linspace(-1, 1, width), indexing="ij")
    factors = [np.ones(after.size), *colours, rows.ravel(), columns.ravel()]
    terms = np.stack([a * b for a, b in combinations_with_replacement(factors, 2)], axis=1)
    every_seventh = slice(None, None, 7)  # enough for the fit
    weights, *_ = np.linalg.lstsq(terms[every_seventh], after.ravel()[every_seventh], rcond=1e-4)
    return (terms @ weights).reshape(after.shape).astype(np.float32)
