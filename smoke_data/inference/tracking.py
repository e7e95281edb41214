"""Following plumes from frame to frame, and weighing how steadily each is seen."""

from dataclasses import dataclass, field
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from smoke_data.core.boxes import Detections, in_one_place, pairwise_iou
from smoke_data.core.errors import SmokeDataError
from smoke_data.inference.usual_scores import UsualScores

WEAKEST_SIGHTING = 0.1
MOST_SIGHTINGS = 30  # in a frame
FORGET_SECONDS, FORGET_FRAMES = 600, 3  # A plume is gone when it has not been seen for both.


@dataclass(frozen=True)
class Rule:
    """How long a plume must be seen. The seconds decide at 30 frames a second, and the sightings at one a minute."""

    seconds: float = 5.0
    sightings: int | None = None  # None is 2 for frames with history, which show more, and 3 for others

    def __post_init__(self) -> None:
        if not 0 <= self.seconds < float("inf") or not (self.sightings is None or self.sightings >= 1):
            raise SmokeDataError("An alarm takes 0 or more seconds, and 1 or more sightings.")

    def frames(self, has_history: bool) -> int:
        return self.sightings or (2 if has_history else 3)


@dataclass
class Sighting:
    time: float
    score: float  # 0 for a frame in which the plume was not seen
    has_history: bool = False
    discount: float = 0.0  # for what is usual in its place


@dataclass
class Track:
    number: int
    box: list[float]
    class_id: int
    first_seen: float
    last_seen: float
    missed: int = 0  # frames since then
    sightings: list[Sighting] = field(default_factory=list)  # the latest, twice as many as the rule needs

    def note(self, sighting: Sighting, seconds: float, frames: int) -> None:
        self.sightings.append(sighting)
        while lasts(self.sightings[1:], seconds, 2 * frames + 1):
            del self.sightings[0]

    def strength(self, seconds: float, frames: int) -> float:
        """The mean score over the rule's frames and seconds. A threshold applies to this."""
        if not lasts(self.sightings, seconds, frames):
            return 0.0
        # A camera's first frame cannot tell a lake from smoke, so it must not outvote the next, which can.
        latest = self.sightings[-1]
        most = latest.score - latest.discount if latest.has_history else 1
        scores = [one.score - one.discount if one.has_history else min(one.score, most) for one in self.sightings]
        too_recent = sum(latest.time - one.time < seconds for one in self.sightings)
        recent = scores[-max(frames, too_recent + 1) :]
        means = [fmean(recent)] if np.count_nonzero(recent) >= min(frames, 2) else []
        # A plume that comes and goes counts too, once it has been there for half of a longer while.
        seen = [score for score in scores if score]
        if len(scores) > len(seen) >= max(frames + 1, len(scores) / 2):
            means.append(fmean(seen))
        return max(means, default=0.0)


def lasts(sightings: list[Sighting], seconds: float, frames: int) -> bool:
    return len(sightings) >= frames and sightings[-1].time - sightings[0].time >= seconds


@dataclass
class Tracker:
    tracks: list[Track] = field(default_factory=list)
    started: int = 0
    usual: UsualScores = field(default_factory=UsualScores)

    def update(self, found: Detections, time: float, rule: Rule, has_history: bool) -> list[tuple[Track, float]]:
        """Take a frame's detections, best first. Returns the tracks that are in it, each with its strength."""
        self.tracks = [
            track for track in self.tracks if track.missed < FORGET_FRAMES or time - track.last_seen <= FORGET_SECONDS
        ]
        found = found[found.score >= WEAKEST_SIGHTING][:MOST_SIGHTINGS]
        # With history the camera is fixed, so a place in the frame is one in the view.
        discounts = self.usual.discounts(found, time) if has_history else np.zeros(len(found))
        seen = self._continue_tracks(found, time)
        frames = rule.frames(has_history)
        for track in self.tracks:
            sighting, track.missed = Sighting(time, 0.0, has_history), track.missed + 1
            if (index := seen.get(track.number)) is not None:
                sighting.score, sighting.discount, track.missed = found.score[index].item(), discounts[index].item(), 0
            track.note(sighting, rule.seconds, frames)
        return [(track, track.strength(rule.seconds, frames)) for track in self.tracks if not track.missed]

    def move(self, shift: NDArray) -> None:
        """Follow the scene when the camera turns."""
        for track in self.tracks:
            track.box = (track.box + np.tile(shift, 2)).tolist()

    def _continue_tracks(self, found: Detections, time: float) -> dict[int, int]:
        """Give each detection to a track, or start one. Returns the detections' indices by the tracks' numbers."""
        seen: dict[int, int] = {}
        for index, (box, class_id) in enumerate(zip(found.xyxy, found.class_id.tolist(), strict=True)):
            track = self._track_at(box, class_id)
            if track is None:
                self.started += 1
                self.tracks.append(track := Track(self.started, box.tolist(), class_id, time, time))
            if track.number not in seen:  # A second detection is a weaker part of the same plume.
                track.box, track.last_seen, seen[track.number] = box.tolist(), time, index
        return seen

    def _track_at(self, box: NDArray, class_id: int) -> Track | None:
        """Of the tracks in that place, the one seen last, and of those the one that fits best."""
        tracks = [track for track in self.tracks if track.class_id == class_id]
        boxes = np.reshape([track.box for track in tracks], (-1, 4))
        overlaps = pairwise_iou(box[None], boxes)[0]
        near = np.flatnonzero(in_one_place(box[None], boxes)[0])
        best = max(near, key=lambda index: (-tracks[index].missed, overlaps[index]), default=None)
        return None if best is None else tracks[best]
