import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import safetensors.torch
import torch

import smoke_data
from smoke_data import Box, Budget
from smoke_data.core.boxes import Detections
from smoke_data.datasets.manifest import edit_dataset
from smoke_data.detector.augment.targets import Targets
from smoke_data.detector.learner import Batch, Learner
from smoke_data.detector.network.heat import attention_map
from smoke_data.detector.network.models import build_network
from smoke_data.detector.saved import load_network
from smoke_data.detector.transfer import inherit
from smoke_data.inference.card import read_card
from smoke_data.media.images import read_image
from smoke_data.training.budget import Clock

pytestmark = pytest.mark.usefixtures("small_batches")


def weights(run):
    return safetensors.torch.load_file(run / "weights.safetensors")


def changed_stages(before, after):
    return {int(key.split(".")[2]) for key in before if "stages" in key and not torch.equal(before[key], after[key])}


def test_frozen_stages_keep_weights_and_statistics_also_with_other_classes(cli, dataset, run, tmp_path):
    with edit_dataset(shutil.copytree(dataset, tmp_path / "data")) as data:
        for sample in data.real():
            data.update(sample, boxes=(*sample.boxes, Box("fire", (5, 5, 20, 20))))
    cli("train-detector", "-d", data.root, "-o", tmp_path / "run", "--init", run, "--freeze", 3, "--steps", 2)
    assert changed_stages(weights(run), weights(tmp_path / "run")) == {3}
    assert smoke_data.load_detector(tmp_path / "run").card.classes == ["smoke", "fire"]


def test_stages_are_released_deepest_first(quick):
    network, clock = build_network("meda-yolo-mobile", 1), Clock(Budget(8))
    learner = Learner(network, replace(quick, freeze=2, thaw=0.5), torch.device("cpu"), pretrained=False)
    pictures = np.random.default_rng(0).integers(256, size=(2, 64, 64, 3), dtype=np.uint8)
    learning = []
    while clock.progress < 1:
        before = {key: value.clone() for key, value in network.state_dict().items()}
        learner.step(Batch((pictures, Targets.of([Detections.of([8, 8, 40, 40])] * 2)), None), clock)
        clock.tick()
        learning.append(sorted(changed_stages(before, network.state_dict())))
    assert learning == [[2, 3]] * 2 + [[1, 2, 3]] * 2 + [[0, 1, 2, 3]] * 4


def test_another_model_takes_the_layers_that_fit(cli, dataset, run, quick, tmp_path):
    options = {"preset": replace(quick, optimiser="sgd"), "budget": Budget(1)}
    smoke_data.train_detector(dataset, first := tmp_path / "first", model="yolov5s", **options)
    smoke_data.train_detector(dataset, tmp_path / "next", model="m-yolo+se", init=first, freeze=3, seed=1, **options)
    before, after, name = weights(first), weights(tmp_path / "next"), "backbone.stages.2.1.merge.0.weight"
    assert torch.equal(before[name], after[name])
    torch.testing.assert_close(
        before["neck.downsample.0.0.weight"], after["neck.downsample.1.0.weight"], atol=1e-3, rtol=0
    )
    smoke_data.train_detector(dataset, tmp_path / "same", init=first, **options)
    assert json.loads((tmp_path / "same/detector.json").read_text())["model"] == "yolov5s"
    command = "train-detector", "-d", dataset, "-o", tmp_path / "no"
    assert "shares no layer" in cli.fails(*command, "--init", run, "--model", "yolov5s")
    assert "random weights" in cli.fails(*command, "--from-scratch", "--freeze", 1)
    assert "random weights" in cli.fails(*command, "--init", first, "--model", "uav-yolo", "--freeze", 1)


def test_small_smoke_leaves_out_whole_images(cli, dataset, run, tmp_path):
    train = smoke_data.open_dataset(dataset).usable("train")
    small = [s for s in train if all((x1 - x0) * (y1 - y0) < 50**2 for x0, y0, x1, y1 in (b.xyxy for b in s.boxes))]
    command = "train-detector", "-d", dataset, "--init", run, "--steps", 1, "--small-smoke"
    assert cli(*command, 50, "-o", tmp_path / "a")["real_images"] == len(small) < len(train)
    assert "larger size" in cli.fails(*command, 4, "-o", tmp_path / "b")


def test_the_heat_is_on_the_plume(dataset, run):
    data, card = smoke_data.open_dataset(dataset), smoke_data.load_detector(run).card
    sample = next(sample for sample in data.real() if sample.source == "c1-16.jpg")
    heat = attention_map(load_network(run, card), card, read_image(data.path(sample)))
    x0, y0, x1, y1 = map(int, sample.boxes[0].xyxy)
    assert heat.shape == (sample.height, sample.width) and heat[y0:y1, x0:x1].mean() > 2.5 * heat.mean()


@pytest.mark.parametrize("sees_time", [False, True])
def test_a_threshold_for_two_looks_is_not_handed_to_a_model_with_one(run, quick, sees_time):
    theirs = replace(read_card(run), threshold=0.3)
    card = replace(theirs, threshold=0.5, sees_time=sees_time, second_look=not sees_time)
    network = build_network(card.model, len(card.classes), sees_time)
    assert inherit(network, card, run, theirs, quick).threshold == (0.5 if sees_time else 0.3)
