"""The command: bringing a dataset's rendered images up to date."""

import time
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from smoke_data.core.errors import SmokeDataError
from smoke_data.core.files import clear_scratch
from smoke_data.core.parallel import map_ahead
from smoke_data.core.progress import track
from smoke_data.datasets.manifest import Dataset, DatasetLike, edit_dataset
from smoke_data.datasets.sample import Box, Rendering, Sample, boxes_hash, class_names
from smoke_data.datasets.synthetic import RENDERED_MARK, store_synthetic
from smoke_data.inference.card import smoke_label
from smoke_data.media.images import read_image
from smoke_data.workflows.render.painting import Painter
from smoke_data.workflows.render.planning import Copy, check_options, plan_copies

SECONDS_BETWEEN_SAVES = 30


@dataclass
class RenderResult:
    """`plumes` counts those on the images that were `rendered` now. `set_aside` is by the id of the original."""

    rendered: int = 0
    plumes: int = 0
    up_to_date: int = 0
    removed: int = 0
    barred: int = 0  # not made, because `remove` took them out
    set_aside: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        summary = (
            f"Rendered {self.rendered} images with {self.plumes} plumes; {self.up_to_date} were up to date, "
            f"{self.removed} others removed. To see them: smoke-data review --state rendered"
        )
        notes = [f"Set aside: {reason}" for reason in self.set_aside.values()]
        if self.barred:
            undo = f"remove --undo '*{RENDERED_MARK}*'"
            notes.append(f"Left out {self.barred} that `remove` took out. To have them: {undo}")
        return "\n".join([*notes, summary])


def render(dataset: DatasetLike, *, count: int | None = None, seed: int = 0) -> RenderResult:
    """Give the dataset `count` copies of train images, with rendered plumes and look-alikes.

    It makes those that are missing, damaged or stale, and removes those of another seed or beyond the count.
    """
    check_options(count, seed)
    result = RenderResult()
    with edit_dataset(dataset) as data:
        wanted = []
        if count != 0:
            originals, label = choose_originals(data), plume_label(data)
            data.info.classes = list(dict.fromkeys([*data.classes, label]))
            planned = plan_copies(originals, count, seed)
            wanted = [copy for copy in planned if copy.id not in data.info.removed]
            missing = [copy for copy in wanted if not is_current(data, copy, label)]
            result.up_to_date, result.barred = len(wanted) - len(missing), len(planned) - len(wanted)
            make_copies(data, missing, Painter.like(originals, label), label, result)
        result.removed = remove_others(data, {copy.id for copy in wanted})
    return result


def choose_originals(data: Dataset) -> list[Sample]:
    """An unlabelled image may show smoke, which would have no box in the copy."""
    originals = [sample for sample in data.usable("train") if not sample.synthetic]
    if originals:
        return originals
    if all(sample.boxes is None for sample in data.real()):
        raise SmokeDataError(
            f"{data.root} has no labelled image. Label some with `review`, or import clear ones with --negatives."
        )
    raise SmokeDataError(f"{data.root} has no labelled image in train, where rendered ones go. Run `split` first.")


def plume_label(data: Dataset) -> str:
    classes = class_names(data.real()) or data.classes or ["smoke"]
    label = smoke_label(classes)
    if label is None:
        raise SmokeDataError(
            f"It is not clear which class of {data.root} is smoke: it has {', '.join(classes)}. "
            "Import it again with --rename, so that one class alone has smoke in its name."
        )
    return label


def is_current(data: Dataset, copy: Copy, label: str) -> bool:
    sample = data.samples.get(copy.id)
    if sample is None or sample.rendering is None or data.is_stale(sample):
        return False
    return sample.rendering.label == label and data.is_intact(sample)


def make_copies(data: Dataset, copies: list[Copy], painter: Painter, label: str, result: RenderResult) -> None:
    outcomes = track(map_ahead(partial(make_copy, data, painter, label), copies), "Rendering", len(copies))
    last_save = time.monotonic()
    for copy, outcome in zip(copies, outcomes, strict=True):
        if isinstance(outcome, SmokeDataError):
            result.set_aside[copy.original.id] = str(outcome)
            continue
        data.samples[outcome.id] = outcome
        result.rendered += 1
        result.plumes += len(outcome.boxes or ()) - len(copy.original.boxes or ())
        if time.monotonic() - last_save > SECONDS_BETWEEN_SAVES:
            data.save()
            last_save = time.monotonic()
    if result.set_aside and not result.rendered and not result.up_to_date:
        raise SmokeDataError(next(iter(result.set_aside.values())))


def make_copy(data: Dataset, painter: Painter, label: str, copy: Copy) -> Sample | SmokeDataError:
    """The new sample, or why its original cannot be used."""
    original = copy.original
    try:
        picture, plumes = painter.paint(original, read_image(data.path(original)), np.random.default_rng(copy.entropy))
    except SmokeDataError as error:
        return error
    boxes = (*(original.boxes or ()), *(Box(label, tuple(plume)) for plume in plumes.tolist()))
    sample = store_synthetic(data, original, copy.id, picture)
    verdict = earlier_verdict(data, sample)
    made = Rendering(boxes_hash(original.boxes), label, len(plumes), reviewed=verdict)
    return replace(sample, boxes=boxes, accepted=verdict is not False, rendering=made)


def earlier_verdict(data: Dataset, sample: Sample) -> bool | None:
    """What a person decided in `review` holds for as long as the picture is the same."""
    earlier = data.samples.get(sample.id)
    return earlier.rendering.reviewed if earlier and earlier.rendering and earlier.sha256 == sample.sha256 else None


def remove_others(data: Dataset, wanted: set[str]) -> int:
    """Drop the rendered images that are not wanted or were not renewed, then the files that no sample uses."""
    others = [sample for sample in data.rendered() if sample.id not in wanted or data.is_stale(sample)]
    for sample in others:
        del data.samples[sample.id]
    data.save()  # first, so that no manifest ever lists a deleted file
    folder = data.root / "synthetic"
    for path in set(folder.glob(f"*{RENDERED_MARK}*-*-{'[0-9a-f]' * 8}.jpg")) - set(map(data.path, data)):
        path.unlink()
    clear_scratch(folder)
    return len(others)
