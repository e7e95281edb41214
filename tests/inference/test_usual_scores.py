"""A place that has lately looked like smoke takes more to raise an alarm than a calm one."""

import msgspec
import pytest

from smoke_data.core.boxes import Detections
from smoke_data.inference.tracking import Rule, Tracker

MAST, VALLEY = (20, 20, 60, 50), (200, 100, 240, 130)


def strengths(tracker, seconds, scores, has_history=True):
    found = Detections.of(list(scores), list(scores.values())).best_first()
    return {tuple(track.box): strength for track, strength in tracker.update(found, seconds, Rule(), has_history)}


def after_a_restless_mast(minutes):
    tracker = Tracker()
    for minute in range(minutes):
        strengths(tracker, 60 * minute, {MAST: 0.35} if minute % 2 else {})
    return tracker


def both_at_once(tracker, minute):
    return [strengths(tracker, 60 * (minute + later), {MAST: 0.5, VALLEY: 0.5}) for later in range(4)][-1]


def test_a_restless_place_is_discounted_also_after_a_restart_and_a_calm_one_is_not():
    restarted = msgspec.json.decode(msgspec.json.encode(after_a_restless_mast(50)), type=Tracker)
    assert both_at_once(restarted, 50) == pytest.approx({MAST: 0.395, VALLEY: 0.495}, abs=0.01)


def test_a_place_that_has_been_calm_for_an_hour_is_like_any_other():
    tracker = after_a_restless_mast(50)
    for minute in range(50, 112):
        strengths(tracker, 60 * minute, {})
    assert both_at_once(tracker, 112) == pytest.approx({MAST: 0.495, VALLEY: 0.495}, abs=0.01)


@pytest.mark.parametrize("apart", [1, 5, 15])
@pytest.mark.parametrize("grown_at", [0, 120], ids=["there from the start", "grows over two hours"])
@pytest.mark.parametrize("score", [0.2, 0.5, 1])
def test_a_fire_soon_counts_with_its_whole_score(score, grown_at, apart):
    tracker = Tracker()
    for minute in range(0, grown_at + max(13, 3 * apart + 6), apart):
        found = strengths(tracker, 60 * minute, {VALLEY: score * min(1, (minute + 1) / (grown_at + 1))})
    assert found == pytest.approx({VALLEY: score})


def test_smoke_in_a_place_is_not_held_against_flames_there():
    tracker = after_a_restless_mast(50)
    for minute in 50, 51:
        [(_, strength)] = tracker.update(Detections.of([MAST], 0.6, class_id=1), 60 * minute, Rule(), True)
    assert strength == pytest.approx(0.595, abs=0.01)


def test_frames_without_history_keep_their_scores():
    tracker = Tracker()
    assert [strengths(tracker, 60 * minute, {MAST: 0.5}, False) for minute in range(20)][-1] == {MAST: 0.5}


def test_what_is_remembered_does_not_grow_with_the_frame_rate_or_the_hours():
    tracker = Tracker()
    for seconds in range(0, 7500, 10):
        strengths(tracker, seconds, {MAST: 0.3})
    assert len(msgspec.json.encode(tracker)) < 8000
