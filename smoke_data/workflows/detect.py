"""`detect`: images, folders and videos to `detections.jsonl`."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from smoke_data.datasets.images import IMAGE_SUFFIXES, Picture, find_files, read_image, write_image
from smoke_data.datasets.video import VIDEO_SUFFIXES, read_frames
from smoke_data.errors import SmokeDataError
from smoke_data.files import StrPath, replacing
from smoke_data.inference.detector import Detection
from smoke_data.parallel import map_ahead
from smoke_data.progress import progress_bar
from smoke_data.reports.drawing import FOUND, draw_boxes
from smoke_data.workflows.loading import load_detector


@dataclass(frozen=True)
class Detected:
    detections: Path
    frames: int
    frames_with_detections: int
    threshold: float
    unreadable: list[str]

    @property
    def failed(self) -> bool:
        return bool(self.unreadable)

    def __str__(self) -> str:
        summary = (
            f"{self.frames_with_detections} of {self.frames} frames have a detection at {self.threshold:.2f} or more"
        )
        return "\n".join([f"{summary}: {self.detections}", *(f"Skipped: {cause}" for cause in self.unreadable)])


def detect(
    model: StrPath,
    inputs: Sequence[StrPath],
    out: StrPath,
    *,
    threshold: float | None = None,
    every: float | None = None,
    draw: bool = False,
    closer_look: bool = True,
    device: str = "auto",
) -> Detected:
    """Write a line for each image and video frame. One unreadable file does not stop the rest."""
    drawn, target = Path(out, "drawn"), Path(out, "detections.jsonl")
    names = name_files(find_files(inputs, IMAGE_SUFFIXES | VIDEO_SUFFIXES), skipping=drawn)
    detector = load_detector(model, device=device, closer_look=closer_look)
    threshold = detector.card.threshold if threshold is None else threshold
    frames = fired = 0
    unreadable: list[str] = []
    with replacing(target) as scratch, scratch.open("w", encoding="utf-8") as lines:
        for name, time, picture in read_all(names, every, unreadable):
            found = detector.detect(picture, threshold)
            lines.write(json.dumps({"source": name, "time": time, "detections": [vars(d) for d in found]}) + "\n")
            frames, fired = frames + 1, fired + bool(found)
            if draw:
                write_drawing(drawn, name, time, picture, found)
        if not frames:
            raise SmokeDataError(unreadable[0])
    return Detected(target, frames, fired, threshold, unreadable)


def name_files(files: Sequence[Path], skipping: Path) -> dict[Path, str]:
    """Each file's name or, where two share one, its path below the folder that holds them all."""
    skipping = Path(os.path.abspath(skipping))  # noqa: PTH100 (`resolve` would rename links)
    paths = dict.fromkeys(Path(os.path.abspath(file)) for file in files)  # noqa: PTH100
    kept = [path for path in paths if not path.is_relative_to(skipping)]
    if not kept:
        raise SmokeDataError("The inputs hold no images or videos. Check the paths.")
    if len({path.name for path in kept}) == len(kept):
        return {path: path.name for path in kept}
    root = os.path.commonpath(kept)
    return {path: path.relative_to(root).as_posix() for path in kept}


def read_all(
    names: dict[Path, str], every: float | None, unreadable: list[str]
) -> Iterator[tuple[str, float | None, Picture]]:
    def read_still(path: Path) -> Picture | SmokeDataError | None:
        try:
            return None if path.suffix.lower() in VIDEO_SUFFIXES else read_image(path)
        except SmokeDataError as error:
            return error

    with progress_bar("Detecting") as update:
        for done, ((path, name), still) in enumerate(zip(names.items(), map_ahead(read_still, names), strict=True)):
            update(done / len(names), name)
            if isinstance(still, SmokeDataError):
                unreadable.append(str(still))
            elif still is not None:
                yield name, None, still
            else:
                try:
                    for frame in read_frames(path, every):
                        update(done / len(names), f"{name} at {frame.time:.0f} s")
                        yield name, frame.time, frame.picture
                except SmokeDataError as error:
                    unreadable.append(str(error))


def write_drawing(folder: Path, name: str, time: float | None, picture: Picture, found: Sequence[Detection]) -> None:
    if time is not None:
        name = f"{name}/{time:09.3f}.jpg"
    elif Path(name).suffix.lower() not in IMAGE_SUFFIXES:
        name += ".jpg"
    if found or time is None:
        write_image(folder / name, draw_boxes(picture, [(d.xyxy, f"{d.label} {d.score:.2f}", FOUND) for d in found]))
    else:
        (folder / name).unlink(missing_ok=True)  # an earlier run's, of a detection that this one does not make
