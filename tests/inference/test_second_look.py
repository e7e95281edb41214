"""A still is also searched at half the working size, here by stand-in networks."""

import numpy as np
import pytest

import smoke_data
from smoke_data.inference.card import Card

LARGE, PART, THIN, LAND = (100, 100, 400, 300), (100, 220, 180, 300), (500, 50, 508, 130), (420, 200, 620, 460)


def detector_that_sees(first, second, second_look=True):
    """Each look's candidates are a box in the pixels of a frame 640 wide, and a score for smoke and for fire."""

    def network(pictures):
        scale = pictures.shape[2] / 640
        rows = [[*np.multiply(box, scale), *scores] for box, *scores in (first if scale == 1 else second)]
        return np.reshape(rows, (1, -1, 6))

    card = Card("stand-in", ["smoke", "fire"], 640, second_look=second_look)
    return smoke_data.Detector(network, card, closer_look=False)


def scores(detector, scale=1, threshold=0):
    found = detector.detect(np.zeros((480 * scale, 640 * scale, 3), np.uint8), threshold)
    return {tuple(round(edge / scale) for edge in one.xyxy): one.score for one in found}


@pytest.mark.parametrize("scale", [1, 3])
def test_a_whole_plume_outranks_its_part_and_a_thin_one_needs_no_second_look(scale):
    first = [(PART, 0.72, 0), (LAND, 0.6, 0), (LARGE, 0.5, 0), (THIN, 0.55, 0)]
    detector = detector_that_sees(first, [(LARGE, 0.8, 0), ((20, 20, 40, 40), 0.8, 0)])
    assert scores(detector, scale) == pytest.approx({LARGE: 0.7, THIN: 0.55, PART: 0.48, LAND: 0.4})
    assert list(scores(detector, scale, threshold=0.5)) == [LARGE, THIN]


def test_another_class_in_the_same_place_is_no_support():
    found = detector_that_sees([(LARGE, 0.9, 0)], [(LARGE, 0, 0.6)]).detect(np.zeros((480, 640, 3), np.uint8), 0)
    assert [(one.label, one.score) for one in found] == [("smoke", 0.6), ("fire", 0.4)]


@pytest.mark.parametrize("second", [[], [((100, 100, 400, 460), 0.88, 0)]])
def test_a_plain_plume_passes_an_uncalibrated_threshold_whatever_the_second_look_makes_of_it(second):
    assert scores(detector_that_sees([((100, 100, 400, 260), 0.9, 0)], second), threshold=0.5)


def test_a_run_whose_threshold_was_set_for_one_look_keeps_to_one():
    assert scores(detector_that_sees([(PART, 0.8, 0)], [(LARGE, 0.9, 0)], second_look=False)) == {PART: 0.8}


def test_the_default_model_takes_it_on_stills(run):
    assert smoke_data.load_detector(run).card.second_look
