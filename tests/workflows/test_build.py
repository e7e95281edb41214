import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from presets import with_small_batches
from torchvision.datasets import VOCDetection

import smoke_data
from smoke_data.datasets.manifest import edit_dataset
from smoke_data.rendering import scenery
from smoke_data.workflows import demo
from smoke_data.workflows.build.recipe_file import read_recipe

pytestmark = pytest.mark.usefixtures("small_batches")

REPOSITORY = Path(__file__).resolve().parents[2]


def small_demo(folder):
    with pytest.MonkeyPatch.context() as patch, with_small_batches():
        patch.setattr(demo, "CAMERAS", 6)
        patch.setattr("smoke_data.training.device.best_device", lambda: "cpu")  # A GPU does not repeat to the bit.
        patch.setattr(scenery, "SECONDS", 7)
        return smoke_data.demo(folder, gan_steps=60, detector_steps=3)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("démo with spaces")
    return folder, small_demo(folder)


@pytest.fixture
def recipe(built, tmp_path):
    return shutil.copytree(built[0], tmp_path / "moved") / "demo.toml"


def edit(recipe, old, new):
    assert old in recipe.read_text()
    recipe.write_text(recipe.read_text().replace(old, new))


def test_the_demo_runs_every_stage_and_says_that_it_is_rendered(built):
    folder, result = built
    assert result.ran[-8:] == [
        "import",
        "split",
        "train-gan",
        "translate",
        "filter",
        "release",
        "train-detector",
        "evaluate",
    ]
    assert "rendered" in str(result)
    assert all(path.exists() for name, path in result.outputs.items() if name != "drawn boxes")
    assert len(VOCDetection(folder / "release", "2007", "test")) == result.scores["images"] > 0


def test_two_builds_in_different_folders_give_the_same_release(built, tmp_path):
    small_demo(tmp_path)
    first, second = (
        {path.relative_to(root): path.read_bytes() for path in root.rglob("*") if path.is_file()}
        for root in (built[0] / "release", tmp_path / "release")
    )
    assert any(sample.synthetic for sample in smoke_data.open_dataset(tmp_path / "release").samples.values())
    assert len(first) > 80 and first == second
    assert (built[0] / "gan/GA.pth").read_bytes() == (tmp_path / "gan/GA.pth").read_bytes()


def test_a_build_with_nothing_to_do_and_the_help_load_no_torch(recipe):
    code = "import sys, smoke_data.cli; assert not smoke_data.build(sys.argv[1]).ran; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code, recipe], check=True)


def test_the_augmentation_experiment_trains_equal_arms_and_leaves_the_manifest_alone(cli, built, tmp_path):
    dataset = built[0] / "dataset"
    before = (dataset / "manifest.jsonl").read_bytes()
    trials = cli("experiment", "augmentation", "-d", dataset, "-o", tmp_path, "--steps", 1, "--from-scratch")["trials"]
    runs = {path.parent.name: json.loads(path.read_text()) for path in tmp_path.glob("*/result.json")}
    assert len(trials) == len(runs) == 6 and len({(run["steps"], run["real_images"]) for run in runs.values()}) == 1
    assert {name for name, run in runs.items() if run["synthetic_images"]} == {"smoke-exp-seed-0", "smoke-exp-seed-1"}
    assert len((tmp_path / "results.csv").read_text().splitlines()) == 7
    assert (dataset / "manifest.jsonl").read_bytes() == before


def test_litter_and_new_dates_change_nothing(cli, recipe):
    (recipe.parent / "labels/Thumbs.db").write_text("litter")
    next(recipe.parent.glob("labels/*.jpg")).touch()
    assert cli("build", recipe)["ran"] == []


def test_a_changed_strength_replaces_the_translations(cli, recipe):
    edit(recipe, "[train-detector]", "[translate]\nstrengths = 1.5\n[train-detector]")
    assert cli("build", recipe)["ran"][0] == "translate"
    samples = smoke_data.open_dataset(recipe.parent / "dataset").samples.values()
    assert {sample.translation.strength for sample in samples if sample.synthetic} == {1.5}


def test_a_changed_detector_redoes_only_the_detector_and_keeps_the_old_one(cli, recipe):
    edit(recipe, "steps = 3", "steps = 1")
    assert cli("build", recipe)["ran"] == ["train-detector", "evaluate"]
    assert (recipe.parent / "replaced/detector-1/weights.safetensors").exists()
    assert cli("build", recipe)["ran"] == []


def test_a_corrected_label_reaches_the_release_also_after_a_move(cli, recipe):
    plumes = [sample for sample in smoke_data.open_dataset(recipe.parent / "dataset").usable("test") if sample.boxes]
    for sample, just_moved in (plumes[0], True), (plumes[1], False):
        (recipe.parent / f"labels/{sample.id}.json").write_text(f'{{"imagePath": "{sample.id}.jpg", "shapes": []}}')
        ran = cli("build", recipe)["ran"]
        assert "evaluate" in ran and ("extract" in ran) == just_moved
        assert smoke_data.open_dataset(recipe.parent / "release").samples[sample.id].boxes == ()


def test_a_lost_source_leaves_the_dataset_and_own_labels_stay(cli, recipe):
    recipe.write_text(recipe.read_text().partition("[train-gan]")[0])
    with edit_dataset(recipe.parent / "dataset") as data:
        own = next(sample for sample in data.real() if sample.source == "camera-01.mp4")
        data.update(own, boxes=(box := smoke_data.Box("smoke", (1, 2, 30, 40)),), labels_from=None)
    for path in [*recipe.parent.rglob("camera-00*"), *recipe.parent.glob(f"labels/{own.id}.*")]:
        if path.parent.name in ("labels", "spring-summer"):
            path.unlink()
    cli("build", recipe)
    released = smoke_data.open_dataset(recipe.parent / "release").samples
    assert "camera-00.mp4" not in {sample.source for sample in released.values()}
    assert released[own.id].boxes == (box,)
    assert (recipe.parent / "replaced/dataset-1/manifest.jsonl").exists()


def test_another_datasets_score_is_never_taken_for_the_builds(cli, built, recipe, rendered):
    with edit_dataset(shutil.copytree(rendered, recipe.parent / "other")) as other:
        for sample in other.usable("test")[1:] + other.usable("train") + other.usable("val"):
            del other.samples[sample.id]
    assert cli("evaluate", recipe.parent / "detector", "-d", other.root)["images"] == 1
    result = cli("build", recipe)
    assert result["ran"] == ["evaluate"] and result["scores"]["images"] == built[1].scores["images"] > 1


def test_a_new_licence_keeps_the_translations_and_both_runs(cli, built, recipe):
    edit(recipe, "CC0-1.0", "MIT")
    cli("build", recipe)
    old, new = (smoke_data.open_dataset(folder / "release") for folder in (built[0], recipe.parent))
    assert [(s.id, s.sha256, s.split, "MIT") for s in old] == [(s.id, s.sha256, s.split, s.licence) for s in new]
    assert not {"gan-1", "detector-1"} & {path.name for path in (recipe.parent / "replaced").iterdir()}


def test_the_model_card_has_the_runs_data_scores_and_limits(built):
    folder, result = built
    card = (folder / "detector/MODEL_CARD.md").read_text("utf-8")
    data = smoke_data.open_dataset(folder / "dataset")
    real = [sum(not sample.synthetic for sample in data.usable(split)) for split in ("train", "val")]
    assert "| real images | {} | {} |".format(*real) in card and "CC0-1.0" in card
    assert f"| AP50 | {result.scores['ap50']:.3f} |" in card
    assert "one or two test cameras" in card.partition("## Limits")[2]


@pytest.mark.parametrize("name", ["laptop.toml", "meda-paper.toml"])
def test_the_shipped_recipes_are_valid(name, tmp_path):
    for folder in (
        "videos",
        "labelled",
        "clear",
        "cameras.csv",
        "../landscapes/spring-summer",
        "../landscapes/autumn-winter",
    ):
        (tmp_path / "footage" / folder).mkdir(parents=True)
    plan = read_recipe(Path(shutil.copy(REPOSITORY / "recipes" / name, tmp_path)))
    assert "minutes" not in plan.stages["train-detector"]
