"""What each judged alarm's frame can safely be labelled as."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from smoke_data.alarms.store.folder import ALARMS, EVENTS, FINDING_KEYS
from smoke_data.alarms.store.log import Log, Row
from smoke_data.alarms.store.verdicts import VERDICTS, Verdicts
from smoke_data.core.errors import SmokeDataError
from smoke_data.datasets.sample import Box

UNSEEN_FOR, BURNS_FOR = 300, 12 * 3600  # seconds before a plume is first detected, and after its alarm


@dataclass(frozen=True)
class LoggedFindings:
    """The alarms and held-back findings of a folder by id, and whether each one that was marked is smoke."""

    folder: Path
    rows: dict[str, Row]
    marks: dict[str, bool]
    has_had_marks: bool  # even if all were taken back

    def named(self, ids: Sequence[str], is_smoke: bool) -> dict[str, bool]:
        """The verdicts that a command line gives."""
        for alarm_id in ids:
            if alarm_id not in self.rows:
                raise SmokeDataError(f"{self.folder / ALARMS} has no alarm {alarm_id}. Copy the id from that file.")
            if self.marks.get(alarm_id, is_smoke) != is_smoke:
                raise SmokeDataError(f"{alarm_id} is marked the other way on the station's page. Change it there.")
        return dict.fromkeys(ids, is_smoke)


@dataclass(frozen=True)
class Lesson:
    """One frame. Where it may show more smoke than its `boxes`, they are only proposed."""

    alarm: Row
    boxes: tuple[Box, ...]
    is_complete: bool


def read_findings(folder: Path) -> LoggedFindings:
    if not (folder / ALARMS).is_file() and not (folder / VERDICTS).is_file():
        raise SmokeDataError(f"{folder} has no {ALARMS}. Give the -o folder of `watch` or `replay`.")
    verdicts = Verdicts(folder)
    rows = {row["id"]: row for name in (ALARMS, EVENTS) for row in Log(folder / name) if row.keys() >= FINDING_KEYS}
    return LoggedFindings(folder, rows | verdicts.alarms, verdicts.is_smoke, any(verdicts.log))


def find_lessons(findings: LoggedFindings, verdicts: Mapping[str, bool]) -> tuple[list[Lesson], list[str]]:
    """The lessons of the alarms in `verdicts`, and why the rest of those alarms give none."""
    known = findings.marks | dict(verdicts)
    # An alarm that nobody has judged may be a fire. A held-back finding is one only if someone says so.
    possible_fires = [row for alarm_id, row in findings.rows.items() if known.get(alarm_id, "event" not in row)]

    lessons, set_aside = [], []
    for alarms in by_frame(row for alarm_id, row in findings.rows.items() if alarm_id in verdicts):
        first = alarms[0]
        boxes = tuple(Box(row["label"], tuple(row["xyxy"])) for row in alarms if verdicts[row["id"]])
        is_complete = all(row["others"] < len(alarms) for row in alarms)
        fire = next((row for row in possible_fires if may_show(first, row)), None)
        if not boxes and fire:
            set_aside.append(f"{first['id']} may also show the smoke of {fire['id']}. If that is false too, say so.")
        elif not boxes and not is_complete:
            advice = f"If none is smoke: import {findings.folder / first['frame']} --negatives"
            set_aside.append(f"{first['id']} has other detections too. {advice}")
        else:
            lessons.append(Lesson(first, boxes, is_complete))
    return lessons, set_aside


def by_frame(rows: Iterable[Row]) -> list[list[Row]]:
    """The hash tells apart the frames of a camera whose clock is stuck."""
    frames = defaultdict(list)
    for row in rows:
        frames[row["camera"], row["source"], row["time"], row.get("frame_hash")].append(row)
    return list(frames.values())


def may_show(frame: Row, fire: Row) -> bool:
    """Whether one alarm's frame is from the time of another's fire. What `replay` calls false is from before it."""
    is_renamed = "camera_key" in frame and frame["camera_key"] == fire.get("camera_key")
    if frame["camera"] != fire["camera"] and not is_renamed:
        return False
    began = fire["time"] - max(fire["seen_for"], fire.get("followed_for", 0)) - UNSEEN_FOR
    return not frame.get("false") and began <= frame["time"] <= fire["time"] + BURNS_FOR
