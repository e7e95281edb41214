"""One view's frames, to findings."""

from dataclasses import dataclass
from typing import Any

import msgspec

from smoke_data.alarms.rule.decider import STILL_THERE, Case, Decider, Finding, Masks, area_of
from smoke_data.alarms.rule.spotter import Plume, Spotter
from smoke_data.inference.detector import Detector
from smoke_data.inference.tracking import Rule, Track, Tracker
from smoke_data.media.images import Picture

__all__ = ["Finding", "Rule", "ViewJudge"]


@dataclass
class JudgeMemory:
    """What outlives a restart. The earlier pictures do not: new ones take their place within a minute or two."""

    tracker: Tracker
    decider: Decider


class ViewJudge:
    """Its detector, rule, threshold and masks may be changed between frames."""

    def __init__(self, detector: Detector, rule: Rule, threshold: float | None = None, masks: Masks = ()) -> None:
        self.detector, self.rule, self.threshold, self.masks = detector, rule, threshold, masks
        self.spotter, self.decider = Spotter(), Decider()
        self.plumes: list[Plume] = []  # those of the last frame, weak ones too

    @property
    def alarm_threshold(self) -> float:
        return self.detector.card.threshold if self.threshold is None else self.threshold

    @property
    def still_seen(self) -> list[int]:
        return self.decider.still_seen

    def see(self, picture: Picture, clock: float) -> list[Finding]:
        """`clock` is in seconds, and never runs backwards."""
        self.plumes = self.spotter.spot(self.detector, self.rule, picture, clock, STILL_THERE * self.alarm_threshold)
        return self.decider.decide(self.plumes, clock, self.alarm_threshold, self.masks)

    def state(self) -> dict[str, Any]:
        return msgspec.to_builtins(JudgeMemory(self.spotter.tracker, self.decider))

    def restore(self, state: dict[str, Any]) -> None:
        memory = from_format_1(state) if "trackers" in state else msgspec.convert(state, JudgeMemory)
        self.spotter.tracker, self.decider = memory.tracker, memory.decider


def from_format_1(state: dict[str, Any]) -> JudgeMemory:
    """It had one tracker for open ground and one for masks. Only the plumes that were reported matter."""
    tracks: list[Track] = []
    cases: list[Case] = []
    for held_back, (_, old_tracks) in zip((None, "masked"), state["trackers"], strict=True):
        for old in old_tracks:
            if old["raised"]:
                *box, time, _ = old["sightings"][-1]
                number = len(tracks) + 1
                tracks.append(Track(number, box, 0, old["first_seen"], time))
                cases.append(Case([number], held_back, box, box, area_of(box), grew_at=time, last_seen=time))
    return JudgeMemory(Tracker(tracks, len(tracks)), Decider(cases))
