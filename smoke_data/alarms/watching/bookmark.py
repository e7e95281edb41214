"""Where a camera had got to, so that a restart reads no file twice and raises no plume again."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from smoke_data.alarms.cameras.camera import Camera
from smoke_data.alarms.monitor.clock import FrameClock
from smoke_data.alarms.monitor.judging import ViewMemory
from smoke_data.alarms.monitor.monitor import CameraMemory
from smoke_data.alarms.monitor.views import BLANK
from smoke_data.alarms.sources.video import stamp_of
from smoke_data.alarms.watching.remarks import threshold_of
from smoke_data.core.errors import SmokeDataError
from smoke_data.core.files import value_hash, write_bytes
from smoke_data.core.stored import read_versioned
from smoke_data.datasets.sample import make_id
from smoke_data.inference.card import Card

FORMAT_VERSION = 2
FORMAT_1_CARD = ("model", "classes", "size", "lift_contrast", "threshold", "threshold_from")


@dataclass
class Bookmark:
    settings: str  # a fingerprint of the model and of all that decides an alarm
    source: dict[str, Any]
    monitor: CameraMemory
    arrival_gaps: list[float] = field(default_factory=list)
    frames_folder: bytes | None = None  # as the system spells it, which may be no text
    format: int = FORMAT_VERSION


def fingerprint(camera: Camera, card: Card) -> str:
    model = asdict(card)
    if not card.second_look:  # Bookmarks from before it had that field must still match.
        del model["second_look"]
    return value_hash([model, camera.threshold, camera.rule, camera.masks, camera.every, camera.night_alarms])


def bookmark_path(folder: Path, camera: Camera) -> Path:
    return folder / f"{camera.key}.json"


def save_bookmark(folder: Path, camera: Camera, bookmark: Bookmark) -> None:
    write_bytes(bookmark_path(folder, camera), msgspec.json.encode(bookmark))


def read_bookmark(folder: Path, camera: Camera, card: Card) -> Bookmark | None:
    path = bookmark_path(folder, camera)
    return _read(path) if path.exists() else _take_over_format_1(folder, camera, card)


def take_over_from_moved(folder: Path, camera: Camera, is_its_own: Callable[[dict[str, Any]], bool]) -> Bookmark | None:
    """The bookmark of a folder of frames that is gone, if its files are now this camera's.

    Renaming a camera's folder must not send its old alarms again.
    """
    for path in sorted(folder.glob("*.json")):
        with suppress(SmokeDataError, OSError, msgspec.ValidationError):  # Its own camera reports the damage.
            bookmark = _read(path)
            is_orphan = bookmark.frames_folder and not Path(os.fsdecode(bookmark.frames_folder)).exists()
            if is_orphan and is_its_own(bookmark.source):
                bookmark.frames_folder = os.fsencode(camera.source)
                with suppress(OSError):  # On a full disk, it is found here again next time.
                    save_bookmark(folder, camera, bookmark)
                    path.unlink()
                return bookmark
    return None


def _read(path: Path) -> Bookmark:
    fields = read_versioned(path, dict, FORMAT_VERSION, "The camera starts afresh.")
    return msgspec.convert(fields, Bookmark, str_keys=True)


def _take_over_format_1(folder: Path, camera: Camera, card: Card) -> Bookmark | None:
    """Format 1 went by the camera's name, and knew one view. Its file is replaced, so that no other camera gets it."""
    stamp = stamp_of(camera.source) if isinstance(camera.source, Path) and camera.source.is_file() else None
    places = [value_hash([camera.source, within, stamp]) for within in (camera.within, ("jpg",))]
    own_name = f"{make_id(camera.name, value_hash(camera.name))}.json"
    for path in sorted(folder.glob("*-*.json"), key=lambda path: path.name != own_name):
        try:
            saved = json.loads(path.read_bytes())
        except (OSError, ValueError):
            continue
        if saved["place"] in places or (camera.is_live and saved["place"] == "live" and path.name == own_name):
            clock = FrameClock(seconds=saved["clock"], claimed=saved["time"])
            view = ViewMemory(clock, judges={"current": {"trackers": saved["trackers"]}})
            is_alike = saved["settings"] == _format_1_fingerprint(camera, card)
            bookmark = Bookmark(
                settings=fingerprint(camera, card) if is_alike else "",
                source={"stamp": stamp, "until": saved["done"]},
                monitor=CameraMemory(views={BLANK: view}),  # The first view that is seen carries on from this one.
            )
            save_bookmark(folder, camera, bookmark)
            path.unlink()
            return bookmark
    return None


def _format_1_fingerprint(camera: Camera, card: Card) -> str:
    fields = {name: getattr(card, name) for name in FORMAT_1_CARD}
    threshold = threshold_of(camera, card)
    rule = f"Rule(seconds={camera.rule.seconds}, sightings={camera.rule.sightings or 3})"
    return value_hash([fields, threshold, rule, [mask.xyxy for mask in camera.masks], camera.every])
