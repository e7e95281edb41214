"""Running the detector on one view's frames, with their history, and following what it finds."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from smoke_data.inference.detector import Detector
from smoke_data.inference.history import FrameMemory, history_grey
from smoke_data.inference.result import Detection
from smoke_data.inference.tracking import WEAKEST_SIGHTING, Rule, Tracker
from smoke_data.media.alignment import Reference
from smoke_data.media.images import Picture

GLIMPSE_SIDE = 320  # at which one frame is compared with the last, to follow a camera that turns
STILL_SHIFT = 0.01  # of the width, from one frame to the next


@dataclass(frozen=True)
class Plume:
    """Something that looks like smoke, as it is in this frame."""

    number: int  # the same for as long as it is followed
    detection: Detection
    strength: float  # its mean score over the rule's frames, or 0 until it has been seen for that long
    seen_for: float  # seconds since it was first plainly seen
    followed_for: float  # and since it was first seen at all
    camera_is_fixed: bool


class Spotter:
    def __init__(self) -> None:
        self.tracker = Tracker()
        self._memory = FrameMemory()
        self._last_glimpse: NDArray | None = None

    def spot(self, detector: Detector, rule: Rule, picture: Picture, clock: float, plain_score: float) -> list[Plume]:
        """Strongest first. A plume's age counts from when it reached `plain_score`."""
        past = detector.past_of(picture, clock, self._memory)
        found, has_history = detector.search(picture, WEAKEST_SIGHTING, past)
        is_fixed = self._follow_camera(picture, has_history)
        plumes = []
        for track, strength in self.tracker.update(found, clock, rule, has_history):
            track.note_age(plain_score)
            left, top, right, bottom = track.box
            label = detector.card.classes[track.class_id]
            detection = Detection(label, track.sightings[-1].score, (left, top, right, bottom))
            seen_for, followed_for = clock - track.plain_since, clock - track.first_seen
            plumes.append(Plume(track.number, detection, strength, seen_for, followed_for, is_fixed))
        return sorted(plumes, key=lambda plume: -plume.strength)

    def _follow_camera(self, picture: Picture, has_history: bool) -> bool:
        """Move the tracks with the scene. Returns whether the camera stands still, as far as that matters."""
        last, glimpse = self._last_glimpse, history_grey(picture, GLIMPSE_SIDE)
        self._last_glimpse = glimpse
        if has_history or not self.tracker.tracks or last is None or last.shape != glimpse.shape:
            return True
        shift = Reference(last).shift_of(glimpse)
        if shift is None:
            return False
        self.tracker.move(shift * picture.shape[1] / glimpse.shape[1])
        return bool(np.abs(shift).max() <= STILL_SHIFT * glimpse.shape[1])
