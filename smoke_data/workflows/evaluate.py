"""`evaluate`: score a run on images that it has not seen."""

import json
import time
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from smoke_data.datasets.images import read_image
from smoke_data.datasets.manifest import Dataset, open_dataset
from smoke_data.datasets.sample import Sample, Split
from smoke_data.errors import SmokeDataError
from smoke_data.files import StrPath, write_text
from smoke_data.inference.evaluation import Evaluation, intervals, per_camera, per_size
from smoke_data.inference.exposure import Exposure, hashes, read_exposure
from smoke_data.inference.metrics import Outcomes
from smoke_data.parallel import map_ahead
from smoke_data.progress import track
from smoke_data.reports.evaluation import write_report
from smoke_data.workflows.loading import load_detector


def evaluate(
    run: StrPath, dataset: StrPath | Dataset, *, split: Split = "test", out: StrPath | None = None, device: str = "auto"
) -> Evaluation:
    """Write `scores.json` and `report.html` to `out`, by default `evaluation-SPLIT` in the run's folder."""
    data = dataset if isinstance(dataset, Dataset) else open_dataset(dataset)
    samples = [sample for sample in data.usable(split) if not sample.synthetic]
    if not samples:
        raise SmokeDataError(f"{data.root} has no labelled images in its {split} split. Label some, and run `split`.")
    detector, exposure = load_detector(run, device=device), read_exposure(Path(run))
    refuse_known_images(samples, exposure, split, Path(run))
    card = detector.card
    labels = {box.label for sample in samples for box in sample.boxes or ()}
    if labels and labels.isdisjoint(card.classes):
        raise SmokeDataError(f"{run} finds {card.classes}, but {data.root} has {sorted(labels)}. Rename on import.")

    detector.rows(read_image(data.path(samples[0])))  # the first call prepares kernels, and would distort the rate
    started = time.perf_counter()
    pictures = track(map_ahead(read_image, map(data.path, samples)), "Detecting", len(samples))
    found = [detector.rows(picture) for picture in pictures]
    fps = len(samples) / (time.perf_counter() - started)

    outcomes = Outcomes(samples, found, card.classes)
    seen, caveat = describe_cameras(samples, exposure, data)
    folder = Path(out) if out else Path(run) / f"evaluation-{split}"
    result = Evaluation(
        **vars(outcomes.scores(card.threshold, outcomes.everything)),
        split=split,
        threshold=card.threshold,
        threshold_from=card.threshold_from,
        voc_ap50=outcomes.voc_ap50(),
        fps=fps,
        cameras_seen=seen,
        caveat=caveat,
        intervals=intervals(outcomes, card.threshold),
        per_camera=per_camera(outcomes, card.threshold),
        per_size=per_size(outcomes, card.threshold),
        ap50_per_class={name: float(ap[0]) for name, ap in outcomes.ap_by_class(outcomes.everything).items()},
        report=folder / "report.html",
    )
    write_report(result, outcomes, data)
    write_text(folder / "scores.json", json.dumps(asdict(result), indent=2, default=str) + "\n")
    return result


def refuse_known_images(samples: Sequence[Sample], exposure: Exposure, split: Split, run: Path) -> None:
    barred = {"train": set(), "val": exposure.trained, "test": exposure.trained | exposure.validated}[split]
    if known := [sample for sample in samples if hashes(sample) & barred]:
        use = "trained on" if hashes(known[0]) & exposure.trained else "chose its weights on"
        raise SmokeDataError(
            f"{run}, or a run it started from, {use} {len(known)} of the {len(samples)} {split} images, such as "
            f"{known[0].source}, so a score would mean nothing. Evaluate on other images, or train again on this split."
        )


def describe_cameras(samples: Sequence[Sample], exposure: Exposure, dataset: Dataset) -> tuple[bool | None, str]:
    """Whether the cameras were seen in training, None if that cannot be told, and a sentence that says so."""
    groups, how = {sample.group for sample in samples}, dataset.info.get("split", {})
    flatters = "Expect lower scores on a new camera."
    if how.get("by") == "image":
        return True, f"LEAKING SPLIT: it is by image, so near-identical frames are in train. {flatters}"
    if shared := groups & exposure.groups:
        return True, f"SEEN CAMERAS: {len(shared)} of these {len(groups)} were also in training. {flatters}"
    if how.get("seen_cameras"):
        return True, f"SEEN CAMERAS: the split has the same views in train. {flatters}"
    if exposure.groups - {sample.group for sample in dataset.real()}:
        return None, "NOT CHECKED: the run trained on cameras from outside this dataset, which may include these."
    return False, f"Unseen cameras: {len(groups)}, with no frame in training."
