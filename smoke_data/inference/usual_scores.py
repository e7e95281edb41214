"""How much each place of a view has lately looked like smoke. A new plume in a calm place needs less proof."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from smoke_data.core.boxes import Detections, in_one_place

SECONDS_APART, KEPT_SECONDS = 50, 3600  # of the frames that are remembered
NEWEST_SECONDS = 330  # Frames younger than this do not count, so that a young plume is not held against itself.
BEST_OF_A_FRAME = 8
UNKNOWN_SCORE, UNKNOWN_FRAMES = 0.2, 2  # A view begins as if it had shown this score everywhere, for so many frames.
SHARE = 0.6  # of the usual score, which is taken off
MOST = 0.15  # So a fire that grows slowly, or has been there all along, cannot be learnt away.


@dataclass
class Frame:
    time: float
    boxes: list[list[float]]
    scores: list[float]


@dataclass
class UsualScores:
    frames: list[Frame] = field(default_factory=list)

    def discount(self, found: Detections, time: float) -> Detections:
        """Take in a frame's detections, best first, and return them less what is usual in their places."""
        self.frames = [frame for frame in self.frames if 0 <= time - frame.time <= KEPT_SECONDS]
        earlier = [frame for frame in self.frames if time - frame.time >= NEWEST_SECONDS]
        total = best_scores(found.xyxy, earlier).sum(axis=0)
        usual = (total + UNKNOWN_SCORE * UNKNOWN_FRAMES) / (len(earlier) + UNKNOWN_FRAMES)
        if not self.frames or time - self.frames[-1].time >= SECONDS_APART:
            best = found[:BEST_OF_A_FRAME]
            self.frames.append(Frame(time, best.xyxy.round().tolist(), best.score.tolist()))
        return replace(found, score=found.score - np.minimum(SHARE * usual, MOST)).best_first()


def best_scores(xyxy: NDArray, frames: list[Frame]) -> NDArray:
    """(frames, boxes): each frame's best score in each box's place."""
    boxes = np.reshape([box for frame in frames for box in frame.boxes], (-1, 4))
    scores = np.array([score for frame in frames for score in frame.scores])
    frame_of = np.repeat(np.arange(len(frames)), [len(frame.scores) for frame in frames])
    best = np.zeros((len(frames), len(xyxy)))
    np.maximum.at(best, frame_of, in_one_place(boxes, xyxy) * scores[:, None])
    return best
