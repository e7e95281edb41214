"""A dataset on disk: a folder of images, `manifest.jsonl` and `dataset.json`."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from filelock import FileLock

from smoke_data.datasets.sample import Sample, Split, boxes_hash
from smoke_data.errors import SmokeDataError
from smoke_data.files import StrPath, write_json, write_text

FORMAT_VERSION = 1
MANIFEST = "manifest.jsonl"
INFO = "dataset.json"


@dataclass
class Dataset:
    """`samples` maps each id to its sample. `info["generator"]` is the hash of the generator now in use."""

    root: Path
    samples: dict[str, Sample] = field(default_factory=dict)
    info: dict[str, Any] = field(default_factory=lambda: {"format": FORMAT_VERSION})

    def path(self, sample: Sample) -> Path:
        return self.root / sample.file

    def update(self, sample: Sample, **changes: Any) -> None:
        self.samples[sample.id] = replace(self.samples[sample.id], **changes)

    def real(self) -> list[Sample]:
        return [sample for sample in self.samples.values() if not sample.synthetic]

    def is_stale(self, sample: Sample) -> bool:
        """Whether a translation's original, the original's boxes or the generator changed after it was made."""
        made, original = sample.translation, self.samples.get(sample.parent or "")
        if made is None or original is None or made.boxes_hash != boxes_hash(original.boxes):
            return True
        return not made.generator.startswith("imported") and made.generator != self.info.get("generator")

    def usable(self, split: Split) -> list[Sample]:
        """The labelled real images of a split and, in train, their accepted, up-to-date translations."""
        chosen = {s.id: s for s in self.real() if s.split == split and s.boxes is not None}
        children = [s for s in self.samples.values() if split == "train" and s.parent in chosen]
        return [*chosen.values(), *(s for s in children if s.accepted and not self.is_stale(s))]

    def save(self) -> None:
        write_json(self.root / INFO, self.info)
        lines = (json.dumps(sample.to_json(), ensure_ascii=False) + "\n" for sample in self.samples.values())
        write_text(self.root / MANIFEST, "".join(lines))


def open_dataset(folder: StrPath) -> Dataset:
    """Read a dataset or a release."""
    root = Path(folder)
    if not (root / MANIFEST).is_file():
        raise SmokeDataError(f"{root} is not a dataset: it has no {MANIFEST}. Start one with `extract` or `import`.")
    info = json.loads((root / INFO).read_bytes())
    if info["format"] > FORMAT_VERSION:
        raise SmokeDataError(f"{root} has format {info['format']}, from a newer smoke-data. Upgrade to open it.")
    samples = (Sample.from_json(json.loads(line)) for line in (root / MANIFEST).read_bytes().splitlines())
    return Dataset(root, {sample.id: sample for sample in samples}, info)


@contextmanager
def edit_dataset(folder: StrPath, *, create: bool = False) -> Iterator[Dataset]:
    """Lock a dataset and yield it. It is saved if the block succeeds; long work calls `save` on the way."""
    root = Path(folder)
    if not create:
        open_dataset(root)
    root.mkdir(parents=True, exist_ok=True)
    with FileLock(root / ".lock"):
        dataset = open_dataset(root) if (root / MANIFEST).exists() else Dataset(root)
        yield dataset
        dataset.save()
