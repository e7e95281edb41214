import pytest

from smoke_data.core.boxes import Detections
from smoke_data.inference.tracking import Rule, Tracker

NEW_VIEW = 0.12  # what is taken off in frames with history, until the view is known


def strengths(scores, histories):
    """Of one plume, in frames a minute apart."""
    tracker, found = Tracker(), []
    for minute, (score, has_history) in enumerate(zip(scores, histories, strict=True)):
        seen = tracker.update(Detections.of([10, 10, 30, 30], score), 60 * minute, Rule(), has_history)
        found.append(seen[0][1] if seen else 0)
    return found


def test_with_history_two_frames_suffice_and_without_it_three():
    assert strengths([0.4] * 6, [True] * 6) == pytest.approx([0, *[0.4 - NEW_VIEW] * 5])
    assert strengths([0.4] * 9, [False] * 9) == pytest.approx([0, 0, *[0.4] * 7])


def test_a_lake_in_a_cameras_first_frame_does_not_outvote_the_frames_with_history():
    assert strengths([0.9, 0.2, 0.2], [False, True, True]) == pytest.approx([0, *[0.2 - NEW_VIEW] * 2])


@pytest.mark.parametrize("gap", [0, 0.15])
def test_a_plume_that_is_seen_in_every_other_frame_counts(gap):
    assert strengths([0.9, gap, 0.9, gap, 0.9], [True] * 5) == pytest.approx([0, 0, 0, 0, 0.9 - NEW_VIEW])


def test_faint_sightings_between_plain_ones_count_no_less_than_none():
    assert strengths([0.7, 0.25, 0.7, 0.25, 0.7], [True] * 5)[-1] == pytest.approx(0.7 - NEW_VIEW)


def test_one_strong_frame_is_no_plume():
    assert strengths([0.15, 0, 1, 0, 0], [True] * 5) == [0] * 5
    assert strengths([0.18, 0.18, 1, 0.18, 0.18], [True] * 5) == [0] * 5
