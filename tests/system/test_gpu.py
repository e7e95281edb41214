"""Where there is a GPU, the other tests use it too. These compare it with the CPU."""

import shutil

import numpy as np
import pytest
import torch

import smoke_data
from smoke_data.media.images import read_image

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


def test_a_run_scores_alike_on_both(run, rendered, tmp_path):
    gpu, cpu = (smoke_data.evaluate(run, rendered, device=name, out=tmp_path / name) for name in ("cuda", "cpu"))
    assert gpu.ap50 == pytest.approx(cpu.ap50, abs=0.05) and gpu.ap50 > 0.3


def test_a_card_without_bf16_learns_in_fp16(rendered, quick, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda *_: (7, 5))
    budget = smoke_data.Budget(steps=600)
    assert smoke_data.train_detector(rendered, tmp_path, preset=quick, from_scratch=True, budget=budget).val_ap50 > 0.2


def test_a_generator_translates_alike_on_both(inputs, tmp_path):
    pictures = []
    for name in "cuda", "cpu":
        smoke_data.translate(shutil.copytree(inputs / "data", tmp_path / name), inputs / "gan", device=name)
        data = smoke_data.open_dataset(tmp_path / name)
        pictures.append([read_image(data.path(sample)) for sample in data.samples.values() if sample.synthetic])
    assert np.abs(np.subtract(*pictures, dtype=int)).mean() < 1
