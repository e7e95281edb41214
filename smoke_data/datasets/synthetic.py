"""Synthetic samples: how they enter a dataset and follow its split, and importing another tool's translations."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from PIL import Image

from smoke_data.core.errors import SmokeDataError
from smoke_data.core.files import StrPath, as_paths, file_hash, write_bytes
from smoke_data.core.progress import track
from smoke_data.datasets.manifest import Dataset, DatasetLike, edit_dataset
from smoke_data.datasets.sample import SEASONS, Sample, Season, Split, Translation, boxes_hash
from smoke_data.media.files import IMAGE_SUFFIXES, find_with_others
from smoke_data.media.images import Picture, encode_image, read_image

IMPORTED = "imported"
RENDERED_MARK = "-rendered-"  # in an id, before the seed and the number


def other_seasons(sample: Sample) -> list[Season]:
    """The seasons that an image is translated into: both, where its own is unknown."""
    return [season for season in SEASONS if season != sample.season]


def store_translation(
    dataset: Dataset, original: Sample, id: str, picture: Picture, season: Season | None, made: Translation
) -> Sample:
    return replace(store_synthetic(dataset, original, id, picture), season=season, translation=made)


def synthetic_split(original: Sample) -> Split | None:
    """A synthetic image trains when its original does, and is never in val or test."""
    return "train" if original.split == "train" else None


def synthetic_file(id: str, sha256: str) -> str:
    """The name holds the hash, so no file in the manifest is overwritten."""
    return f"synthetic/{id}-{sha256[:8]}.jpg"


def store_synthetic(dataset: Dataset, original: Sample, id: str, picture: Picture) -> Sample:
    """Write the picture and return its sample, which has the original's boxes."""
    content = encode_image(picture)
    sha256 = hashlib.sha256(content).hexdigest()
    file = synthetic_file(id, sha256)
    write_bytes(dataset.root / file, content)
    return Sample(
        id=id,
        file=file,
        sha256=sha256,
        source=original.source,
        width=original.width,
        height=original.height,
        group=original.group,
        event=original.event,
        time=original.time,
        season=original.season,
        boxes=original.boxes,
        parent=original.id,
        split=synthetic_split(original),
        licence=original.licence,
        credit=original.credit,
    )


def follow_original(sample: Sample, original: Sample) -> Sample:
    """Give an imported translation its original's present boxes. Its scores and verdict were about the old ones."""
    made = Translation(IMPORTED, boxes_hash(original.boxes))
    return replace(sample, boxes=original.boxes, accepted=None, translation=made)


def place_synthetic(before: Dataset, data: Dataset) -> None:
    """Follow the real images, which have been placed anew since `before`."""
    trained = {sample.id for sample in before.real() if sample.split == "train" and sample.boxes}
    boxes_left_train = any(sample.id in trained and sample.split != "train" for sample in data)
    left_source_train = any(s.boxes and s.source_split == "train" and s.split != "train" for s in data.real())
    for sample in data:
        # One that has no split yet came with a release, and took after the boxes of that release's train.
        if sample.rendering and (boxes_left_train if sample.split else left_source_train):
            data.update(sample, rendering=replace(sample.rendering, outdated=True))
        if original := data.samples.get(sample.parent or ""):
            data.update(sample, split=synthetic_split(original), group=original.group)


@dataclass
class SyntheticImport:
    added: int = 0
    resized: int = 0
    already_there: int = 0
    set_aside: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        summary = (
            f"Added {self.added} translations ({self.resized} resized to their original); "
            f"{self.already_there} were there already, {len(self.set_aside)} set aside. Next: smoke-data filter"
        )
        return "\n".join([*(f"Set aside {path}: {reason}" for path, reason in self.set_aside.items()), summary])


def import_synthetic(paths: StrPath | Iterable[StrPath], dataset: DatasetLike) -> SyntheticImport:
    """Add another tool's translations. Each is named as its original, with any extension and an optional `_fake`."""
    paths = as_paths(paths)
    files, passed_over = find_with_others(paths, IMAGE_SUFFIXES)
    result = SyntheticImport(set_aside={note.file: note.reason for note in passed_over})
    with edit_dataset(dataset, inputs=paths) as data:
        named: dict[str, list[Sample]] = defaultdict(list)
        for sample in data.real():
            for name in {Path(sample.source).stem, Path(sample.file).stem, sample.id}:
                named[name].append(sample)
        for path in track(files, "Importing", len(files)):
            originals = named[path.stem] or named[re.sub(r"_fake(_[AB])?$", "", path.stem)]
            if len(originals) != 1:
                result.set_aside[str(path)] = f"{len(originals) or 'no'} real images in the dataset have its name"
                continue
            try:
                import_one(path, originals[0], data, result)
            except SmokeDataError as error:
                result.set_aside[str(path)] = str(error)
        if not result.added + result.already_there:
            cause = next((f"{path}: {why}" for path, why in result.set_aside.items()), "there are no images")
            raise SmokeDataError(
                f"Nothing in {', '.join(map(str, paths))} could be imported ({cause}). "
                "Import the originals first, and name each translation as its original, such as a_fake.png for a.jpg."
            )
    return result


def import_one(path: Path, original: Sample, dataset: Dataset, result: SyntheticImport) -> None:
    id = f"{original.id}-imported-{file_hash(path)[:8]}"
    if id in dataset.samples:
        result.already_there += 1
        return
    if id in dataset.info.removed:
        raise SmokeDataError(f"it was removed. To let it back, run `remove --undo {id}`")
    picture = read_image(path)
    if picture.shape[:2] != (original.height, original.width):
        picture = np.asarray(Image.fromarray(picture).resize((original.width, original.height)))
        result.resized += 1
    season = other_seasons(original)[0] if original.season else None
    made = Translation(IMPORTED, boxes_hash(original.boxes))
    dataset.samples[id] = store_translation(dataset, original, id, picture, season, made)
    result.added += 1
