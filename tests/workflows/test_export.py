import json
import shutil
import subprocess
import sys

import numpy as np
import onnx
import pytest

import smoke_data
from smoke_data.rendering.scenery import Scene
from smoke_data.workflows import export


def test_an_export_carries_the_card_scores_as_its_run_and_holds_no_path(cli, run, exported, rendered, tmp_path):
    ours, theirs = (cli("evaluate", model, "-d", rendered, "-o", tmp_path) for model in (exported, run))
    assert ours["ap50"] == pytest.approx(theirs["ap50"], abs=0.02)
    assert (ours["threshold"], ours["cameras_seen"]) == (theirs["threshold"], False)
    onnx.checker.check_model(exported / "model.onnx")
    assert b"smoke_data" not in (exported / "model.onnx").read_bytes()
    assert cli("export", run, "-o", exported)["box_iou"] > 0.95
    assert "not empty" in cli.fails("export", run, "-o", exported, "--int8")


@pytest.mark.parametrize("shape", [(20, 30), (250, 130), (100, 384)])
def test_any_shape_gives_the_runs_boxes(run, exported, shape, monkeypatch):
    monkeypatch.setenv("SMOKE_DATA_FP32", "1")
    picture = Scene(1, "spring-summer").frame(16)[0][-shape[0] :, -shape[1] :]
    ours, theirs = (smoke_data.load_detector(model, device="cpu").find(picture)[:3] for model in (exported, run))
    np.testing.assert_allclose(ours.xyxy, theirs.xyxy, atol=0.05)
    np.testing.assert_allclose(ours.score, theirs.score, atol=0.05)


@pytest.mark.parametrize("format, weights", [("onnx", "model.onnx"), ("openvino", "model.bin")])
def test_int8_finds_the_plumes_and_loads_neither_torch_nor_telemetry(
    cli, run, exported, rendered, tmp_path, monkeypatch, format, weights
):
    monkeypatch.setattr(export, "write_onnx", lambda _, path: shutil.copy(exported / "model.onnx", path))  # the same
    cli("export", run, "-o", tmp_path / "model", "--format", format, "--int8")
    assert (tmp_path / "model" / weights).stat().st_size < (run / "weights.safetensors").stat().st_size / 2.5
    code = """import sys, smoke_data.cli, smoke_data as s; model, data, out = sys.argv[1:]
print(s.evaluate(model, data).ap50, s.detect(model, [data + "/images"], out).frames); s.watch, s.replay
assert "torch" not in sys.modules and not sys.modules["openvino_telemetry"]"""
    printed = subprocess.check_output([sys.executable, "-c", code, tmp_path / "model", rendered, tmp_path / "out"])
    assert float(printed.split()[0]) > cli("evaluate", run, "-d", rendered, "-o", tmp_path)["ap50"] - 0.15


def test_an_export_that_differs_from_its_run_is_not_kept(cli, run, exported, tmp_path, monkeypatch):
    def mirrored(_network, path):
        model = onnx.load(exported / "model.onnx")
        first = next(weight for weight in model.graph.initializer if weight.dims[1:] == [3, 3, 3])
        first.CopyFrom(onnx.numpy_helper.from_array(-onnx.numpy_helper.to_array(first), first.name))
        onnx.save(model, path)

    monkeypatch.setattr(export, "write_onnx", mirrored)
    assert "differs too much" in cli.fails("export", run, "-o", tmp_path / "model")
    assert not [path for path in tmp_path.iterdir() if path.suffix != ".lock"]


def test_a_damaged_export_and_a_run_without_frames_are_named(cli, run, exported, rendered, tmp_path):
    (shutil.copytree(exported, tmp_path / "model") / "model.onnx").write_bytes(b"cut")
    assert "damaged" in cli.fails("detect", tmp_path / "model", rendered / "images", "-o", tmp_path / "out")
    shutil.copytree(run, tmp_path / "run", ignore=shutil.ignore_patterns("frames"))
    assert "with -d" in cli.fails("export", tmp_path / "run", "-o", tmp_path / "new", "--int8")
    assert json.loads((exported / "export.json").read_text())["frames"] == 30
