"""How much each place of a view has lately looked like smoke. A new plume in a calm place needs less proof."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from smoke_data.core.boxes import Detections, in_one_place

SECONDS_APART, KEPT_SECONDS = 50, 3600  # of the frames that are remembered
NEWEST_SECONDS = 330  # Frames younger than this do not count, so that a young plume is not held against itself.
BEST_OF_A_FRAME = 8
UNKNOWN_SCORE, UNKNOWN_FRAMES = 0.2, 2  # A view begins as if it had shown this score everywhere, for so many frames.
SHARE, MOST = 0.6, 0.15  # of the usual score that is taken off, and the most that this may be
LASTING_SECONDS = 630  # A score that has held for this long stands, so that no fire is learnt away.


@dataclass
class Frame:
    time: float
    found: list[list[float]]  # each detection's box, score and class


@dataclass
class UsualScores:
    frames: list[Frame] = field(default_factory=list)

    def discounts(self, found: Detections, time: float) -> NDArray:
        """Take in a frame's detections, best first, and return what to take off each one's score."""
        self.frames = [frame for frame in self.frames if 0 <= time - frame.time <= KEPT_SECONDS]
        ages, scores = np.array([time - frame.time for frame in self.frames]), self._scores_in_places_of(found)
        earlier = scores[ages >= NEWEST_SECONDS]
        usual = (earlier.sum(axis=0) + UNKNOWN_SCORE * UNKNOWN_FRAMES) / (len(earlier) + UNKNOWN_FRAMES)
        lately = scores[-max(2, int((ages <= LASTING_SECONDS).sum())) :]
        lasting = lately.mean(axis=0) if (ages > LASTING_SECONDS).any() else 0
        if not self.frames or ages[-1] >= SECONDS_APART:
            rows = np.column_stack([found.xyxy.round(), found.score, found.class_id])
            self.frames.append(Frame(time, rows[:BEST_OF_A_FRAME].tolist()))
        return np.minimum(SHARE * usual, found.score - lasting).clip(0, MOST)

    def _scores_in_places_of(self, found: Detections) -> NDArray:
        """(frames, detections): each remembered frame's best score for the same class in the same place."""
        rows = np.reshape([row for frame in self.frames for row in frame.found], (-1, 6))
        boxes, scores, class_ids = np.split(rows, [4, 5], axis=1)
        frame_of = np.repeat(np.arange(len(self.frames)), [len(frame.found) for frame in self.frames])
        best = np.zeros((len(self.frames), len(found)))
        np.maximum.at(best, frame_of, scores * (in_one_place(boxes, found.xyxy) & (class_ids == found.class_id)))
        return best
