"""One camera's frames, to alarms. `watch`, `replay` and `record` all go through here."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from smoke_data.alarms.cameras.camera import Camera
from smoke_data.alarms.monitor.checkup import Checkup
from smoke_data.alarms.monitor.judging import Lane, ViewMemory, WatchedView
from smoke_data.alarms.monitor.sight import Glance, glance_at
from smoke_data.alarms.monitor.views import BLANK, Placement, ViewFinder
from smoke_data.alarms.news import Alarm, Condition
from smoke_data.alarms.rule.judge import Finding, ViewJudge
from smoke_data.alarms.sources.shot import Shot
from smoke_data.core.boxes import Corners
from smoke_data.core.files import value_hash
from smoke_data.datasets.sample import make_id
from smoke_data.inference.detector import Detector
from smoke_data.media.images import Picture

MakeJudge = Callable[[Camera], ViewJudge]
DrawnMasks = Callable[[int], Sequence[Corners]]


@dataclass
class Observation:
    """What became of one frame."""

    view: int  # 0 where a camera with several views shows none that can be known
    time: float  # when it was taken, as well as that can be told
    clock: float  # It never runs backwards within a view.
    is_scored: bool = False
    is_repeat: bool = False
    is_frozen: bool = False
    is_late: bool = False
    doubt: str | None = None  # what it claimed instead of a time that can be believed
    forgotten_view: int | None = None
    alarms: list[Alarm] = field(default_factory=list)  # also those that are held back
    still_seen: list[str] = field(default_factory=list)  # ids of earlier alarms


@dataclass
class CameraMemory:
    """What outlives a restart."""

    finder: ViewFinder = field(default_factory=ViewFinder)
    checkup: Checkup = field(default_factory=Checkup)
    views: dict[int, ViewMemory] = field(default_factory=dict)


def judges_with(detector: Detector) -> MakeJudge:
    return lambda camera: ViewJudge(detector, camera.rule, camera.threshold)


class CameraMonitor:
    """Each view gets a judge from `make_judge`. With none, frames are sorted into views, and nothing is detected."""

    def __init__(self, camera: Camera, make_judge: MakeJudge | None, memory: CameraMemory | None = None) -> None:
        memory = memory or CameraMemory()
        self.camera, self.make_judge = camera, make_judge
        self.finder, self.checkup = memory.finder, memory.checkup
        self.views = {number: WatchedView(self._new_judge, view) for number, view in memory.views.items()}

    @property
    def condition(self) -> Condition:
        return self.checkup.condition()

    @property
    def usual_gap(self) -> float:
        """Seconds between the frames of the view that was seen last, or 0 if that is not known yet."""
        view = self.views.get(self.finder.current)
        return (view.clock.usual_gap or 0) if view else 0

    def memory(self) -> CameraMemory:
        return CameraMemory(self.finder, self.checkup, {number: view.memory() for number, view in self.views.items()})

    def reconfigure(self, camera: Camera, detector: Detector) -> None:
        """Go on with other settings or another model, following the same plumes."""
        self.camera, self.make_judge = camera, judges_with(detector)
        for view in self.views.values():
            for judge in view.judges.values():
                judge.detector, judge.rule, judge.threshold = detector, camera.rule, camera.threshold

    def see(self, shot: Shot, picture: Picture, drawn_masks: DrawnMasks = lambda view: ()) -> Observation:
        glance = glance_at(picture)
        placement = self.finder.place(glance, shot.time)
        view = self._view_for(placement)
        if view.clock.is_late(shot):
            seen = Observation(self._shown_as(placement, glance), shot.time, view.advance_late(shot), is_late=True)
            seen.is_scored = True
        else:
            seen = self._take_current(shot, glance, placement, view)
        seen.forgotten_view = placement.forgotten
        if seen.is_scored and self.make_judge:
            lane: Lane = "late" if seen.is_late else "current"
            if glance.is_dark and not self.camera.night_alarms:
                lane = "night"
            masks = [*self.masks_of(seen.view), *drawn_masks(seen.view)]
            findings = view.findings(lane, picture, view.clock.seconds if lane == "night" else seen.clock, masks)
            seen.still_seen = view.still_seen() if lane == "current" else []
            seen.alarms = [self._alarm(finding, view, lane, shot, glance, seen) for finding in findings]
        return seen

    def masks_of(self, view: int) -> list[Corners]:
        """A mask that names no view could hide a fire in any pose of a turret, so it holds only for a main view."""
        is_main = view == self.checkup.main_view()
        return [mask.xyxy for mask in self.camera.masks if mask.view == view or (mask.view is None and is_main)]

    def _new_judge(self) -> ViewJudge:
        assert self.make_judge
        return self.make_judge(self.camera)

    def _view_for(self, placement: Placement) -> WatchedView:
        """What is known of the view that the finder chose, after following the finder's changes to its views."""
        if placement.forgotten is not None:
            self._forget(placement.forgotten)
        if placement.carries_on in self.views:
            self._carry_over(placement.carries_on, placement.view)
        if placement.view not in self.views:
            self.views[placement.view] = WatchedView(self._new_judge)
        return self.views[placement.view]

    def _forget(self, number: int) -> None:
        self.views.pop(number, None)
        self.checkup.views.pop(number, None)

    def _carry_over(self, old: int, new: int) -> None:
        """The same scene has a new number, after the camera moved or fog lifted. Its plumes and pictures follow it."""
        view = self.views[old]
        self._forget(old)
        self.views[new] = view
        if old != BLANK:  # The camera may move back, and must not alarm again for the plumes that it knew there.
            self.views[old] = view.copy()

    def _take_current(self, shot: Shot, glance: Glance, placement: Placement, view: WatchedView) -> Observation:
        gap, clock = view.advance(shot, self.camera.every), view.clock.seconds
        is_repeat = not view.stillness.see(glance, clock)
        self.checkup.count(placement, glance, gap, view.stillness.is_frozen)
        # Other sources leave out frames themselves. A folder's must be thinned view by view, or some would get none.
        every = self.camera.every if shot.arrived is not None else None
        is_due = not every or gap == 0 or clock // every != (clock - gap) // every
        return Observation(
            view=self._shown_as(placement, glance),
            time=view.clock.time_of(shot),
            clock=clock,
            is_scored=is_due and not is_repeat,
            is_repeat=is_due and is_repeat,
            is_frozen=view.stillness.is_frozen,
            doubt=view.clock.doubt,
        )

    def _shown_as(self, placement: Placement, glance: Glance) -> int:
        """Night and fog hide a fixed camera's landscape, but its frames and its masks still belong together."""
        attendance = self.checkup.views.get(placement.view)
        is_known = attendance is not None and attendance.visits > 0
        is_hidden = placement.view == BLANK or (not is_known and (glance.is_dark or glance.is_blank))
        return (self.checkup.main_view() or placement.view) if is_hidden else placement.view

    def _alarm(
        self, finding: Finding, view: WatchedView, lane: Lane, shot: Shot, glance: Glance, seen: Observation
    ) -> Alarm:
        held_back = finding.held_back
        if held_back is None and lane == "night":
            held_back = "night"
        elif held_back is None and view.is_raised_already(finding, lane, seen.time):
            held_back = "raised already"
        detection, camera = finding.detection, self.camera
        # No time goes into the id: a frame that is scored again after a crash must give the same one.
        pixels = zlib.crc32(glance.grey.tobytes())
        alarm_id = make_id(camera.name, value_hash([camera.key, shot.source, pixels, detection.xyxy, held_back]))
        if held_back is None:
            view.note_alarm(alarm_id, finding, lane, seen.time)
        return Alarm(
            id=alarm_id,
            camera=camera.name,
            source=shot.source,
            time=round(seen.time, 3),
            seen_for=round(finding.seen_for, 3),
            followed_for=round(finding.followed_for, 3),
            label=detection.label,
            score=detection.score,
            xyxy=detection.xyxy,
            threshold=view.judge(lane).alarm_threshold,
            others=finding.others,
            view=seen.view,
            held_back=held_back,
        )
