"""The images of each season that a generator may learn from. It never sees val or test."""

import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from smoke_data.core.errors import SmokeDataError
from smoke_data.core.files import StrPath, file_hash
from smoke_data.core.notes import summarise
from smoke_data.core.parallel import map_ahead
from smoke_data.core.progress import say
from smoke_data.datasets.manifest import Dataset, DatasetLike, edit_dataset, open_dataset
from smoke_data.datasets.sample import SEASONS, Sample, Season
from smoke_data.datasets.seasons import green_share
from smoke_data.datasets.seen import Seen, each_file, each_sample
from smoke_data.datasets.split.splitting import SplitSettings, apply_split
from smoke_data.gan.translate.picture import resize
from smoke_data.media.files import IMAGE_SUFFIXES, find_with_others
from smoke_data.media.images import Picture, read_image

FRAMES_OF_ONE_SIDED_GROUP = 3
FEWEST_TO_LEND_FROM = 12
MOST_OWN_TO_LEND = 0.1  # the dataset's images of a season, as a share of its folder's
CACHED_PICTURES = 4096  # about 1 GB; a larger set streams from the disk
SIDE = 286  # of the square whose area a loaded picture has at most


@dataclass(frozen=True)
class Landscape:
    path: Path
    sha256: str
    boxes: tuple[tuple[float, ...], ...] = ()  # `xyxy` as shares of the width and the height
    known_as: Seen = field(default_factory=Seen, compare=False)
    is_lent: bool = field(default=False, compare=False)  # by a folder of the other season


Domains = list[list[Landscape]]  # one for each of `SEASONS`


def gather_domains(root: DatasetLike, folders: Sequence[Sequence[StrPath]]) -> Domains:
    """For each season: the dataset's train images and that season's folders, in the order of their hashes."""
    extra = [read_folders(paths) for paths in folders]
    if all(extra) and not Path(root).exists():
        say(f"{root} does not exist yet, so only the folders are used.")
        return combine(Dataset(Path(root)), [], extra)
    dataset = open_dataset(root)
    is_split = any(sample.split for sample in dataset.real())
    if not is_split and (not all(extra) or seen_in(extra).among(dataset, dataset.real())):
        return split_and_combine(root, extra)
    return combine(dataset, [sample for sample in dataset.real() if sample.split == "train"], extra)


def seen_in(domains: Sequence[Sequence[Landscape]]) -> Seen:
    return Seen.union(landscape.known_as for domain in domains for landscape in domain)


def split_and_combine(root: DatasetLike, extra: Domains) -> Domains:
    with edit_dataset(root) as dataset:
        for season, landscapes in zip(SEASONS, extra, strict=True):  # The plainer fault is reported first.
            require_images(dataset, season, landscapes or [s for s in dataset.real() if s.season == season])
        outcome = apply_split(dataset, SplitSettings())
        domains = combine(dataset, [sample for sample in dataset.real() if sample.split == "train"], extra)
    say(f"The generator must not see val or test, so the default split was made first. {outcome}")
    return domains


def read_folders(paths: Sequence[StrPath]) -> list[Landscape]:
    files, passed_over = find_with_others(paths, IMAGE_SUFFIXES)
    for line in summarise("Passed over", passed_over):
        say(line)
    if paths and not files:
        raise SmokeDataError(f"{', '.join(map(str, paths))} holds no images. Give a folder of landscapes.")
    described = zip(files, map_ahead(file_hash, files), each_file(files), strict=True)
    return [Landscape(path, sha256, known_as=known_as) for path, sha256, known_as in described]


def combine(dataset: Dataset, allowed: Sequence[Sample], extra: Domains) -> Domains:
    allowed_ids = {sample.id for sample in allowed}
    barred = Seen.of(dataset, [sample for sample in dataset.real() if sample.id not in allowed_ids])
    lender = only_from_strangers(allowed, extra)
    domains, left_out = [], 0
    for season, landscapes in zip(SEASONS, extra, strict=True):
        samples = (
            thin_one_sided(allowed, season) if landscapes or lender else [s for s in allowed if s.season == season]
        )
        own = [landscape for landscape in as_landscapes(dataset, samples) if not barred.holds(landscape.known_as)]
        others = [landscape for landscape in landscapes if not barred.holds(landscape.known_as, when_in_doubt=True)]
        left_out += len(landscapes) - len(others)
        by_hash = {landscape.sha256: landscape for landscape in [*others, *own]}
        domains.append([by_hash[sha256] for sha256 in sorted(by_hash)])
    if left_out:
        say(f"Left out {left_out} images of the folders: they are in the dataset, but not in its train split.")
    for season, domain in zip(SEASONS, domains, strict=True):
        require_images(dataset, season, domain)
        domain[:] = list(itertools.compress(domain, map_ahead(is_readable, domain)))
        if not domain:
            raise SmokeDataError(f"None of the {season} images can be read. Replace them.")
    return lend(domains, lender) if lender else domains


def only_from_strangers(samples: Sequence[Sample], extra: Domains) -> Season | None:
    """The season that a folder all but alone shows, where the dataset alone shows the other."""
    for season, folder, other_folder in zip(SEASONS, extra, reversed(extra), strict=True):
        has_few_own = len(thin_one_sided(samples, season)) <= MOST_OWN_TO_LEND * len(folder)
        if len(folder) >= FEWEST_TO_LEND_FROM and not other_folder and has_few_own:
            return season
    return None


def lend(domains: Domains, lender: Season) -> Domains:
    """Move to the other season the third of the lender's pictures that look most like it.

    Both seasons then show the strangers' kind of scene. Otherwise that is the plainest difference between them, and the
    generator paints the strangers' trees and cliffs over the user's views.
    """
    index = SEASONS.index(lender)
    by_green = sorted(domains[index], key=lambda landscape: green_share(load(landscape)) or 0, reverse=index == 1)
    lent = [replace(landscape, is_lent=True) for landscape in by_green[: len(by_green) // 3]]
    say(f"Strangers' images show {lender}, so the {len(lent)} least typical count as the other season.")
    changed = {index: by_green[len(lent) :], 1 - index: domains[1 - index] + lent}
    return [sorted(changed[season], key=lambda landscape: landscape.sha256) for season in range(len(SEASONS))]


def has_lent(domains: Sequence[Sequence[Landscape]]) -> bool:
    return any(landscape.is_lent for domain in domains for landscape in domain)


def require_images(dataset: Dataset, season: str, images: Sequence[object]) -> None:
    if not images:
        raise SmokeDataError(
            f"{dataset.root} has no {season} images to train on. Give a folder of landscapes with --{season} DIR, "
            "or set the images' seasons with `seasons` or `import --season`."
        )


def thin_one_sided(samples: Sequence[Sample], season: str) -> list[Sample]:
    """A season's samples, with only a few from each group that the other season lacks.

    Given many frames of such a camera, the discriminator learns its view instead of the season, and the generator
    answers by painting over that view.
    """
    two_sided = {sample.group for sample in samples if sample.season not in (season, None)}
    by_group = defaultdict(list)
    for sample in sorted(samples, key=lambda sample: sample.sha256):
        if sample.season == season:
            by_group[sample.group].append(sample)
    return [
        sample
        for group, frames in by_group.items()
        for sample in (frames if group in two_sided else frames[:FRAMES_OF_ONE_SIDED_GROUP])
    ]


def as_landscapes(dataset: Dataset, samples: Sequence[Sample]) -> Iterator[Landscape]:
    for sample, known_as in zip(samples, each_sample(dataset, samples), strict=True):
        size = np.array([sample.width, sample.height] * 2)
        boxes = tuple(tuple(box.xyxy / size) for box in sample.boxes or ())
        yield Landscape(dataset.path(sample), sample.sha256, boxes, known_as)


def is_readable(landscape: Landscape) -> bool:
    try:
        load(landscape)
    except SmokeDataError as error:
        say(f"Left out: {error}")
        return False
    return True


@functools.lru_cache(CACHED_PICTURES)
def load(landscape: Landscape) -> Picture:
    picture = read_image(landscape.path, at_least=(SIDE, SIDE))
    height, width = picture.shape[:2]
    scale = min(1, SIDE / math.sqrt(width * height))
    return resize(picture, (math.ceil(width * scale), math.ceil(height * scale)))
