"""Running a generator on one picture of any size.

The generator sees the whole frame at once, reduced if need be, so there are no tiles and no seams, and its memory is
bounded. What it changed is then carried to the full frame, which keeps all its own detail.
"""

import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from smoke_data.datasets.sample import Box
from smoke_data.gan.networks.detail import draw_variation
from smoke_data.gan.networks.fast import FastGenerator
from smoke_data.gan.translate.plumes import Floats, keep_plumes
from smoke_data.media.images import Picture
from smoke_data.training.device import autocast

FLAT_VARIANCE = 100  # of grey levels: what varies less is not an edge for the change to follow


def to_tensor(pictures: Sequence[Picture], device: torch.device) -> Tensor:
    """Pictures of one size to (N, 3, H, W) in [-1, 1], channels-last."""
    return torch.from_numpy(np.stack(pictures)).to(device).permute(0, 3, 1, 2) / 127.5 - 1


def translate_picture(
    generator: Any, picture: Picture, boxes: Sequence[Box] = (), strength: float = 1.0, seed: int = 0
) -> Picture:
    """Translate a picture at its own size.

    The plumes in `boxes` are kept, `strength` scales the change, and `seed` chooses among the possible translations.
    """
    height, width = picture.shape[:2]
    small_width, small_height = working_size(generator, width, height)
    reduced = resize(picture, (small_width, small_height))
    small = reduced.astype(np.float32)
    device = next(generator.parameters()).device
    with torch.inference_mode(), autocast(device):
        images = to_tensor([reduced], device)
        variation = draw_variation(images, torch.Generator().manual_seed(seed))
        translated = generator.decode(generator.encode(images), variation)[0].permute(1, 2, 0).cpu().numpy()
    change = strength * (127.5 * (translated + 1) - small)
    scale = np.array([small_width / width, small_height / height] * 2)
    change, freedom = keep_plumes(small, change, [(scale * box.xyxy).tolist() for box in boxes])
    return apply_change(picture, small, change, freedom)


def working_size(generator: nn.Module, width: int, height: int) -> tuple[int, int]:
    """The fast generator looks at a scene on the scale it learnt. The paper's takes frames up to 1080p as they are."""
    if isinstance(generator, FastGenerator):
        scale, step = math.sqrt(256 * 256 / (width * height)), 16
    else:
        scale, step = min(1, math.sqrt(1920 * 1080 / (width * height))), 4
    return max(16, step * round(width * scale / step)), max(16, step * round(height * scale / step))


def resize(picture: Picture, size: tuple[int, int]) -> Picture:
    # OpenCV averages areas several times faster when it halves.
    width, height = size
    while picture.shape[1] >= 2 * width and picture.shape[0] >= 2 * height:
        half = picture.shape[1] // 2, picture.shape[0] // 2
        picture = np.asarray(cv2.resize(picture, half, interpolation=cv2.INTER_AREA))
    return np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA))


def apply_change(picture: Picture, small: Floats, change: Floats, freedom: Floats) -> Picture:
    """Enlarge the change as a gain and an offset, so that it follows the full frame's edges (a guided filter)."""
    mean_small, mean_change, mean_product, mean_square = (
        cv2.blur(values, (3, 3)) for values in (small, change, small * change, small * small)
    )
    covariance = mean_product - mean_small * mean_change
    variance = mean_square - mean_small * mean_small
    slope = freedom * cv2.blur(covariance / (variance + FLAT_VARIANCE), (3, 3))
    size = picture.shape[1], picture.shape[0]
    offset = cv2.resize(change - slope * small, size)
    gained = cv2.resize(1 + slope, size)
    gained *= picture  # in place, as a full frame of floats is large
    return np.asarray(cv2.add(gained, offset, dtype=cv2.CV_8U))
