"""Following plumes from frame to frame, and weighing how steadily each is seen."""

from dataclasses import dataclass, field
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from smoke_data.core.boxes import Detections, in_one_place, pairwise_iou
from smoke_data.core.errors import SmokeDataError
from smoke_data.inference.usual_scores import UsualScores

WEAKEST_SIGHTING = 0.1
MOTION_NOISE = 0.2  # The motion network scores up to this all over a frame, which would keep every track going.
GAP = 0.5  # of a plume's best score. In a frame with less, it counts as having gone for the moment.
MOST_SIGHTINGS = 30  # in a frame
FORGET_SECONDS, FORGET_FRAMES = 600, 3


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
    plain_since: float = 0.0  # Faint clutter may keep a track going for hours before smoke comes.
    last_plain: float | None = None
    sightings: list[Sighting] = field(default_factory=list)  # the latest, twice as many as the rule needs

    def note(self, sighting: Sighting, seconds: float, frames: int) -> None:
        self.sightings.append(sighting)
        while lasts(self.sightings[1:], seconds, 2 * frames + 1):
            del self.sightings[0]

    def note_age(self, plain_score: float) -> None:
        """Let the plume begin with its latest sighting, unless it has lately scored that much."""
        *earlier, latest = self.sightings
        is_long_ago = self.last_plain is None or latest.time - self.last_plain > FORGET_SECONDS
        if is_long_ago and all(one.score < plain_score for one in earlier[-FORGET_FRAMES:]):
            self.plain_since = latest.time
        if latest.score >= plain_score:
            self.last_plain = latest.time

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
        least = GAP * max(scores)
        seen = [score for score in scores if score > least]
        if len(scores) > len(seen) >= max(frames + 1, len(scores) / 2):
            means.append(fmean(seen))
        return max(means, default=0.0)


def is_gone(frames_missed: int, seconds_unseen: float) -> bool:
    return frames_missed >= FORGET_FRAMES and seconds_unseen > FORGET_SECONDS


def lasts(sightings: list[Sighting], seconds: float, frames: int) -> bool:
    return len(sightings) >= frames and sightings[-1].time - sightings[0].time >= seconds


@dataclass
class Tracker:
    tracks: list[Track] = field(default_factory=list)
    started: int = 0
    usual: UsualScores = field(default_factory=UsualScores)

    def update(self, found: Detections, time: float, rule: Rule, has_history: bool) -> list[tuple[Track, float]]:
        """Take a frame's detections, best first. Returns the tracks that are in it, each with its strength."""
        self.tracks = [track for track in self.tracks if not is_gone(track.missed, time - track.last_seen)]
        found = found[found.score >= WEAKEST_SIGHTING][:MOST_SIGHTINGS]
        discounts = np.zeros(len(found))
        if has_history:  # The camera is then fixed, so a place in the frame is one in the view.
            stands_out = found.score >= MOTION_NOISE
            found, discounts = found[stands_out], self.usual.discounts(found, time)[stands_out]
        seen = self._continue_tracks(found, time)
        frames = rule.frames(has_history)
        for track in self.tracks:
            if (index := seen.get(track.number)) is None:
                track.missed += 1
                sighting = Sighting(time, 0.0, has_history)
            else:
                track.missed = 0
                sighting = Sighting(time, found.score[index].item(), has_history, discounts[index].item())
            track.note(sighting, rule.seconds, frames)
        return [(track, track.strength(rule.seconds, frames)) for track in self.tracks if not track.missed]

    def move(self, shift: NDArray) -> None:
        """Follow the scene when the camera turns."""
        for track in self.tracks:
            track.box = (track.box + np.tile(shift, 2)).tolist()

    def _continue_tracks(self, found: Detections, time: float) -> dict[int, int]:
        """Give each detection to a track, or start one. Returns the detections' indices by the tracks' numbers."""
        # A track lies at its old box until it takes a detection's, so one table of both serves the whole frame.
        boxes = np.vstack([*(track.box for track in self.tracks), found.xyxy])
        is_near, overlaps = in_one_place(found.xyxy, boxes), pairwise_iou(found.xyxy, boxes)
        tracks, first_new = dict(enumerate(self.tracks)), len(self.tracks)  # by their places in `boxes`
        seen: dict[int, int] = {}
        for index, (box, class_id) in enumerate(zip(found.xyxy.tolist(), found.class_id.tolist(), strict=True)):
            near = [at for at, track in tracks.items() if is_near[index, at] and track.class_id == class_id]
            if near:  # the one seen last, and of those the one that fits best
                place = max(near, key=lambda at: (-tracks[at].missed, overlaps[index, at]))
                if tracks[place].number in seen:
                    continue  # A second detection is a weaker part of the same plume.
                track = tracks.pop(place)
                track.box, track.last_seen = box, time
            else:
                self.started += 1
                self.tracks.append(track := Track(self.started, box, class_id, time, time))
            tracks[first_new + index], seen[track.number] = track, index
        return seen
