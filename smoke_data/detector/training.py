"""`train-detector`: from a dataset to a run."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import torch

from smoke_data.core import ranks
from smoke_data.core.errors import SmokeDataError, choose
from smoke_data.core.files import StrPath, file_hash, value_hash
from smoke_data.core.stored import has_keys
from smoke_data.datasets.history import History, moment_of
from smoke_data.datasets.manifest import Dataset, DatasetLike, open_dataset
from smoke_data.datasets.sample import Sample, boxes_hash, class_names
from smoke_data.datasets.seen import Exposure, read_exposure
from smoke_data.detector.augment.frames import Frames, working_size
from smoke_data.detector.calibration import Calibrator
from smoke_data.detector.hyperparameters import PRESETS, TOUCH_UP, Hyperparameters
from smoke_data.detector.learner import Learner
from smoke_data.detector.loop import learn
from smoke_data.detector.network.anchors import fit_anchors
from smoke_data.detector.network.backbones import PRETRAINED, MobileBackbone
from smoke_data.detector.network.heads import AnchorHead
from smoke_data.detector.network.models import DEFAULT_MODEL, Network, build_network, may_see_time
from smoke_data.detector.samples import choose_samples, left_out_note, split_if_never_split, without_split
from smoke_data.detector.saved import FRAMES, WEIGHTS, stored_model
from smoke_data.detector.transfer import inherit, small_smoke_part
from smoke_data.detector.val_images import ValImages
from smoke_data.detector.validation import Selector
from smoke_data.inference.card import CARD, Card, read_card, smoke_class
from smoke_data.inference.history import SampleHistory
from smoke_data.reports.model_card import MODEL_CARD, TRAINING_DATA, record_training_data, write_model_card
from smoke_data.training.budget import Budget, Clock, choose_budget
from smoke_data.training.device import pick_device
from smoke_data.training.migration import CHANGED_DEFAULTS, FIRST_MOBILE
from smoke_data.training.pretrained import backbone_file
from smoke_data.training.runs import SETTINGS, is_run, read_settings, start_run

FILES = (CARD, WEIGHTS, FRAMES, MODEL_CARD, TRAINING_DATA)


@dataclass(frozen=True)
class DetectorRun:
    folder: Path
    real_images: int
    synthetic_images: int
    steps: int
    seconds: float
    stopped_early: bool
    kept_step: int
    threshold: float
    threshold_from: str
    threshold_for: str = ""
    sees_time: bool = False
    rendered_val: bool = False
    val_ap50: float | None = None
    val_ap50_95: float | None = None
    left_out: dict[str, int] = field(default_factory=dict)  # labelled images without a split, by reason

    def __fspath__(self) -> str:
        """The result stands for its folder, wherever a run is asked for."""
        return str(self.folder)

    def __str__(self) -> str:
        val = "no val or test score" if self.val_ap50 is None else f"val AP50 {self.val_ap50:.3f}"
        if self.rendered_val:
            val += " on rendered plumes, as val has no real smoke"
        purpose = f", for {self.threshold_for}" if self.threshold_for else f" ({self.threshold_from})"
        early = ", stopping early" if self.stopped_early else ""
        left_out = f"\n{left_out_note(self.left_out)}" if self.left_out else ""
        return (
            f"Trained on {self.real_images} real and {self.synthetic_images} synthetic images for {self.steps} steps "
            f"in {self.seconds:.0f} s{early}.\n"
            f"Kept step {self.kept_step} in {self.folder}: {val}.\n"
            f"Threshold {self.threshold:.2f}{purpose}.{left_out}"
        )


def train_detector(
    dataset: DatasetLike,
    out: StrPath,
    *,
    model: str | None = None,
    preset: str | Hyperparameters = "default",
    budget: Budget | None = None,
    steps: int | None = None,
    epochs: int | None = None,
    minutes: float | None = None,
    size: int | None = None,
    init: StrPath | None = None,
    freeze: int | None = None,
    thaw: float | None = None,
    small_smoke: int | None = None,
    translations: float | None = None,
    from_scratch: bool = False,
    backbone_weights: StrPath | None = None,
    final: bool = False,
    false_alarms_per_day: float = 2.0,
    seed: int = 0,
    device: str = "auto",
    resume: bool = False,
) -> DetectorRun:
    """Train on the train split, choosing weights and threshold on val. `final` trains on all labelled images.

    `model` is by default that of `init`. A budget, `freeze`, `thaw`, `small_smoke` and `translations`, which
    is how often one is drawn against 1 for a real image, replace the preset's own.
    """
    if init and (from_scratch or backbone_weights):
        raise SmokeDataError("Give only one of --init, --from-scratch and --backbone-weights.")
    if not 0 < false_alarms_per_day <= 1000:
        raise SmokeDataError("Give the false alarms a camera-day as a number above 0, and of 1,000 at most.")
    if not final and not isinstance(dataset, Dataset):
        ranks.by_leader(lambda: split_if_never_split(Path(dataset)))
    started = time.monotonic()
    where, data = pick_device(device), open_dataset(dataset)
    ancestor, exposure = (read_ancestor(Path(init)), read_exposure(Path(init))) if init else (None, Exposure())
    model = choose_model(model, ancestor, Path(out))

    hyperparameters = choose(PRESETS, preset, "preset") if isinstance(preset, str) else preset
    if preset == "default" and ancestor and not final and not data.usable("val"):
        hyperparameters = replace(TOUCH_UP, motion=float(ancestor.sees_time), lift_contrast=ancestor.lift_contrast)
    wants_time = has_history(data, final) or (ancestor is not None and ancestor.sees_time)
    if not (wants_time and may_see_time(model) and can_render(data)):
        hyperparameters = replace(hyperparameters, motion=0)
    hyperparameters = as_begun(hyperparameters, Path(out))
    budget = choose_budget(hyperparameters.budget, budget, steps, epochs, minutes)
    given: dict[str, Any] = {"budget": budget, "freeze": freeze, "thaw": thaw, "small_smoke": small_smoke}
    given["synthetic"] = translations
    hyperparameters = replace(hyperparameters, **{name: value for name, value in given.items() if value is not None})
    clock = Clock(budget, started)

    sees_time, needs_smoke = hyperparameters.motion > 0, not (hyperparameters.rendered and can_render(data))
    train, val, exposure = choose_samples(
        data,
        exposure,
        final,
        needs_smoke=needs_smoke,
        with_history=sees_time,
        with_translations=hyperparameters.synthetic > 0,
    )
    card = Card(
        model,
        choose_classes(data, train, ancestor),
        size or hyperparameters.size or (ancestor.size if ancestor else working_size(train)),
        hyperparameters.lift_contrast,
        sees_time=sees_time,
        rendered_val=bool(val) and not any(sample.boxes for sample in val),
        second_look=may_see_time(model) and not sees_time and (ancestor is None or ancestor.second_look),
    )
    if hyperparameters.small_smoke:
        train = small_smoke_part(train, hyperparameters.small_smoke)

    torch.manual_seed(seed)
    network = build_network(model, len(card.classes), sees_time)
    if isinstance(network.head, AnchorHead):
        fit_anchors(network.head, train, card.size, seed)
    if init and ancestor:
        card = inherit(network, card, Path(init), ancestor, hyperparameters)
        start, pretrained = file_hash(Path(init) / WEIGHTS), read_settings(Path(init))["pretrained"]
    else:
        weights = load_backbone(network, model, backbone_weights, from_scratch)
        start, pretrained = (file_hash(weights), True) if weights else ("scratch", False)
    if hyperparameters.freeze and start == "scratch":
        raise SmokeDataError("--freeze would keep random weights. Give a run to start from with --init.")

    settings = {
        "model": model,
        "size": card.size,
        "hyperparameters": asdict(hyperparameters),
        "start": start,
        "pretrained": pretrained,
        "seed": seed,
        "false_alarms_per_day": false_alarms_per_day,
        "data": value_hash([[(s.sha256, s.group, boxes_hash(s.boxes)) for s in part] for part in (train, val)]),
    }
    calibrator = Calibrator(data, train, val, false_alarms_per_day)
    if sees_time:
        settings["history"] = history_hash(data, train + val)
    with start_run(out, settings, exposure.trained, resume=resume, files=FILES) as run:
        if run.result is None:
            if ranks.LEADS:
                exposure.save(run.folder)
                record_training_data(run.folder, data, train, val)
            selector = Selector(ValImages.of(data, val, card), card, hyperparameters, run.folder)
            learner = Learner(network, hyperparameters, where, pretrained)
            learn(learner, Frames(data, train, card, hyperparameters), selector, calibrator, clock, run, seed)
            run.finish(summarise(train, clock, selector, ranks.by_leader(lambda: read_card(run.folder))))
            if ranks.LEADS:
                write_model_card(run.folder)
        return DetectorRun(run.folder, **run.result or {}, left_out={} if final else without_split(data))


def read_ancestor(folder: Path) -> Card:
    card = read_card(folder)
    return replace(card, model=stored_model(folder, card))


def choose_model(given: str | None, ancestor: Card | None, out: Path) -> str:
    model = given or (ancestor.model if ancestor else DEFAULT_MODEL)
    was_begun_with_first = is_run(out) and read_settings(out).get("model") == FIRST_MOBILE
    return FIRST_MOBILE if model == DEFAULT_MODEL and was_begun_with_first else model


def has_history(data: Dataset, final: bool) -> bool:
    """Whether a train frame has earlier ones. Stills show a motion network no real change, and it halves the steps."""
    history = SampleHistory(data, closest_side=lambda long_side: long_side)
    return any(history.has_past(sample) for sample in data.real() if final or sample.split == "train")


def can_render(data: Dataset) -> bool:
    """Whether it is clear which class a rendered plume would have."""
    classes = class_names(data.real())
    return not classes or smoke_class(classes) is not None


def as_begun(hyperparameters: Hyperparameters, folder: Path) -> Hyperparameters:
    """A run that began single-frame goes on so, and one of format 1 keeps the defaults of its day."""
    if not is_run(folder):
        return hyperparameters
    begun = read_settings(folder)["hyperparameters"]
    if has_keys(folder / SETTINGS, "recipe"):
        hyperparameters = replace(hyperparameters, **{name: begun[name] for name in CHANGED_DEFAULTS})
    return replace(hyperparameters, motion=0) if begun.get("motion") == 0 else hyperparameters


def history_hash(data: Dataset, samples: Sequence[Sample]) -> str:
    history = History(data)
    frames = [*samples, *sorted(history.frames_before(samples), key=lambda frame: frame.sha256)]
    return value_hash([(frame.sha256, moment_of(frame)) for frame in frames])


def choose_classes(data: Dataset, train: Sequence[Sample], ancestor: Card | None) -> list[str]:
    """Those that train has, in the dataset's order. An ancestor that knows them all keeps its own, and its head."""
    present = set(class_names(train))
    if ancestor and present <= set(ancestor.classes):
        return ancestor.classes
    known = data.classes or ["smoke"]
    smoke = smoke_class(known)
    return [name for index, name in enumerate(known) if name in present or (not present and index == smoke)]


def load_backbone(network: Network, model: str, given: StrPath | None, from_scratch: bool) -> Path | None:
    """Load ImageNet weights where the model has some, and return their file."""
    if not isinstance(network.backbone, MobileBackbone):
        if given:
            raise SmokeDataError(f"{model} has no pretrained backbone. Leave out --backbone-weights.")
        return None
    weights = backbone_file(PRETRAINED, given, from_scratch)
    if weights:
        network.backbone.load_pretrained(weights)
    return weights


def summarise(train: Sequence[Sample], clock: Clock, selector: Selector, card: Card) -> dict[str, Any]:
    synthetic = sum(sample.synthetic for sample in train)
    return {
        "real_images": len(train) - synthetic,
        "synthetic_images": synthetic,
        "steps": clock.step,
        "seconds": round(clock.seconds, 1),
        "stopped_early": selector.exhausted and clock.progress < 1,
        **selector.state.kept,
        "threshold": card.threshold,
        "threshold_from": card.threshold_from,
        "threshold_for": card.threshold_for,
        "sees_time": card.sees_time,
        "rendered_val": card.rendered_val,
    }
