import weakref

import smoke_data
from smoke_data.detector import frames


def test_training_holds_few_of_a_large_datasets_pictures_and_learns_the_same(rendered, quick, tmp_path, monkeypatch):
    options = {"preset": quick, "from_scratch": True, "budget": smoke_data.Budget(12), "device": "cpu"}
    smoke_data.train_detector(rendered, tmp_path / "held", **options)
    load, loaded, held = frames.Frames._load, [], []

    def counting(self, index):
        loaded.append(weakref.ref(frame := load(self, index)))
        held.append(sum(reference() is not None for reference in loaded))
        return frame

    monkeypatch.setattr(frames, "CACHE_BYTES", 0)
    monkeypatch.setattr(frames.Frames, "_load", counting)
    monkeypatch.setattr("smoke_data.parallel.WORKERS", 2)
    assert smoke_data.train_detector(rendered, tmp_path / "streamed", **options).real_images == 30
    assert len(loaded) > 60 and max(held) <= 8 + 2 * 3
    assert len({(tmp_path / run / "weights.safetensors").read_bytes() for run in ("held", "streamed")}) == 1
