"""`export`: a run as files that need no torch."""

import json
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from smoke_data.core.boxes import iou
from smoke_data.core.errors import SmokeDataError, choose
from smoke_data.core.files import StrPath, file_hash, write_json
from smoke_data.core.guard import is_vacant, whole_folder
from smoke_data.core.stored import has_keys
from smoke_data.datasets.manifest import DatasetLike, open_dataset
from smoke_data.datasets.seen import SEEN_FILES
from smoke_data.detector.converting import write_onnx, write_openvino
from smoke_data.detector.network.models import Network
from smoke_data.detector.network.motion import MotionNetwork
from smoke_data.detector.quantising import quantise
from smoke_data.detector.saved import FRAMES, FRAMES_KEPT, WEIGHTS, load_network
from smoke_data.inference.card import CARD, read_card
from smoke_data.inference.detector import Detector, Runtime, boxes_and_scores
from smoke_data.inference.history import LAGS, Earlier, Past, history_grey
from smoke_data.inference.runtimes import MOTION, RUNTIMES, STILL, OnnxRuntime, library
from smoke_data.inference.tiles import STRIDE, shrink
from smoke_data.media.files import IMAGE_SUFFIXES, find_files
from smoke_data.media.images import read_image
from smoke_data.rendering.renderer import Renderer
from smoke_data.reports.model_card import MODEL_CARD
from smoke_data.workflows.loading import load_detector

RECORD = "export.json"
PLUMES = 6  # tried on each frame
COMPARED = 20  # of each frame's best candidates
LARGEST_SCORE_GAP, LEAST_BOX_IOU = 0.1, 0.75


class Call(NamedTuple):
    """A network's input and output, for one picture."""

    given: NDArray
    output: NDArray


class Calls(NamedTuple):
    still: list[Call]
    motion: list[Call]


@dataclass(frozen=True)
class Exported:
    out: Path
    format: str
    int8: bool
    weights: str  # the hash of the run's
    frames: int
    score_gap: float
    box_iou: float

    def __fspath__(self) -> str:
        """The result stands for its folder, wherever a model is asked for."""
        return str(self.out)

    def __str__(self) -> str:
        kind = f"{self.format} in int8" if self.int8 else self.format
        return (
            f"{self.out} holds the model for {kind}. On {self.frames} frames, its best "
            f"scores differ from the run's by {self.score_gap:.3f}, and its boxes agree at IoU {self.box_iou:.3f}."
        )


def export(
    run: StrPath, out: StrPath, *, format: str = "onnx", int8: bool = False, dataset: DatasetLike | None = None
) -> Exported:
    """The frames that calibrate and check it are those kept in the run, or else the train images of `dataset`."""
    run, out, runtime = Path(run), Path(out), choose(RUNTIMES, format, "format")
    for name in "onnx", "onnxscript", "onnxruntime" if format == "onnx" else "openvino":
        library(name, format)
    card = read_card(run)
    if not (run / WEIGHTS).exists():
        raise SmokeDataError(f"{run} has no {WEIGHTS}. Give the -o folder of `train-detector`.")
    weights = file_hash(run / WEIGHTS)
    if has_keys(out / RECORD, "weights", "format", "int8", "box_iou"):
        earlier = Exported(**json.loads((out / RECORD).read_bytes()) | {"out": out})
        if (earlier.weights, earlier.format, earlier.int8) == (weights, format, int8):
            return earlier
    if not is_vacant(out):
        raise SmokeDataError(f"{out} is not empty. Give -o a new folder.")

    network, frames = load_network(run, card), training_frames(run, dataset)
    seen = run_on_frames(load_detector(run, device="cpu"), frames)
    with whole_folder(out, last=RECORD) as scratch:
        write_network(network, scratch / f"{STILL}{runtime.SUFFIX}", seen.still if int8 else [])
        if network.motion:
            write_network(network.motion, scratch / f"{MOTION}{runtime.SUFFIX}", seen.motion if int8 else [])
        for name in CARD, MODEL_CARD, *SEEN_FILES:
            if (run / name).exists():
                shutil.copyfile(run / name, scratch / name)
        exported = load_detector(scratch)
        gap, overlap = compare(exported.runtime, seen.still)
        if exported.motion and seen.motion:
            motion_gap, motion_overlap = compare(exported.motion, seen.motion)
            gap, overlap = max(gap, motion_gap), min(overlap, motion_overlap)
        if not (gap <= LARGEST_SCORE_GAP and overlap >= LEAST_BOX_IOU):
            raise SmokeDataError(
                f"The export differs too much from {run}: scores by {gap:.2f}, and boxes agree at IoU {overlap:.2f}. "
                + ("Export without --int8." if int8 else "Try the other --format.")
            )
        result = Exported(out, format, int8, weights, len(frames), round(gap, 4), round(overlap, 4))
        write_json(scratch / RECORD, {key: value for key, value in asdict(result).items() if key != "out"})
    return result


def write_network(network: Network | MotionNetwork, path: Path, calibration: list[Call]) -> None:
    """In the format that the suffix names, and in int8 where there are calls to calibrate with."""
    onnx = path.with_suffix(OnnxRuntime.SUFFIX)
    write_onnx(network, onnx)
    if calibration:
        quantise(onnx, [call.given for call in calibration])
    if path != onnx:
        write_openvino(onnx, path)
        onnx.unlink()


def training_frames(run: Path, dataset: DatasetLike | None) -> list[Path]:
    if dataset is not None:
        data = open_dataset(dataset)
        if not (train := sorted(data.usable("train"), key=lambda sample: sample.sha256)):
            raise SmokeDataError(f"{data.root} has no labelled train images. Run `split`.")
        return [data.path(sample) for sample in train[:FRAMES_KEPT]]
    if (run / FRAMES).is_dir() and (frames := find_files([run / FRAMES], IMAGE_SUFFIXES)):
        return frames
    raise SmokeDataError(f"{run} keeps no training frames. Give its dataset with -d.")


def run_on_frames(detector: Detector, frames: list[Path]) -> Calls:
    """Each gets rendered plumes, and has itself without them for a past. int8 would clip smoke that it had not met.

    No frame is square, as that would hide swapped axes.
    """
    renderer, rng = Renderer.of([], None), np.random.default_rng(0)
    calls = Calls([], [])
    still = recording(detector.runtime, calls.still)
    motion = recording(detector.motion, calls.motion) if detector.motion else None
    recorder = Detector(still, detector.card, motion=motion)
    for path in frames:
        picture = shrink(read_image(path), detector.card.size)
        if abs(picture.shape[0] - picture.shape[1]) < STRIDE:
            picture = picture[: len(picture) * 3 // 4]
        smoky = picture.copy()
        renderer.paste_plumes(smoky, renderer.terrain(picture, group=""), np.zeros((0, 4)), PLUMES, rng)
        now, before = (history_grey(one, detector.card.size) for one in (smoky, picture))
        recorder.find(smoky, past=Past(now, [Earlier(LAGS[0], before)]))
    return calls


def recording(runtime: Runtime, calls: list[Call]) -> Runtime:
    def run(batch: NDArray) -> NDArray:
        output = runtime(batch)
        calls.append(Call(batch[0], output[0]))
        return output

    return run


def compare(runtime: Runtime, seen: list[Call]) -> tuple[float, float]:
    """The mean gap in score, and the mean IoU, over the candidates that the run scores highest."""
    gaps, ious = [], []
    for picture, expected in seen:
        expected_boxes, expected_scores = boxes_and_scores(expected)
        boxes, scores = boxes_and_scores(runtime(picture[None])[0])
        best = np.argsort(-expected_scores.max(axis=1))[:COMPARED]
        gaps.append(np.abs(scores[best] - expected_scores[best]).max(axis=1))
        ious.append(iou(boxes[best], expected_boxes[best]))
    return float(np.mean(gaps)), float(np.mean(ious))
