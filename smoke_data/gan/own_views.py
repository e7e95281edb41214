"""Judging a generator that knows one season only from strangers' pictures.

KID cannot: between the user's views and the strangers' it measures the scenes, and a sound translation raises it.
"""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
import torch

from smoke_data.datasets.sample import SEASONS, Box
from smoke_data.gan.domains import Landscape, has_lent
from smoke_data.gan.filter.checks import fault
from smoke_data.gan.filter.scores import score_translation
from smoke_data.gan.saved import FILES, load_generator
from smoke_data.gan.translate.picture import translate_picture
from smoke_data.media.images import read_image

MOST_VIEWS = 32
LEAST_KEPT = 0.5


def share_kept(run: Path, domains: Sequence[Sequence[Landscape]], device: torch.device) -> float:
    """The share of the user's own views whose translation passes `filter`. They are in the domain that was lent to."""
    source = next(index for index, domain in enumerate(domains) if has_lent([domain]))
    generator, target = load_generator(run / FILES[source], device), SEASONS[1 - source]
    own = [landscape for landscape in domains[source] if not landscape.is_lent][:MOST_VIEWS]
    passes = []
    for seed, landscape in enumerate(own):
        picture = read_image(landscape.path)
        boxes = [Box("smoke", tuple(np.multiply(shares, picture.shape[1::-1] * 2))) for shares in landscape.boxes]
        translated = translate_picture(generator, picture, boxes, seed=seed)
        passes.append(fault(score_translation(picture, translated, boxes, target)) is None)
    return fmean(passes)
