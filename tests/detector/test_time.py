"""From one camera's smoke-free footage to an alarm. The smoke and the shadow here are not the trainer's."""

import json
import shutil

import cv2
import numpy as np
import pytest
from interrupting import interrupted_once_there_is

import smoke_data
from smoke_data.alarms.rule.judge import Rule, ViewJudge
from smoke_data.inference.history import FrameMemory
from smoke_data.media.images import write_image
from smoke_data.rendering.scenery import Scene

START = 1_700_000_000
LAND = cv2.resize(Scene(2, "spring-summer").landscape, (256, 192), interpolation=cv2.INTER_AREA).astype(np.float32)
X, Y = np.meshgrid(np.arange(256, dtype=np.float32), np.arange(192, dtype=np.float32))
SOURCE = 120, 130
THRESHOLD = 0.36  # A network that has trained this briefly is less sure of everything than the default allows for.
SMALL = smoke_data.Recipe(batches=((1, 128, 96),), motion=10, checks=1, zoom=(0.8, 1.2), colour=0.3, clutter=0.2)


def photographed(picture, seconds):
    """With a sensor's noise, and an exposure that drifts."""
    noise = np.random.default_rng(round(30 * seconds)).standard_normal((192, 256, 1), np.float32)
    return (picture * (1 + 0.04 * np.sin(seconds / 200)) + 1.5 * noise).clip(0, 255).astype(np.uint8)


def clear(seconds):
    return photographed(LAND, seconds)


def smoke(seconds, since):
    """Puffs that leave one point and rise, some 20 px in the first minute and 45 px in five."""
    reach = 2.6 * max(seconds - since, 0) ** 0.5
    depth = np.zeros_like(X)
    for puff in np.linspace(0, min(reach, 60), 9) if reach else ():
        x, y = SOURCE[0] + 0.4 * puff + 2 * np.sin(puff + seconds / 25), SOURCE[1] - puff
        depth += 0.6 * np.exp(-((X - x) ** 2 + (Y - y) ** 2) / (2 + 0.2 * puff) ** 2)
    return photographed(LAND + (1 - np.exp(-depth))[..., None] * (205 - LAND), seconds)


def shadow(seconds, since):
    """It reaches the same place at that time, and crosses it at 10 px a minute."""
    inside = ((X - SOURCE[0] + 20 - (seconds - since) / 6) / 30) ** 2 + ((Y - SOURCE[1] + 8) / 9) ** 2
    return photographed(LAND * (1 - 0.35 * np.exp(-(inside**2)))[..., None], seconds)


def write_minutes(folder, scene, minutes):
    for minute in minutes:
        write_image(folder / f"{START + 60 * minute}.jpg", scene(60 * minute))
    return folder


@pytest.fixture(scope="module")
def footage(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("time")
    cli("import", write_minutes(folder / "north", clear, range(110)), "-d", folder / "data", "--negatives")
    cli("split", "-d", folder / "data")
    return folder / "data"


@pytest.fixture(scope="module")
def trained(footage):
    """So brief a run is sound only with some seeds, and another processor or torch is like another seed."""
    options = {"preset": SMALL, "steps": 450, "seed": 1, "from_scratch": True}
    return smoke_data.train_detector(footage, footage.parent / "run", **options)


def test_a_run_on_smoke_free_footage_says_what_its_figures_rest_on(trained):
    assert trained.sees_time and trained.val_ap50 > 0 and trained.threshold >= 0.47
    assert "on rendered plumes" in str(trained) and "2 false alarms a camera-day, estimated" in str(trained)
    assert "rendered" in (trained.folder / "MODEL_CARD.md").read_text()


@pytest.mark.parametrize(
    ("times", "since", "latest"),
    [
        pytest.param([0, 20, *np.arange(90, 95.2, 1 / 30)], 30, 96, id="30 a second"),
        pytest.param(range(140, 400, 10), 200, 380, id="every 10 s"),
        pytest.param(range(0, 2400, 300), 1000, 1800, id="every 5 min"),
    ],
)
def test_a_growing_plume_is_found_and_a_shadow_that_crosses_its_place_is_not(trained, times, since, latest):
    def alarms(scene):
        judge = ViewJudge(detector, Rule(), THRESHOLD)
        return [(time, found.detection) for time in times for found in judge.see(scene(time, since), time)]

    detector = smoke_data.load_detector(trained)
    (time, detection), *_ = alarms(smoke)
    left, top, right, bottom = detection.xyxy
    assert since < time <= latest and left < SOURCE[0] + 20 and right > SOURCE[0] and top < SOURCE[1] and bottom > 90
    assert alarms(shadow) == []


def test_an_export_uses_history_as_its_run_does_in_detect_and_watch(cli, trained, tmp_path):
    model = smoke_data.export(trained, tmp_path / "model", format="openvino", int8=True).out  # made from the ONNX files
    frames = write_minutes(tmp_path / "north", lambda seconds: smoke(seconds, 150), range(5))
    cli("detect", model, frames, "-o", tmp_path / "found", "--threshold", THRESHOLD)
    lines = [json.loads(line) for line in (tmp_path / "found/detections.jsonl").read_text().splitlines()]
    run, memory = smoke_data.load_detector(trained), FrameMemory()
    for minute, path in enumerate(sorted(frames.iterdir())):
        expected = run.detect(path, THRESHOLD, run.past_of(path, 60 * minute, memory))
    assert lines[-1]["detections"][0]["score"] == pytest.approx(expected[0].score, abs=0.05)
    assert expected != run.detect(path, THRESHOLD) and not any(line["detections"] for line in lines[1:3])
    assert cli("watch", model, frames, "-o", tmp_path / "alarms", "--threshold", THRESHOLD)["alarms"] == 1


def test_learning_from_a_few_smoke_free_frames_alone_does_not_forget_smoke(cli, trained, tmp_path):
    frames = write_minutes(tmp_path / "south", lambda seconds: shadow(seconds, 0), range(300, 304))
    cli("import", frames, "-d", tmp_path / "marked", "--negatives")
    (tmp_path / "train.txt").write_text("\n".join(path.stem for path in frames.iterdir()))
    cli("split", "-d", tmp_path / "marked", "--lists", tmp_path)
    result = cli(
        "train-detector", "-d", tmp_path / "marked", "-o", tmp_path / "new", "--init", trained.folder, "--steps", 8
    )
    assert (result["threshold"], result["threshold_from"], result["sees_time"]) == (trained.threshold, "init", True)
    fire = write_minutes(tmp_path / "north", lambda seconds: smoke(seconds, 150), range(5))
    assert cli("watch", tmp_path / "new", fire, "-o", tmp_path / "alarms", "--threshold", THRESHOLD)["alarms"] == 1


def test_a_release_and_a_resumed_run_give_the_same_weights_with_history_and_mining(cli, footage, tmp_path):
    with smoke_data.edit_dataset(shutil.copytree(footage, tmp_path / "data")) as data:
        for number, sample in enumerate(sorted(data, key=lambda sample: sample.captured)):
            if number % 2 or 12 < number < 70:
                data.update(sample, boxes=None)  # These serve as history alone.
    cli("release", "-d", tmp_path / "data", "-o", tmp_path / "release")
    options = {"preset": smoke_data.Recipe(batches=((2, 64, 64),), checks=2), "steps": 40, "from_scratch": True}
    smoke_data.train_detector(tmp_path / "data", tmp_path / "whole", device="cpu", **options)
    with interrupted_once_there_is(tmp_path / "broken/checkpoint.pt"):
        smoke_data.train_detector(tmp_path / "release", tmp_path / "broken", device="cpu", **options)
    smoke_data.train_detector(tmp_path / "release", tmp_path / "broken", device="cpu", resume=True, **options)
    for name in "weights.safetensors", "detector.json":
        assert (tmp_path / "whole" / name).read_bytes() == (tmp_path / "broken" / name).read_bytes()
