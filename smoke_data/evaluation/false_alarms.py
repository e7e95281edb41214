"""How often clear footage would raise an alarm, and the threshold at which that is a given rate."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from smoke_data.inference.detector import Findings
from smoke_data.inference.tracking import WEAKEST_SIGHTING, Rule, Tracker

FEWEST_TO_COUNT = 3  # false alarms that footage must be expected to hold, for their rate to be read off it
RANKS = np.arange(3, 9)  # of the near-alarms from which the rate of stronger ones is estimated
TAIL = 0.04  # A threshold that is this much higher is reached e times less often.


@dataclass
class ClearFootage:
    """What the alarm rule made of smoke-free sequences."""

    peaks: list[float] = field(default_factory=list)  # each track's greatest strength: the threshold that it reaches
    hours: float = 0

    def add(self, sequence: Iterable[tuple[float, Findings]]) -> None:
        """A camera's unbroken frames: their times, and what was found in them."""
        tracker, times = Tracker(), []
        peaks: dict[int, float] = {}
        for time, (detections, has_history) in sequence:
            times.append(time)
            for track, strength in tracker.update(detections, time, Rule(), has_history):
                peaks[track.number] = max(strength, peaks.get(track.number, 0))
        self.peaks += peaks.values()
        self.hours += (times[-1] - times[0]) / 3600

    def __add__(self, other: "ClearFootage") -> "ClearFootage":
        return ClearFootage(self.peaks + other.peaks, self.hours + other.hours)

    def can_show(self, per_day: float) -> bool:
        return per_day * self.hours / 24 >= FEWEST_TO_COUNT

    def threshold(self, per_day: float) -> float:
        """Counted where the footage is long enough, and else estimated.

        Beyond a high level, peaks grow rarer exponentially. A few hours tell that level well, and the tail's slope
        poorly, so that is fixed. The two strongest peaks are left out: they may be real smoke that nobody noticed.
        """
        allowed = per_day * self.hours / 24
        needed = max(RANKS.max(), int(allowed) + 1)
        peaks = np.sort([*self.peaks, *[WEAKEST_SIGHTING] * needed])[::-1]
        if self.can_show(per_day):
            return float(peaks[int(allowed)]) + 1e-3
        estimates = peaks[RANKS - 1] + TAIL * np.log(RANKS / allowed)
        return float(max(estimates.mean(), peaks[RANKS.min() - 1] + 1e-3))
