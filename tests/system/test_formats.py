"""What earlier versions wrote must open, whole. Each `format-N.tar.xz` came from `make_fixture.py` of its day."""

import json
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch

import smoke_data
from smoke_data.alarms.cameras.camera import Camera
from smoke_data.alarms.watching.bookmark import fingerprint
from smoke_data.detector.network.models import build_network
from smoke_data.detector.saved import load_network
from smoke_data.inference.card import Card
from smoke_data.media.images import read_image


@pytest.fixture(params=sorted(Path(__file__).parent.glob("format-*.tar.xz")), ids=lambda path: path.name)
def old(request, tmp_path, monkeypatch):
    subprocess.run(["tar", "-xf", request.param], cwd=tmp_path, check=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SMOKE_DATA_FP32", "1")


def lines(file):
    return [json.loads(line) for line in Path(file).read_text().splitlines()]


def test_a_dataset_and_a_release_keep_every_field(cli, old):
    for folder in "dataset", "release":
        opened = [json.loads(json.dumps(s.to_json())) for s in smoke_data.open_dataset(folder).samples.values()]
        assert all(a.items() <= b.items() for a, b in zip(lines(f"{folder}/manifest.jsonl"), opened, strict=True))
    cli("verify", "release")
    assert cli("release", "-d", "dataset", "-o", "again")["synthetic"] == 1
    assert lines("again/manifest.jsonl") == lines("release/manifest.jsonl")


def test_a_detector_finds_what_it_found(cli, old):
    [expected] = lines("found/detections.jsonl")
    cli("detect", "detector", min(Path("dataset/images").iterdir()), "-o", "now", "--threshold", 0, "--device", "cpu")
    [found] = lines("now/detections.jsonl")
    best = [[[d["score"], *d["xyxy"]] for d in line["detections"][:1]] for line in (found, expected)]
    np.testing.assert_allclose(*best, rtol=0.01, atol=0.01)
    assert best[0] and cli("evaluate", "detector", "-d", "release")["images"] == 2


def test_a_detector_is_continued_with_its_own_network(cli, old):
    cli("train-detector", "-d", "dataset", "-o", "more", "--init", "detector", "--steps", 1, "--freeze", 4)
    before, after = (safetensors.torch.load_file(f"{run}/weights.safetensors") for run in ("detector", "more"))
    backbone = [name for name in before if name.startswith("backbone")]
    assert all(torch.equal(before[name], after[name]) for name in backbone)


def test_a_generator_translates_as_it_did(cli, old):
    data = smoke_data.open_dataset("dataset")
    before = {sample.id: read_image(data.path(sample)) for sample in data.samples.values() if sample.synthetic}
    assert cli("translate", "-d", "dataset", "--gan", "gan", "--train-only")["up_to_date"] == len(before) == 2
    cli("remove", "-d", "dataset", "--generator", "*")
    cli("translate", "-d", "dataset", "--gan", "gan", "--train-only", "--device", "cpu")
    data = smoke_data.open_dataset("dataset")
    assert all(np.abs(read_image(data.path(data.samples[id])) - before[id].astype(int)).mean() < 0.5 for id in before)


def test_an_interrupted_run_goes_on(cli, old):
    command = "train-detector", "-d", "dataset", "-o", "interrupted", "--steps", 2, "--from-scratch"
    assert "--resume" in cli.fails(*command)
    assert cli(*command, "--resume")["steps"] == 2


@pytest.mark.parametrize(
    ("file", "command"),
    [
        ("dataset/dataset.json", "split -d dataset"),
        ("release/dataset.json", "evaluate detector -d release"),
        ("detector/detector.json", "detect detector dataset -o now"),
        ("interrupted/settings.json", "train-detector -d dataset -o interrupted --steps 2 --from-scratch --resume"),
        ("gan/settings.json", "translate -d dataset --gan gan"),
    ],
)
def test_a_newer_format_is_refused(cli, old, file, command):
    Path(file).write_text(json.dumps(json.loads(Path(file).read_text()) | {"format": 99}))
    assert "from a newer smoke-data. Upgrade" in cli.fails(*command.split())


def test_the_first_names_of_the_papers_neck_still_load(tmp_path):
    """The fixture's detector has the other neck."""
    card = Card("yolov5s", ["smoke"], 64)
    weights = {name: value.contiguous() for name, value in build_network(card.model, 1).state_dict().items()}
    first_names = {"top_down": "merge_up", "bottom_up": "merge_down", "downsample": "halve"}
    stored = {".".join(first_names.get(part, part) for part in name.split(".")): weights[name] for name in weights}
    assert stored.keys() != weights.keys()
    safetensors.torch.save_file(stored, tmp_path / "weights.safetensors")
    torch.testing.assert_close(dict(load_network(tmp_path, card).state_dict()), weights)


def test_a_bookmark_from_before_the_second_look_still_matches():
    """Otherwise an upgrade would score recordings anew, and raise their alarms again."""
    camera, card = Camera("north", Path("north")), Card("meda-yolo-mobile", ["smoke"], 640)
    assert fingerprint(camera, card) == "0e57df07fa4a1061" != fingerprint(camera, replace(card, second_look=True))
