"""Which earlier frames a frame is compared with, and what the comparison shows."""

import cv2
import numpy as np
import pytest

import smoke_data
from smoke_data.inference.history import LAGS, Earlier, FrameMemory, Past, SampleHistory, decode_change, history_grey
from smoke_data.media.alignment import Reference
from smoke_data.media.images import write_image
from smoke_data.rendering.scenery import HEIGHT, WIDTH, Scene

LAND = Scene(3, "spring-summer").landscape


def change_between(before, now):
    return Past(history_grey(now, 640), [Earlier(60, history_grey(before, 640))]).change((WIDTH, HEIGHT))


@pytest.mark.parametrize("sway", [(0, 0), (0.6, -0.4), (9, 5)])
def test_a_faint_patch_is_all_that_shows_through_sway_and_a_change_of_exposure(sway):
    moved = cv2.warpAffine(LAND, np.c_[np.eye(2), sway], (WIDTH, HEIGHT), None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT)
    before = (230 * (moved / 255) ** 1.25).round().astype(np.uint8)
    now = LAND.copy()
    now[150:166, 200:216] += 10
    change = decode_change(change_between(before, now).maps[..., 0])
    assert change[76:82, 101:107].mean() == pytest.approx(10, abs=1.5)
    change[73:85, 98:110] = 0
    assert np.quantile(np.abs(change[6:-6, 6:-6]), 0.99) < 3


@pytest.mark.parametrize("sway", [(3.3, -1.6), (6, 3), (11, -7), (30, 4)])
def test_a_large_frame_keeps_its_history_however_far_the_mast_sways(sway):
    grain = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 120, (540, 960), np.uint8), (0, 0), 1)
    now = cv2.resize(LAND[..., 1], (960, 540)) // 2 + grain
    before = cv2.warpAffine(now, np.c_[np.eye(2), sway], (960, 540), None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT)
    assert Reference(now).shift_of(before) == pytest.approx(sway, abs=0.1)


def test_another_view_or_a_camera_that_has_turned_gives_no_history():
    assert change_between(Scene(4, "spring-summer").landscape, LAND) is None
    assert change_between(np.roll(LAND, 60, axis=1), LAND) is None


@pytest.mark.parametrize("seconds", [0.1, 1, 10, 60])
def test_at_any_frame_rate_a_few_frames_are_kept_and_they_are_about_the_lags_old(seconds):
    memory, grey = FrameMemory(), np.zeros((2, 2), np.uint8)
    for number in range(round(1300 / seconds)):
        past = memory.add(grey, number * seconds)
    assert [earlier.seconds_ago for earlier in past.earlier] == pytest.approx(LAGS, rel=0.3)
    assert len(memory) < 35


def test_slow_frames_stand_in_for_missing_ones_and_a_long_gap_or_the_future_gives_none():
    memory, grey = FrameMemory(), np.zeros((2, 2), np.uint8)
    pasts = [memory.add(grey, seconds) for seconds in (0, 5, 300, 600, 900, 9000, 8000)]
    ages = [past and [earlier.seconds_ago for earlier in past.earlier] for past in pasts]
    assert (ages[:2], ages[4], ages[5:]) == ([None, None], [300, 300, 300, 900], [None, None])


def test_a_dataset_gives_the_same_change_as_a_camera_does(tmp_path):
    memory = FrameMemory()
    for minute in range(5):
        picture, _ = Scene(3, "spring-summer").frame(4 * minute)
        write_image(tmp_path / f"frames/{1_700_000_000 + 60 * minute}.png", picture)
        live = memory.add(history_grey(picture, 640), 60 * minute)
    smoke_data.import_images(tmp_path / "frames", tmp_path / "data", group="north")
    data = smoke_data.open_dataset(tmp_path / "data")
    stored = SampleHistory(data, lambda _: 640).past(max(data, key=lambda sample: sample.captured))
    ours, theirs = (past.change((WIDTH, HEIGHT)) for past in (live, stored))
    assert np.array_equal(ours.maps, theirs.maps) and decode_change(ours.maps).max() > 20
