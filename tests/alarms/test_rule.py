"""The alarm rule, with a stand-in detector that boxes bright patches."""

import json

import numpy as np
import pytest
from field import bright_patches, fire, frame, plume

from smoke_data import Detector
from smoke_data.alarms.rule.judge import Rule, ViewJudge
from smoke_data.inference.card import Card

LAKE = 220, 180, 260, 195
DETECTOR = Detector(bright_patches, Card("stand-in", ["smoke"], 640))


def only(condition, *boxes):
    return boxes if condition else ()


def findings(pictures, seconds=60, restart_at=None, **options):
    """Each finding's frame, and why it was held back."""
    judge, found = ViewJudge(DETECTOR, Rule(), **options), []
    for number, picture in enumerate(pictures):
        if number == restart_at:
            state = json.loads(json.dumps(judge.state()))
            judge = ViewJudge(DETECTOR, Rule(), **options)
            judge.restore(state)
        found += [(number, finding.held_back) for finding in judge.see(picture, number * seconds)]
    return found


def alarms(pictures, **options):
    return [number for number, held_back in findings(pictures, **options) if held_back is None]


@pytest.mark.parametrize("minutes", [1, 10, 31, 120])
def test_a_plume_alarms_once_however_far_apart_the_frames_are(minutes):
    assert alarms(fire(4, 40 if minutes == 1 else 8), seconds=60 * minutes) == [6]


def test_at_thirty_frames_a_second_it_takes_five_seconds_and_a_glimpse_is_not_enough():
    assert alarms([frame(n, *only(n >= 30, plume(n // 30))) for n in range(200)], seconds=1 / 30) == [180]
    assert alarms([frame(n, *only(30 < n < 90, plume(1))) for n in range(185)], seconds=1 / 30) == []


def test_a_plume_that_was_there_from_the_start_alarms_even_if_it_does_not_grow():
    assert alarms(fire(0, 8)) == [2]
    assert alarms([frame(n, plume(9)) for n in range(40)]) == [2]


def test_what_flickers_or_passes_does_not_alarm():
    assert alarms([frame(n, *only(n % 4 == 1, plume(n))) for n in range(30)]) == []
    assert alarms([frame(n, *only(n > 0, (30 * n, 20, 30 * n + 20, 35))) for n in range(10)]) == []


def test_a_second_fire_alarms_also_beside_a_cloud_that_has():
    assert alarms([frame(n, plume(n), *only(n > 5, plume(n - 5, 230))) for n in range(12)]) == [2, 8]
    assert alarms([frame(n, (20, 5, 300, 100 + 3 * n), *only(n >= 8, plume(n - 8))) for n in range(11)]) == [2, 10]


def test_a_plume_that_is_hidden_for_a_while_does_not_alarm_again():
    assert alarms([frame(n, *only(not 8 < n < 17, plume(n // 4))) for n in range(24)]) == [2]


@pytest.mark.parametrize("pause", [5, 22])
def test_a_fire_alarms_soon_after_a_false_alarm_in_its_place(pause):
    pictures = [*[frame(n, plume(2)) for n in range(4)], *fire(pause, 15)]
    first, second = alarms(pictures)
    assert first == 2 and 0 < second - (4 + pause) < 10


def test_a_fire_alarms_where_something_that_has_alarmed_still_stands():
    first, second = alarms([frame(n, plume(max(2, n - 30))) for n in range(50)])
    assert first == 2 and 30 < second < 42


def test_a_fire_alarms_where_faint_clutter_has_led_the_track_of_an_earlier_alarm():
    def patch(left):
        return left, 130, left + 30, 150

    wandering = [frame(n, patch(40 + 20 * n), level=180) for n in range(7)]
    pictures = [*[frame(n, patch(20)) for n in range(4)], *wandering, *[frame(n, patch(180)) for n in range(4)]]
    assert alarms(pictures) == [2, 12]


def test_a_fire_alarms_in_what_is_left_of_a_large_cloud_that_has():
    cloud = [frame(n, (100 - 20 * n, 20 + 20 * n, 200 - 20 * n, 150)) for n in (0, 0, 0, 1, 2, 3)]
    left = [frame(n, (40, 120, 80, 150), level=190) for n in range(35)]
    growing = [frame(n, (40, 120 - 8 * n, 80, 150)) for n in range(6)]
    assert alarms([*cloud, *left, *growing]) == [2, 45]


def test_a_plume_is_followed_while_a_drone_pans():
    pictures = [frame(n, (290 - 25 * n, 100, 310 - 25 * n, 120), pan=25 * n) for n in range(11)]
    assert alarms(pictures, seconds=1) == [5]


def test_masks_that_overlap_count_once_and_a_fire_that_outgrows_its_mask_alarms():
    corner = [100, 130, 106, 150]
    assert findings([frame(n, (100, 130, 120, 150)) for n in range(4)], masks=[corner, corner]) == [(2, None)]
    assert [reason for _, reason in findings(fire(0, 20), masks=[[95, 120, 125, 155]])] == ["masked", None]


def glints(count):
    """The lake shines for 4 frames in every 20."""
    return [frame(n, *only(n % 20 < 4, LAKE)) for n in range(20 * count)]


@pytest.mark.parametrize("restart_at", [None, 30])
def test_a_place_that_keeps_alarming_becomes_usual_and_smoke_elsewhere_still_alarms(restart_at):
    pictures = [*glints(3), *[frame(n, LAKE, plume(n)) for n in range(4)]]
    found = findings(pictures, restart_at=restart_at)
    assert found[:3] == [(2, None), (22, None), (42, "usual")]
    assert sorted(found[3:], key=str) == [(62, "usual"), (62, None)]


def test_a_fire_at_a_usual_place_alarms_as_it_outgrows_it():
    pictures = [*glints(2), *[frame(n, (220, 180 - 4 * n, 260, 195)) for n in range(8)]]
    assert findings(pictures)[2:] == [(42, "usual"), (44, None)]


def test_what_stays_much_longer_than_is_usual_there_alarms():
    assert findings([*glints(2), *[frame(n, LAKE) for n in range(12)]])[2:] == [(42, "usual"), (50, None)]


def shimmer(minutes):
    """Far under the threshold, but enough to be followed."""
    return [frame(n, LAKE, level=180) for n in range(minutes)]


def test_faint_noise_before_a_fire_does_not_count_as_its_age():
    judge = ViewJudge(DETECTOR, Rule())
    pictures = [*shimmer(30), *[frame(n, LAKE) for n in range(4)]]
    [finding] = [found for minute, picture in enumerate(pictures) for found in judge.see(picture, 60 * minute)]
    assert (finding.seen_for, finding.followed_for) == (60, 31 * 60)


def test_faint_noise_between_glints_does_not_make_long_smoke_usual_there():
    shining = [frame(n, LAKE, level=220) for n in range(12)]
    glint = [*shining[:4], *shimmer(16)]
    pictures = [*shimmer(40), *glint, *glint, *shining]
    assert findings(pictures)[2:] == [(81, "usual"), (90, None)]


def test_fires_that_start_in_one_place_time_after_time_never_become_usual():
    assert len(alarms([picture for _ in range(4) for picture in fire(12, 8)])) == 4


def test_a_fire_that_grows_over_hours_is_not_learnt_away():
    pictures = [frame(n, plume(n // 12), level=176 + n // 4) for n in range(120)]
    [number] = alarms(pictures, seconds=120)
    assert np.isclose((26 + number / 4) / 100, DETECTOR.card.threshold, atol=0.02)


def test_a_plume_that_format_1_had_raised_is_not_raised_again():
    track = {"first_seen": -300, "smallest": 144, "largest": 400, "sightings": [[*plume(0), -60, 9]], "raised": True}
    judge = ViewJudge(DETECTOR, Rule())
    judge.restore({"trackers": [[9, [track]], [9, []]]})
    assert [judge.see(picture, 60 * n) for n, picture in enumerate(fire(0, 5))] == [[]] * 5
    assert judge.still_seen == [1]
