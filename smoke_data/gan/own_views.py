"""Judging a generator that knows one season only from strangers' pictures.

KID cannot: between the user's views and the strangers' it measures the scenes, and a sound translation raises it.
"""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import torch

from smoke_data.datasets.sample import SEASONS
from smoke_data.gan.domains import Landscape
from smoke_data.gan.filter.checks import fault
from smoke_data.gan.filter.scores import score_translation
from smoke_data.gan.saved import FILES, load_generator
from smoke_data.gan.translate.picture import translate_picture
from smoke_data.media.images import read_image

MOST_VIEWS = 32
LEAST_KEPT = 0.5


def share_kept(run: Path, domains: Sequence[Sequence[Landscape]], device: torch.device) -> float | None:
    """The share of the user's own views whose translation passes `filter`. None unless a folder lent pictures."""
    for domain, file, target in zip(domains, FILES, reversed(SEASONS), strict=True):
        if any(landscape.is_lent for landscape in domain):
            generator = load_generator(run / file, device)
            own = [landscape for landscape in domain if not landscape.is_lent][:MOST_VIEWS]
            faults = []
            for seed, landscape in enumerate(own):
                picture = read_image(landscape.path)
                translated = translate_picture(generator, picture, seed=seed)
                faults.append(fault(score_translation(picture, translated, (), target)))
            return fmean(found is None for found in faults)
    return None
