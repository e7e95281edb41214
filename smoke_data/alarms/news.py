"""What watching finds out, and whom it tells: the seam between the cameras and the station."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from smoke_data.alarms.cameras.camera import Camera
from smoke_data.core.boxes import Corners
from smoke_data.media.images import Picture


@dataclass(frozen=True)
class Alarm:
    id: str
    camera: str
    source: str
    time: float
    seen_for: float  # seconds since the plume was first plainly seen
    label: str
    score: float
    xyxy: Corners
    threshold: float
    others: int  # detections elsewhere in the frame, masked ones included
    view: int = 1
    held_back: str | None = None  # why nobody is told
    followed_for: float = 0.0  # seconds since the plume's first sighting, however faint


@dataclass(frozen=True)
class Condition:
    """A camera's `state` is starting, fine, dark, frozen, blind, stuck, behind, lost, failing or ended."""

    state: str
    detail: str = ""


class Listener(Protocol):
    """Each camera's thread calls it. Cameras go by their names."""

    def cameras(self, cameras: Sequence[Camera]) -> None:
        """All that are watched: at the start, and whenever they or their settings change."""

    def frame(self, camera: str, view: int, time: float, picture: Picture, is_main: bool) -> None:
        """A scored frame, before its alarms. Only the differences between a view's times mean anything.

        `is_main` says whether the camera shows this view most of the time.
        """

    def alarm(self, alarm: Alarm, picture: Picture) -> bool:
        """Returns False for one that it knew already."""

    def still_seen(self, camera: str, alarm_id: str) -> None:
        """The plume of an earlier alarm is in this frame too."""

    def condition(self, camera: str, state: str, detail: str) -> None:
        """The camera's state has changed, or its cause has."""

    def event(self, camera: str, kind: str, detail: str) -> None:
        """Something has happened once: unreadable, clock, new_view, warning or disk."""

    def masks(self, camera: str, view: int) -> Sequence[Corners]:
        """Those that were drawn on this view, beside the masks in the settings."""

    def forget_view(self, camera: str, view: int) -> None: ...

    def forget_views(self, camera: str) -> None:
        """It starts with no memory, so its views may get other numbers than they had."""

    def tick(self) -> None:
        """About once a second, for as long as the main loop is alive."""
