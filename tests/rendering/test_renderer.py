import numpy as np

from smoke_data import Box, Sample
from smoke_data.rendering.renderer import Renderer

NOTHING = np.zeros((0, 4))


def renderer_for(boxes):
    samples = [Sample("a", "a", "a", "a", 320, 320, "g", boxes=(Box("smoke", box),)) for box in boxes]
    return Renderer.of(samples, "smoke")


def view(sky_rows):
    picture = np.random.default_rng(0).integers(50, 110, (320, 320, 3), np.uint8)
    picture[:sky_rows] = 210
    return picture


def plumes_on(picture, renderer):
    rng, terrain = np.random.default_rng(0), renderer.terrain(picture, "g")
    return np.vstack([renderer.paste_plumes(picture.copy(), terrain, NOTHING, 1, rng) for _ in range(120)])


def test_plumes_are_placed_and_sized_as_the_datasets_own():
    far = plumes_on(view(100), renderer_for([(x, 90, x + 20, 110) for x in range(0, 300, 30)]))
    near = plumes_on(view(100), renderer_for([(0, 0, 300, y) for y in range(40, 320, 30)]))
    assert np.median(far[:, 3]) < 170 < np.median(near[:, 3])
    assert (far[:, 2] - far[:, 0]).max() < 230 < (near[:, 2] - near[:, 0]).max()
    assert near[:, 3].min() > 90, "no plume floats in the sky"


def test_plumes_that_all_reach_the_lower_edge_are_near():
    renderer = renderer_for([(x, 60, x + 240, 320) for x in range(0, 80, 8)])
    plumes = plumes_on(view(100), renderer)
    assert renderer.near_share == 1 and (plumes[:, 2] - plumes[:, 0]).max() > 230


def test_seen_from_above_a_box_holds_what_can_be_seen_and_no_cloud_is_drawn():
    picture, renderer, rng = view(0), renderer_for([]), np.random.default_rng(0)
    terrain, cut = renderer.terrain(picture, "g"), 0
    for _ in range(60):
        drawn = picture.copy()
        renderer.paste_clouds(drawn, terrain, NOTHING, 1, rng)
        boxes = renderer.paste_plumes(drawn, terrain, NOTHING, 1, rng)
        change = np.abs(drawn.astype(int) - picture)[..., 1]
        for x0, y0, x1, y1 in boxes.astype(int):
            inside = change[y0:y1, x0:x1]
            assert min(inside[:2].max(), inside[-2:].max(), inside[:, :2].max(), inside[:, -2:].max()) >= 4
            cut += min(x0, y0) == 0 or max(x1, y1) == 320
            inside[:] = 0
        assert change.max() <= (20 if len(boxes) else 0)
    assert cut > 3


def test_far_plumes_start_small_stand_upright_too_and_are_boxed_as_far_as_they_show():
    picture, rng = view(100), np.random.default_rng(0)
    renderer = renderer_for([(x, 50, x + 90, 110) for x in range(0, 200, 20)])
    terrain, sides = renderer.terrain(picture, "g"), []
    for _ in range(150):
        drawn = picture.copy()
        for box in renderer.paste_plumes(drawn, terrain, NOTHING, 1, rng):
            rows, columns = np.nonzero(np.abs(drawn.astype(int) - picture)[..., 1] >= 4)
            shown = np.array([np.ptp(columns), np.ptp(rows)])
            sides.append(box[2:] - box[:2])
            assert (0.7 * shown < sides[-1]).all() and (sides[-1] < 1.1 * shown + 7).all()
    widths, heights = np.transpose(sides)
    assert (widths * heights).min() < 14**2 and np.mean(heights > widths) > 0.2
