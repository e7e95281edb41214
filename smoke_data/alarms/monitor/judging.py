"""The judges of one view. Frames that must not mix with the current ones get a judge of their own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import msgspec
import numpy as np

from smoke_data.alarms.monitor.clock import FrameClock
from smoke_data.alarms.monitor.sight import Stillness
from smoke_data.alarms.rule.judge import Finding, ViewJudge
from smoke_data.alarms.sources.shot import Shot
from smoke_data.core.boxes import Corners, intersections
from smoke_data.media.images import Picture

# A late frame would break the current ones' history. A plume that is held back at night must alarm at dawn.
Lane = Literal["current", "late", "night"]
SAME_PLUME_SECONDS = 600  # An alarm from this long before a plume's first sighting in another lane is that plume's.
REMEMBERED_ALARMS = 20


@dataclass(frozen=True)
class Raised:
    id: str
    lane: Lane
    plume: int  # as its judge knows it
    xyxy: Corners
    time: float
    clock: float
    is_gone: bool = False  # The late frames, which raised it, no longer show it.

    def overlaps(self, xyxy: Corners) -> bool:
        return bool(intersections(np.array([xyxy]), np.array([self.xyxy])).any())


@dataclass
class ViewMemory:
    """What outlives a restart."""

    clock: FrameClock = field(default_factory=FrameClock)
    stillness: Stillness = field(default_factory=Stillness)
    raised: list[Raised] = field(default_factory=list)
    judges: dict[Lane, dict[str, Any]] = field(default_factory=dict)


class WatchedView:
    def __init__(self, make_judge: Callable[[], ViewJudge], memory: ViewMemory | None = None) -> None:
        memory = memory or ViewMemory()
        self.make_judge = make_judge
        self.clock, self.stillness, self.raised = memory.clock, memory.stillness, memory.raised
        self.judges = {lane: self._restored(state) for lane, state in memory.judges.items()}
        self.late_clock = FrameClock()
        self._last_late_at = 0.0

    def memory(self) -> ViewMemory:
        judges = {lane: judge.state() for lane, judge in self.judges.items()}
        judges.pop("late", None)
        return ViewMemory(self.clock, self.stillness, self.raised, judges)

    def copy(self) -> "WatchedView":
        """It knows the same plumes, but has none of the earlier pictures."""
        return WatchedView(self.make_judge, msgspec.json.decode(msgspec.json.encode(self.memory()), type=ViewMemory))

    def advance(self, shot: Shot, assumed_gap: float | None) -> float:
        """Take in a current frame's time, and return the seconds that have passed."""
        gap = self.clock.advance(shot, assumed_gap)
        if self.clock.seconds - self._last_late_at > self.clock.outage_seconds:
            self.judges.pop("late", None)
        return gap

    def advance_late(self, shot: Shot) -> float:
        """Take in a late frame's time, and return the clock that its judge goes by."""
        if "late" not in self.judges:
            current = self.judges.get("current")
            self.judges["late"] = self._restored(current.state()) if current else self.make_judge()
            self.late_clock = FrameClock(self.clock.seconds + (self.clock.usual_gap or 0))
        self._last_late_at = self.clock.seconds
        self.late_clock.advance(replace(shot, arrived=None), self.clock.usual_gap)
        return self.late_clock.seconds

    def judge(self, lane: Lane) -> ViewJudge:
        if lane not in self.judges:
            self.judges[lane] = self.make_judge()
        return self.judges[lane]

    def findings(self, lane: Lane, picture: Picture, clock: float, masks: Sequence[Corners]) -> list[Finding]:
        judge = self.judge(lane)
        judge.masks = masks
        findings = judge.see(picture, clock)
        if lane == "late":
            self.raised = [
                replace(raised, is_gone=raised.plume not in judge.still_seen) if raised.lane == "late" else raised
                for raised in self.raised
            ]
        return findings

    def is_raised_already(self, finding: Finding, lane: Lane, time: float) -> bool:
        """Whether another lane has alarmed for this plume. Each lane has its own judge, so both may find it.

        Such an alarm overlaps the plume, and came at most `SAME_PLUME_SECONDS` before this lane first saw it.
        """
        in_other_lanes = [raised for raised in self.raised if raised.lane != lane and not raised.is_gone]
        same_place = [raised for raised in in_other_lanes if raised.overlaps(finding.detection.xyxy)]
        oldest = finding.followed_for + SAME_PLUME_SECONDS
        return any(self._age_of(raised, lane, time) <= oldest for raised in same_place)

    def _age_of(self, raised: Raised, lane: Lane, time: float) -> float:
        """Seconds from that alarm to a frame. A late frame has no place on the view's clock, so its own time counts."""
        if lane == "late":
            return time - raised.time
        return self.clock.seconds - raised.clock

    def note_alarm(self, alarm_id: str, finding: Finding, lane: Lane, time: float) -> None:
        raised = Raised(alarm_id, lane, finding.plume, finding.detection.xyxy, time, self.clock.seconds)
        self.raised = [*self.raised, raised][-REMEMBERED_ALARMS:]

    def still_seen(self) -> list[str]:
        """The ids of the alarms whose plumes were in the last current frame."""
        ids = {raised.plume: raised.id for raised in self.raised if raised.lane == "current"}
        return [ids[plume] for plume in self.judge("current").still_seen if plume in ids]

    def _restored(self, state: dict[str, Any]) -> ViewJudge:
        judge = self.make_judge()
        judge.restore(msgspec.json.decode(msgspec.json.encode(state)))  # a copy, so that two judges share nothing
        return judge
