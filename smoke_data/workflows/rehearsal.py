"""`test-alarm`: trying every camera and destination before a fire does."""

import time
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

from smoke_data.alarms.cameras.camera import Camera, Destinations
from smoke_data.alarms.cameras.search import CameraSearch
from smoke_data.alarms.cameras.settings import read_settings
from smoke_data.alarms.delivery.destinations import Destination, Kind, find_routes, name_of
from smoke_data.alarms.delivery.heartbeat import BEAT
from smoke_data.alarms.delivery.messages import Message, locate, whereabouts
from smoke_data.alarms.delivery.sending import send
from smoke_data.alarms.monitor.sight import glance_at
from smoke_data.alarms.sources.folder import newest_files
from smoke_data.alarms.sources.opening import first_picture
from smoke_data.alarms.station.settings import StationSettings
from smoke_data.alarms.store.local_time import local_time
from smoke_data.alarms.store.pictures import close_up, compact_jpeg
from smoke_data.alarms.watching.remarks import mask_warnings, threshold_warnings
from smoke_data.core.errors import SmokeDataError
from smoke_data.core.files import StrPath
from smoke_data.media.images import Picture
from smoke_data.web.server import check_secret

AT_ONCE = 16
STALE_SECONDS = 3600


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str
    warnings: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        lines = [f"{'OK' if self.ok else 'FAILED'}: {self.name}: {self.detail.rstrip('.')}."]
        return "\n".join(lines + [f"  Warning: {warning}" for warning in self.warnings])


@dataclass(frozen=True)
class Rehearsal:
    cameras: list[Check]
    destinations: list[Check]

    @property
    def failed(self) -> bool:
        return not all(check.ok for check in self.cameras + self.destinations)

    def __str__(self) -> str:
        return "\n".join(map(str, self.cameras + self.destinations))


@dataclass(frozen=True)
class TriedCamera:
    camera: Camera
    check: Check
    close_up: bytes | None = None


def test_alarm(
    sources: StrPath | Sequence[StrPath],
    *,
    webhook: str | None = None,
    notify: Sequence[str] = (),
    heartbeat: str | None = None,
) -> Rehearsal:
    """Take a picture from each camera of `watch`'s sources, and send each destination one message marked as a test."""
    settings = read_settings(sources, webhook=webhook, notify=notify, heartbeat=heartbeat)
    station = StationSettings(**settings.station)
    page = station.page_address()
    if page:
        host, _ = page
        check_secret(host, station.page_secret())
    cameras = CameraSearch(follow=True).again(settings)
    mistakes: dict[str, Check] = {}
    routes = find_routes([replace(one, destinations=usable(one.destinations, mistakes)) for one in cameras])

    with ThreadPoolExecutor(AT_ONCE) as pool:
        tried = list(pool.map(try_camera, cameras))
        served: dict[Destination, list[TriedCamera]] = {}
        for one in tried:
            route = routes[one.camera.name]
            for destination in filter(None, [*route.alarms, route.heartbeat]):
                served.setdefault(destination, []).append(one)
        checks = [*pool.map(try_destination, served, served.values()), *mistakes.values()]
    if not any(camera.destinations.webhooks or camera.destinations.notify for camera in cameras):
        checks.append(Check("destinations", False, "there is none, so nobody would be told. Set notify or webhook"))
    return Rehearsal([one.check for one in tried], checks)


test_alarm.__test__ = False  # type: ignore[attr-defined]  # Otherwise pytest runs it wherever it is imported.


def usable(given: Destinations, mistakes: dict[str, Check]) -> Destinations:
    """Without the mistyped addresses, which are added to `mistakes`. The others are still to be tried."""

    def is_usable(kind: Kind, address: str) -> bool:
        try:
            name_of(kind, address)
        except SmokeDataError as error:
            mistakes[address] = Check(f"a {kind}", False, str(error))
            return False
        return True

    return Destinations(
        webhooks=tuple(address for address in given.webhooks if is_usable("webhook", address)),
        notify=tuple(address for address in given.notify if is_usable("service", address)),
        heartbeat=given.heartbeat if given.heartbeat and is_usable("heartbeat", given.heartbeat) else None,
    )


def try_camera(camera: Camera) -> TriedCamera:
    try:
        picture = first_picture(camera)
        warnings = list(warnings_about(camera, picture))
    except (SmokeDataError, OSError) as error:
        return TriedCamera(camera, Check(camera.name, False, str(error)))
    height, width = picture.shape[:2]
    captions = [f"TEST: {camera.name}", local_time(time.time(), camera.timezone)]
    jpeg = compact_jpeg(close_up(picture, (0, 0, width, height), captions))
    return TriedCamera(camera, Check(camera.name, True, f"it shows {width} by {height} pixels", warnings), jpeg)


def warnings_about(camera: Camera, picture: Picture) -> Iterator[str]:
    glance = glance_at(picture)
    if glance.is_dark:
        yield "its picture is too dark to show smoke. Unless it is night, its lens may be covered"
    elif glance.is_blank:
        yield "it shows no landscape. Its lens may be covered, or it is in fog"
    if isinstance(camera.source, Path) and camera.source.is_dir():
        written = newest_files(camera)[0].stat().st_mtime
        if time.time() - written > STALE_SECONDS:
            yield f"its newest file is from {local_time(written, camera.timezone)}. It may have stopped uploading"
    yield from mask_warnings(camera, picture)
    if camera.threshold is not None:
        yield from threshold_warnings(camera.threshold)


def try_destination(destination: Destination, served: list[TriedCamera]) -> Check:
    is_heartbeat = destination.kind == "heartbeat"
    refusal = send(destination, BEAT if is_heartbeat else message_about(served))
    if refusal:
        return Check(destination.name, False, refusal.reason)
    return Check(destination.name, True, "it took a call" if is_heartbeat else "it accepted a test alarm")


def message_about(served: list[TriedCamera]) -> Message:
    """It shows the first camera that works, with the fields of an alarm in the middle of that picture."""
    shown = next((one for one in served if one.close_up), served[0])
    camera, now = shown.camera, time.time()
    working = sum(one.check.ok for one in served)
    fields = {
        "event": "test",
        "id": f"test-{uuid.uuid4().hex[:12]}",
        "camera": camera.name,
        "source": "test-alarm",
        "time": round(now, 3),
        "seen_for": 0.0,
        "followed_for": 0.0,
        "label": "test",
        "score": 0.0,
        "xyxy": [0, 0, 0, 0],
        **locate(camera, camera.directions[0] if camera.directions else camera.direction, across=0.5),
    }
    lines = [
        f"{local_time(now, camera.timezone)}. This is only a test: no smoke was seen.",
        f"Cameras that gave a picture: {working} of {len(served)}.",
        *whereabouts(fields),
    ]
    return Message(f"TEST of the smoke alarm at {camera.name}", lines, fields, shown.close_up)
