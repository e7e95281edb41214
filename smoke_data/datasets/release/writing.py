"""Writing a release's files, with the checksum of each."""

import hashlib
import posixpath
import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import ModuleType

from smoke_data.core.errors import SmokeDataError
from smoke_data.core.files import file_hash, value_hash
from smoke_data.core.parallel import map_ahead
from smoke_data.core.progress import track
from smoke_data.datasets.manifest import INFO, MANIFEST, Dataset
from smoke_data.datasets.release import card, citation_file, croissant, hugging_face
from smoke_data.datasets.release.contents import labelled
from smoke_data.datasets.release.verifying import CHECKSUMS
from smoke_data.datasets.sample import Sample
from smoke_data.media.images import encode_image, read_image

SIGNED_NUMBER = re.compile(r"\+|_-\d")
LONGEST_NAME = 100


class Checksummed:
    """A new folder, and the hash of every file that was put into it."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.sums: dict[str, str] = {}
        self._folders: set[str] = set()

    def put(self, file: str, content: bytes, sha256: str | None = None) -> None:
        folder = posixpath.dirname(file)
        if folder not in self._folders:
            (self.root / folder).mkdir(parents=True, exist_ok=True)
            self._folders.add(folder)
        (self.root / file).write_bytes(content)
        self.sums[file] = sha256 or hashlib.sha256(content).hexdigest()


def write_release(plan: Dataset, data: Dataset, root: Path, writer: ModuleType) -> None:
    """`writer` is the module of a label format, and `data` holds the images."""
    folder, release = Checksummed(root), Dataset(root, info=plan.info)
    for sample, content in track(map_ahead(partial(_image, data, writer), plan), "Releasing", len(plan)):
        folder.put(sample.file, content, sample.sha256)
        release.samples[sample.id] = sample
    release.save()
    folder.sums |= {file: file_hash(root / file) for file in (MANIFEST, INFO)}

    # A format names its files by id, and must not hear of unlabelled frames.
    named = map(_under_file_stem, labelled(release))
    for file, text in writer.write(Dataset(root, {sample.id: sample for sample in named}, plan.info)):
        folder.put(file, text.encode())
    for description in card, citation_file, croissant, hugging_face:
        for file, text in description.write(release):
            folder.put(file, text.encode())
    folder.put(CHECKSUMS, "".join(f"{sha256}  {file}\n" for file, sha256 in sorted(folder.sums.items())).encode())


def file_stem(sample: Sample) -> str:
    """The id, unless that lost the source's sign: in FIgLib `_+00060` is after the fire began, and `_-00060` before."""
    source, _ = posixpath.splitext(posixpath.basename(sample.source))
    if not SIGNED_NUMBER.search(source):
        return sample.id
    plain = re.sub(r"[^a-z0-9_+]+", "-", source.lower())[-LONGEST_NAME:].strip("-")
    mark = sample.id.removeprefix(sample.parent) if sample.parent else ""  # says that the image is synthetic
    return sample.id if sample.id.startswith(plain) else f"{plain}{mark}-{value_hash(sample.id)[:12]}"


def _under_file_stem(sample: Sample) -> Sample:
    stem = file_stem(sample)
    return sample if stem == sample.id else replace(sample, id=stem)


def _image(data: Dataset, writer: ModuleType, sample: Sample) -> tuple[Sample, bytes]:
    path = data.path(sample)
    content = path.read_bytes() if path.is_file() else b""
    if hashlib.sha256(content).hexdigest() != sample.sha256:
        raise SmokeDataError(f"{path} is missing or was changed. Restore it, or take it out with `remove {sample.id}`.")
    if sample.boxes is None:
        file = f"{card.HISTORY}/{file_stem(sample)}{path.suffix}"
    else:
        file = writer.image_file(_under_file_stem(sample))
    if not file.endswith(path.suffix):
        content = encode_image(read_image(path))
        original = sample.converted_from or sample.sha256
        sample = replace(sample, sha256=hashlib.sha256(content).hexdigest(), converted_from=original)
    return replace(sample, file=file), content
