"""A plume that is too small for the working size is found in a large frame, by stand-in networks."""

import cv2
import numpy as np
import pytest

import smoke_data
from smoke_data.inference.card import Card
from smoke_data.inference.history import FrameMemory, encode_change
from smoke_data.inference.motion_input import FLATTENED
from smoke_data.rendering.scenery import Scene

SIDE = 14  # of a plume, in pixels
SMALLEST_SEEN = 10
FOUR_LEVELS = FLATTENED[encode_change(np.full((1, 1), 4.0)).item()]


def patches(is_marked, scale):
    """A patch that is too small to be known scores less than any detection."""
    found = cv2.connectedComponentsWithStats(is_marked.astype(np.uint8))[2][1:] * scale
    boxes = [
        [x, y, x + w, y + h, 0.9 if min(w, h) >= SMALLEST_SEEN else min(w, h) / 2000]
        for x, y, w, h, _ in found
        if max(w, h) < 30
    ]
    return np.array(boxes).reshape(1, -1, 5)


class Networks:
    """The still one finds what is pure red, and the motion one what has brightened since every earlier frame."""

    def __init__(self, classes=("smoke",)):
        self.pixels = 0
        self.detector = smoke_data.Detector(self.still, Card("stand-in", list(classes), 640), motion=self.motion)

    def still(self, pictures):
        self.pixels += pictures[..., 0].size
        return patches(cv2.inRange(pictures[0], (255, 0, 0), (255, 0, 0)) > 0, 1)

    def motion(self, inputs):
        return patches(inputs[0, ..., 3:-1].min(axis=2) > FOUR_LEVELS, 2)

    def in_last(self, frames):
        memory = FrameMemory()
        pasts = [self.detector.past_of(frame, 60 * minute, memory) for minute, frame in enumerate(frames)]
        return self.detector.detect(frames[-1], 0.1, pasts[-1])


def footage(size):
    """Three minutes of a mast that sways, with sensor noise."""
    rng, land = np.random.default_rng(0), cv2.resize(Scene(3, "spring-summer").landscape, size) // 4 * 3
    frames = []
    for sway in (4, -3), (-1.5, 0.5), (0, 0):
        frame = cv2.warpAffine(land, np.c_[np.eye(2), sway], size, borderMode=cv2.BORDER_REFLECT)
        frame += rng.integers(0, 5, (*frame.shape[:2], 1), np.uint8)
        frames.append(frame)
    return frames


@pytest.mark.parametrize("size", [(1280, 720), (1920, 1080)])
def test_faint_plumes_are_found_once_each_without_a_closer_look_by_the_still_network(size):
    frames, networks = footage(size), Networks()
    corners = [(6, 6), (700, 300), (size[0] - SIDE - 6, size[1] - SIDE - 6)]
    for left, top in corners:
        frames[-1][top : top + SIDE, left : left + SIDE] += 10
    found = sorted(detection.xyxy for detection in networks.in_last(frames))
    np.testing.assert_allclose(found, [(x, y, x + SIDE, y + SIDE) for x, y in corners], atol=2)
    assert networks.pixels <= 640 * 384


@pytest.mark.parametrize("classes, minutes", [(["smoke"], 1), (["fire", "smoke"], 3)])
def test_a_still_and_a_class_that_need_not_change_are_searched_everywhere(classes, minutes):
    frames = [footage((1920, 1080))[-1]] * minutes
    frames[-1][800 : 800 + SIDE, 1500 : 1500 + SIDE] = 255, 0, 0
    assert [found.xyxy for found in Networks(classes).in_last(frames)] == [(1500, 800, 1500 + SIDE, 800 + SIDE)]
