from statistics import NormalDist

import numpy as np
import pytest

from smoke_data.core.boxes import Detections
from smoke_data.evaluation.false_alarms import ClearFootage
from smoke_data.inference.detector import Findings

AN_HOUR, MEAN, SPREAD = 30, 0.2, 0.09  # Near-alarms come this often, and their peaks are normal.


def footage(hours, seed):
    return ClearFootage(np.random.default_rng(seed).normal(MEAN, SPREAD, AN_HOUR * hours).tolist(), hours)


@pytest.mark.parametrize("hours, within", [(8, 3), (240, 1.5)], ids=["estimated", "counted"])
def test_the_threshold_gives_about_the_rate_that_was_asked_for(hours, within):
    """The estimate assumes a longer tail than these peaks have."""
    thresholds = np.array([footage(hours, seed).threshold(per_day=1) for seed in range(200)])
    true_rates = [24 * AN_HOUR * (1 - NormalDist(MEAN, SPREAD).cdf(threshold)) for threshold in thresholds]
    assert footage(hours, 0).can_show(1) == (hours == 240) and 1 / within < np.median(true_rates) < 1.5


def test_estimates_from_a_few_hours_are_right_and_agree_where_peaks_have_the_tail_of_recorded_lookouts():
    peaks = MEAN + np.random.default_rng(0).exponential(0.04, (200, AN_HOUR * 8))
    thresholds = [ClearFootage(one.tolist(), 8).threshold(per_day=1) for one in peaks]
    assert np.mean(thresholds) == pytest.approx(MEAN + 0.04 * np.log(24 * AN_HOUR), abs=0.01)
    assert np.std(thresholds) < 0.02


def test_a_lake_that_is_in_every_frame_counts_once():
    clear = ClearFootage()
    clear.add((60 * minute, Findings(Detections.of([10, 10, 40, 30], 0.6), False)) for minute in range(61))
    assert (clear.peaks, clear.hours) == (pytest.approx([0.6]), 1)


def test_a_fire_that_nobody_noticed_in_the_clear_footage_does_not_deafen_the_detector():
    clear = footage(8, seed=0)
    assert (clear + ClearFootage([0.95])).threshold(per_day=2) < clear.threshold(per_day=2) + 0.05


def test_a_few_strong_near_alarms_in_calm_footage_are_not_averaged_away():
    assert ClearFootage([0.7, 0.68, 0.66], hours=2).threshold(per_day=2) > 0.66
