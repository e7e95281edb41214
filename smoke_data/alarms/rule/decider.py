"""Which plumes raise an alarm: each once, unless it is masked or usual."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from smoke_data.alarms.rule.spotter import Plume
from smoke_data.alarms.rule.usual import UsualPlaces
from smoke_data.core.boxes import areas, in_one_place
from smoke_data.inference.result import Detection
from smoke_data.inference.tracking import FORGET_FRAMES, is_gone

Masks = Sequence[Sequence[float]]

MASKED_SHARE = 0.5  # of a box. A fire that outgrows a mask is heard.
STILL_THERE = 0.7  # of the threshold: the score at which a plume counts as seen
SETTLED_SECONDS, PAUSE_SECONDS = 900, 240  # without growing, or out of sight: what grows after that is a new fire
SHRUNK_SECONDS = 1800  # A plume that has been under half its area for this long is measured anew.
GROWTH, LIKE_A_FIRE, NEW_FIRE = 1.2, 1.7, 2.0  # in area: more than a box wavers, than a lake does, and than old smoke


@dataclass(frozen=True)
class Finding:
    detection: Detection
    seen_for: float  # seconds since the plume was first plainly seen
    others: int  # detections elsewhere in the frame
    held_back: str | None = None  # why it raises no alarm
    plume: int = 0  # stands for it in `still_seen`
    followed_for: float = 0.0  # seconds since its first sighting, however faint


@dataclass(eq=False)
class Case:
    """A plume that has been reported, as an alarm or as held back."""

    numbers: list[int]  # of its tracks: smoke may split and join
    held_back: str | None
    first_box: list[float]
    box: list[float]
    area: float  # the largest, until it settles
    grew_at: float
    last_seen: float
    missed: int = 0  # frames since then
    is_settled: bool = False
    shrunk_at: float | None = None

    def has_grown(self, plume: Plume) -> bool:
        return area_of(plume.detection.xyxy) >= LIKE_A_FIRE * area_of(self.first_box)

    def see(self, plume: Plume, clock: float) -> None:
        was_away = self.missed >= FORGET_FRAMES and clock - self.last_seen >= PAUSE_SECONDS
        has_stood = self.missed == 0 and self.last_seen - self.grew_at >= SETTLED_SECONDS
        self.is_settled = self.is_settled or was_away or has_stood
        self.box, self.last_seen = list(plume.detection.xyxy), clock
        if not self.is_settled and area_of(self.box) > GROWTH * self.area:
            self.area, self.grew_at = area_of(self.box), clock
        if NEW_FIRE * area_of(self.box) >= self.area:
            self.shrunk_at = None
        elif self.shrunk_at is None:
            self.shrunk_at = clock
        elif clock - self.shrunk_at >= SHRUNK_SECONDS:
            self.area = area_of(self.box)


@dataclass
class Decider:
    cases: list[Case] = field(default_factory=list)
    usual: UsualPlaces = field(default_factory=UsualPlaces)

    def decide(self, plumes: Sequence[Plume], clock: float, threshold: float, masks: Masks) -> list[Finding]:
        """Take one frame's plumes, strongest first."""
        self.cases = [case for case in self.cases if not is_gone(case.missed, clock - case.last_seen)]
        findings, seen = [], []
        for plume in plumes:
            case = self._case_of(plume)
            if case and plume.detection.score >= STILL_THERE * threshold and case not in seen:
                self._continue(case, plume, clock)
                seen.append(case)
            if plume.strength < threshold or not plume.strength:
                continue
            held_back = self._reason_to_hold_back(case, plume, clock, masks)
            if case is None or is_news(case, plume, held_back):
                seen.append(self._open(case, plume, clock, held_back))
                others = count_others(plume, plumes, threshold)
                finding = Finding(plume.detection, plume.seen_for, others, held_back, plume.number, plume.followed_for)
                findings.append(finding)
        for case in self.cases:
            case.missed = 0 if case in seen else case.missed + 1
        return findings

    @property
    def still_seen(self) -> list[int]:
        """The plumes that have raised an alarm, and were in the last frame."""
        return [case.numbers[0] for case in self.cases if case.held_back is None and not case.missed]

    def _case_of(self, plume: Plume) -> Case | None:
        cases = self.cases[::-1]
        is_there = in_one_place(np.array([plume.detection.xyxy]), np.reshape([case.box for case in cases], (-1, 4)))[0]
        for case, there in zip(cases, is_there, strict=True):
            # While a plume is out of sight, its track may wander off on faint clutter, and meet another fire.
            has_wandered = plume.camera_is_fixed and case.missed >= FORGET_FRAMES and not there
            if plume.number in case.numbers and not has_wandered:
                return case
        return next(compress(cases, is_there), None)

    def _continue(self, case: Case, plume: Plume, clock: float) -> None:
        case.see(plume, clock)
        if plume.number not in case.numbers:
            case.numbers = [case.numbers[0], *case.numbers[1:][-8:], plume.number]
        if case.held_back is None:
            self.usual.note_duration(plume, clock)
        if case.held_back is None and case.has_grown(plume):
            self.usual.forget(case.first_box)

    def _reason_to_hold_back(self, case: Case | None, plume: Plume, clock: float, masks: Masks) -> str | None:
        if masked_share(plume.detection.xyxy, masks) >= MASKED_SHARE:
            return "masked"
        if case and case.has_grown(plume):
            return None
        return "usual" if self.usual.explains(plume, clock) else None

    def _open(self, earlier: Case | None, plume: Plume, clock: float, held_back: str | None) -> Case:
        box = list(plume.detection.xyxy)
        case = Case([plume.number], held_back, box, box, area_of(box), grew_at=clock, last_seen=clock)
        self.cases = [*(other for other in self.cases if other is not earlier), case]
        if held_back is None:
            self.usual.note_alarm(plume, clock)
        return case


def is_news(case: Case, plume: Plume, held_back: str | None) -> bool:
    """Whether a plume that was reported before must be reported again."""
    if held_back is not None:
        return False
    return case.held_back is not None or (case.is_settled and area_of(plume.detection.xyxy) >= NEW_FIRE * case.area)


def area_of(box: Sequence[float]) -> float:
    return float(areas(np.array(box)))


def count_others(plume: Plume, plumes: Sequence[Plume], threshold: float) -> int:
    boxes = np.reshape([other.detection.xyxy for other in plumes if other.detection.score >= threshold], (-1, 4))
    return int((~in_one_place(np.array([plume.detection.xyxy]), boxes)).sum())


def masked_share(box: Sequence[float], masks: Masks) -> float:
    """Measured on a grid of points, so that masks which overlap count once."""
    left, top, right, bottom = box
    steps = (np.arange(20) + 0.5) / 20
    x, y = np.meshgrid(left + steps * (right - left), top + steps * (bottom - top))
    covered = np.zeros(x.shape, bool)
    for mask_left, mask_top, mask_right, mask_bottom in masks:
        covered |= (x >= mask_left) & (x <= mask_right) & (y >= mask_top) & (y <= mask_bottom)
    return float(covered.mean())
