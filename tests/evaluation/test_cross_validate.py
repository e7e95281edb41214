import shutil
from dataclasses import replace

import pytest
from made_up import snapshot
from predicting import perfectly, write_lines

import smoke_data
from smoke_data import SmokeDataError
from smoke_data.datasets.sample import Translation, boxes_hash
from smoke_data.detector.hyperparameters import Hyperparameters
from smoke_data.evaluation.folds import make_folds

CAMERAS = [f"camera-{number}" for number in range(10)]
TINY = {"preset": Hyperparameters(batches=((2, 64, 64),)), "steps": 1, "from_scratch": True, "device": "cpu"}


def groups(fold, split):
    return {sample.group for sample in fold if sample.split == split}


def timed_fire(data, chosen):
    """The first camera's chosen frames and three unlabelled ones, a minute apart."""
    own = [sample for sample in data if sample.group == CAMERAS[0]]
    unlabelled = [replace(sample, boxes=None) for sample in own if sample not in chosen][:3]
    frames = [*(sample for sample in own if sample in chosen), *unlabelled]
    return [replace(sample, captured=f"2024-06-01T12:0{minute}:00") for minute, sample in enumerate(frames)]


@pytest.mark.parametrize("count", [None, 2, 10])
def test_each_group_is_tested_once_and_one_fire_stays_in_one_split(dataset, count):
    data = smoke_data.open_dataset(dataset)
    for sample in data:
        if count != 10 and sample.group in CAMERAS[:2]:
            data.update(sample, event="ridge fire")
    folds = make_folds(data, count, seed=0)
    assert len(folds) == (count or 5)
    assert sorted(group for fold in folds for group in groups(fold, "test")) == CAMERAS
    for fold in folds:
        sizes = [len(groups(fold, split)) for split in ("train", "val", "test")]
        assert sum(sizes) == 10 and min(sizes) >= 1 and sizes[2] == 10 / len(folds)
        assert len({sample.split for sample in fold if sample.event}) <= 1


def test_translations_by_a_generator_that_saw_a_tested_camera_are_left_out(dataset):
    data = smoke_data.open_dataset(dataset)
    original = data.usable("train")[1]
    made = Translation("generator", boxes_hash(original.boxes))
    data.samples["made"] = replace(original, id="made", parent=original.id, accepted=True, translation=made)
    data.info.generator = "generator"

    def folds_that_train_on_it():
        return sum(sample.synthetic for fold in make_folds(data, 5, 0) for sample in fold.usable("train"))

    assert 0 < folds_that_train_on_it() < 5
    data.info.generator_seen = [sample.sha256 for sample in data.usable("train")]
    assert folds_that_train_on_it() == 0


def test_too_few_cameras_or_too_many_folds_are_refused(cli, dataset, tmp_path):
    assert "--folds 2 to 10" in cli.fails("cross-validate", "-d", dataset, "-o", tmp_path / "out", "--folds", 11)
    data = smoke_data.open_dataset(dataset)
    data.samples = {sample.id: sample for sample in data.usable("test")}
    with pytest.raises(SmokeDataError, match="smoke in 2 independent"):
        smoke_data.cross_validate(data, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_it_pools_the_folds_goes_on_where_it_stopped_and_can_be_compared(dataset, tmp_path):
    before, out, whole = snapshot(dataset), tmp_path / "folds", smoke_data.open_dataset(dataset)
    few = [sample for sample in whole if sample.group in CAMERAS[:4] and sample.source.endswith(("-0.jpg", "-19.jpg"))]
    dataset = replace(whole, samples={sample.id: sample for sample in [*few, *timed_fire(whole, few)]})
    result = smoke_data.cross_validate(dataset, out, folds=2, **TINY)
    assert (
        sorted(group for fold in result.folds for group in fold.test_groups) == list(result.per_camera) == CAMERAS[:4]
    )
    assert (result.images, result.plumes, result.cameras_seen) == (8, 4, False)
    assert [fold.plumes for fold in result.folds] == [2, 2] and "ap50" in result.folds[0].intervals
    assert snapshot(whole.root) == before
    assert [fold.alarms is not None for fold in result.folds] == [CAMERAS[0] in f.test_groups for f in result.folds]
    assert (result.alarms.fires, len(result.sequences)) == (1, 1) and "Fires found" in result.report.read_text()

    first, second = (fold.run / "weights.safetensors" for fold in result.folds)
    written, weights = first.stat().st_mtime_ns, second.read_bytes()
    shutil.rmtree(second.parent)
    tested = first.with_name("tested.json").stat().st_mtime_ns
    again = smoke_data.cross_validate(dataset, out, folds=2, false_alarms_per_day=None, **TINY)  # as the command does
    assert first.stat().st_mtime_ns == written and second.read_bytes() == weights
    assert first.with_name("tested.json").stat().st_mtime_ns == tested
    assert replace(again, fps=None) == replace(result, fps=None)
    with pytest.raises(SmokeDataError, match="other data"):
        smoke_data.cross_validate(dataset, out, folds=4, **TINY)

    perfect = write_lines(tmp_path / "perfect.jsonl", dataset, perfectly)
    ours, theirs = smoke_data.compare([result, perfect], dataset, tmp_path / "compared").models
    assert (ours.images, ours.ap50, ours.cameras_seen, theirs.ap50) == (8, result.ap50, False, 1)
