"""`render`, and what the other commands make of its images."""

import json
import shlex
import shutil
from dataclasses import replace

import numpy as np
import pytest
from made_up import manifest, put, snapshot, view, voc
from PIL import Image
from pycocotools.coco import COCO

import smoke_data
from smoke_data import Box, edit_dataset, open_dataset
from smoke_data.datasets.seen import Exposure
from smoke_data.detector.samples import choose_samples
from smoke_data.evaluation.folds import make_folds
from smoke_data.workflows.render import painting

COUNT = 8


def landscape(camera, size=(200, 150)):
    """Dark, textured land under a bright sky."""
    pixels = np.asarray(view(camera, size=size)) // 2
    pixels[: size[1] // 3] = (170, 190, 230)
    return Image.fromarray(pixels)


def split_as(data, lists, train, val, test):
    for split, cameras in {"train": train, "val": val, "test": test}.items():
        put(lists / f"{split}.txt", "\n".join(f"{camera}_{frame}" for camera in cameras for frame in range(2)))
    smoke_data.split(data, lists=lists, reset=True)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Four cameras, each with a boxed and a clear frame. Two are in train."""
    folder = tmp_path_factory.mktemp("render")
    for camera in range(4):
        for frame, boxes in enumerate([[("smoke", 10, 40, 40, 70)], []]):
            put(folder / f"in/{camera}/{camera}_{frame}.jpg", landscape(2 * camera + frame))
            put(folder / f"in/{camera}/{camera}_{frame}.xml", voc(*boxes, size=(200, 150)))
    smoke_data.import_images(folder / "in", folder / "plain", group_from_folder=True)
    split_as(folder / "plain", folder, [0, 1], [2], [3])
    smoke_data.render(shutil.copytree(folder / "plain", folder / "data"), count=COUNT)
    return folder


@pytest.fixture
def data(made, tmp_path):
    return shutil.copytree(made / "data", tmp_path / "data")


def renderings(dataset):
    return {line["id"]: line for line in manifest(dataset) if "rendering" in line}


def in_use(dataset):
    return {sample.id for sample in open_dataset(dataset).usable("train") if sample.synthetic}


def test_copies_of_train_images_keep_their_boxes_and_are_marked(cli, data):
    lines = {line["id"]: line for line in manifest(data)}
    for line in renderings(data).values():
        parent = lines[line["parent"]]
        assert line["split"] == parent["split"] == "train" and line["accepted"]
        assert line["boxes"][: len(parent["boxes"])] == parent["boxes"]
        assert len(line["boxes"]) == len(parent["boxes"]) + line["rendering"]["plumes"]
    assert cli("info", "-d", data)["rendered"] == {"in use": COUNT}
    audit = cli("audit", "-d", data)
    assert audit["balance"]["synthetic images that are rendered"] == {"train": COUNT, "val": 0, "test": 0, "none": 0}
    plumes = sum(line["rendering"]["plumes"] for line in renderings(data).values())
    assert plumes >= COUNT and audit["balance"]["boxes that are around rendered plumes"]["train"] == plumes
    assert not audit["warnings"]
    assert "no translations" in cli.fails("filter", "-d", data)


@pytest.mark.parametrize("size", [(200, 150), (1280, 720)])
def test_on_clear_footage_the_boxes_are_where_the_picture_changed(tmp_path, monkeypatch, size):
    for setting in "CLOUDS", "MASTS", "FOREGROUNDS", "LIGHT":
        monkeypatch.setattr(painting, setting, 0)
    original = put(tmp_path / "in/a.png", landscape(0, size))
    smoke_data.import_images(original, tmp_path / "data", negatives=True)
    put(tmp_path / "train.txt", "a")
    smoke_data.split(tmp_path / "data", lists=tmp_path)
    assert smoke_data.render(tmp_path / "data").plumes >= 4
    assert open_dataset(tmp_path / "data").classes == ["smoke"]
    for line in renderings(tmp_path / "data").values():
        before, after = (
            np.asarray(Image.open(p).convert("L"), float) for p in (original, tmp_path / "data" / line["file"])
        )
        change, outside = np.abs(after - before), np.ones(before.shape, bool)
        for box in line["boxes"]:
            left, top, right, bottom = map(int, box["xyxy"])
            assert 0 <= left < right <= size[0] and 0 <= top < bottom <= size[1]
            assert (change[top:bottom, left:right] > 5).mean() > 0.05
            outside[top:bottom, left:right] = False
        assert (change[outside] > 10).sum() <= 0.1 * (change > 10).sum()


def test_the_bytes_depend_on_the_options_and_only_what_is_missing_is_made(cli, made, data, tmp_path):
    again = shutil.copytree(made / "plain", tmp_path / "again")
    cli("render", "-d", again, "--count", 3, "--seed", 1)
    other_seed = {line["sha256"] for line in renderings(again).values()}
    assert cli("render", "-d", again, "--count", 3)["removed"] == 3
    result = cli("render", "-d", again, "--count", COUNT)
    assert (result["rendered"], result["up_to_date"]) == (COUNT - 3, 3)
    assert snapshot(again) == snapshot(data)
    assert other_seed.isdisjoint(line["sha256"] for line in renderings(again).values())

    lost, damaged, removed, *_ = renderings(again).values()
    (again / lost["file"]).unlink()
    (again / damaged["file"]).write_bytes(b"cut short")
    cli("remove", "-d", again, removed["id"])
    result = cli("render", "-d", again, "--count", COUNT)
    assert (result["rendered"], result["barred"]) == (2, 1)
    cli("remove", "-d", again, "--undo", "*-rendered-*")
    assert cli("render", "-d", again, "--count", COUNT)["rendered"] == 1
    assert renderings(again) == renderings(data) and snapshot(again / "synthetic") == snapshot(data / "synthetic")
    cli("render", "-d", again, "--count", 0)
    assert manifest(again) == manifest(made / "plain") and not any((again / "synthetic").iterdir())


def test_they_go_stale_with_their_original(cli, data, tmp_path):
    changed, gone = sorted({line["parent"] for line in renderings(data).values()})[:2]
    children = {id for id, line in renderings(data).items() if line["parent"] == changed}
    with edit_dataset(data) as dataset:
        dataset.set_boxes(dataset[changed], [Box("smoke", (100, 50, 130, 80))])
    assert in_use(data) == renderings(data).keys() - children
    assert "rendered images are stale" in cli("audit", "-d", data)["warnings"][0]
    assert cli("release", "-d", data, "-o", tmp_path / "out")["left_out"] == {"stale rendered images": len(children)}
    assert cli("render", "-d", data, "--count", COUNT)["rendered"] == len(children)
    assert all(renderings(data)[id]["boxes"][0]["xyxy"] == [100, 50, 130, 80] for id in children)
    cli("remove", "-d", data, gone)
    assert gone not in {line["parent"] for line in renderings(data).values()}


def test_the_cure_for_a_stale_one_keeps_the_others(cli, data):
    cli("render", "-d", data, "--count", 5, "--seed", 3)
    barred, stale, *_ = renderings(data).values()
    cli("remove", "-d", data, barred["id"])
    before = renderings(data).keys()
    with edit_dataset(data) as dataset:
        dataset.set_boxes(dataset[stale["parent"]], [Box("smoke", (100, 50, 130, 80))])
    _, cure = cli("audit", "-d", data)["warnings"][0].split("Cure: smoke-data ")
    assert cli(*shlex.split(cure))["removed"] == 0 and in_use(data) == before


def test_a_release_marks_them_also_where_a_name_holds_a_signed_number(cli, made, tmp_path):
    for path in (made / "in").glob("*/*.jpg"):
        put(tmp_path / f"in/{path.parent.name}/{path.stem}_+00060.jpg", Image.open(path))
    cli("import", tmp_path / "in", "-d", data := tmp_path / "data", "--negatives", "--group-from-folder")
    cli("split", "-d", data)
    cli("render", "-d", data, "--count", 3)
    cli("release", "-d", data, "-o", tmp_path / "out")
    assert len(list((tmp_path / "out").rglob("*_+00060-rendered-*.jpg"))) == 3


def test_nothing_of_a_held_out_image_trains_through_them(cli, data, tmp_path):
    assert not any(fold.rendered() for fold in make_folds(open_dataset(data), 4, seed=0))
    split_as(data, tmp_path, [0, 1], [3], [2])
    assert len(in_use(data)) == COUNT
    split_as(data, tmp_path, [0, 2], [3], [1])
    assert not in_use(data) and not cli("audit", "-d", data)["leaks"]
    cli("render", "-d", data, "--count", COUNT)
    assert {renderings(data)[id]["group"] for id in in_use(data)} == {"0", "2"}
    assert cli("tile", "-d", data, "-o", tmp_path / "tiles", "--size", 200, "--overlap", 0)["tiles"] == 8


def test_those_of_a_release_are_stale_under_another_split(cli, data, tmp_path):
    cli("release", "-d", data, "-o", tmp_path / "out")
    for train, other, usable in ([0, 1], 2, COUNT), ([0, 2], 1, 0):
        back = tmp_path / f"back-{other}"
        cli("import", tmp_path / "out", "-d", back)
        split_as(back, tmp_path, train, [3], [other])
        assert len(in_use(back)) == usable


def test_no_cloud_hides_a_far_plume_above_the_skyline():
    picture, plume = np.asarray(landscape(0)), np.array([[90.0, 30, 110, 45]])
    painter = painting.Painter.like([smoke_data.Sample("a", "a", "a", "a", 200, 150, "a")], "smoke")
    terrain, rng = painter.renderer.terrain(picture, "a"), np.random.default_rng(0)
    changed = np.array(
        [abs(painter.with_clouds(picture, terrain, plume, rng) - picture.astype(int)) for _ in range(40)]
    )
    assert (changed[..., 1] > 20).any(axis=(1, 2)).sum() >= 5
    assert (changed[:, 30:45, 90:110, 1] > 10).mean(axis=(1, 2)).max() <= 0.35


def test_they_follow_a_class_that_is_renamed(cli, made, data):
    cli("import", made / "in", "-d", data, "--rename", "smoke=plume")
    assert not in_use(data)
    cli("render", "-d", data, "--count", COUNT)
    assert open_dataset(data).classes == ["plume"]
    assert {box["label"] for line in manifest(data) for box in line["boxes"]} == {"plume"}


@pytest.mark.parametrize("format", ["voc", "yolo", "coco"])
def test_a_release_carries_them_and_they_come_back_synthetic(cli, data, tmp_path, format):
    out, expected = tmp_path / "out", renderings(data)
    assert cli("release", "-d", data, "-o", out, "--format", format)["synthetic"] == COUNT
    assert f"{COUNT} are rendered" in (out / "README.md").read_text()
    if format == "coco":
        train = COCO(out / "annotations/instances_train.json")
        counts = {image["file_name"]: len(train.imgToAnns[id]) for id, image in train.imgs.items()}
    else:
        mark = "<object>" if format == "voc" else "\n"
        counts = {f"{path.stem}.jpg": path.read_text().count(mark) for path in out.rglob("*-rendered-*.[xt][mx][lt]")}
    assert all(counts[f"{id}.jpg"] == len(line["boxes"]) for id, line in expected.items())

    cli("import", out, "-d", tmp_path / "back", "--keep-split")
    assert renderings(tmp_path / "back") == expected and in_use(tmp_path / "back") == expected.keys()
    assert cli("import", out, "-d", data)["unchanged"] == 8 + COUNT
    assert "not a real one" in cli.fails("import", next(out.rglob("*-rendered-*.jpg")), "-d", tmp_path / "alone")


def test_only_a_trainer_that_renders_nothing_itself_takes_them(made, data, quick, tmp_path):
    def chosen(dataset, **trainer):
        return choose_samples(open_dataset(dataset), Exposure(), final=False, **trainer)

    assert chosen(data, needs_smoke=False) == chosen(made / "plain", needs_smoke=False)
    assert chosen(data, with_history=True) == chosen(made / "plain", with_history=True)
    for rendered, taken in (quick.rendered, 0), (0, COUNT):
        preset = replace(quick, rendered=rendered, motion=0)
        run = smoke_data.train_detector(data, tmp_path / str(taken), preset=preset, steps=1, from_scratch=True)
        assert run.synthetic_images == taken


def test_a_recipe_renders_until_its_table_goes(made, tmp_path):
    recipe = f"[[import]]\npaths = {json.dumps(str(made / 'in'))}\ngroup-from-folder = true\n"
    path = put(tmp_path / "work.toml", recipe + "[render]\ncount = 2\nseed = 5")
    assert "render" in smoke_data.build(path).ran
    assert len(renderings(tmp_path / "work/release")) == 2
    assert not smoke_data.build(path).ran
    smoke_data.build(put(path, recipe))
    assert not renderings(tmp_path / "work/release")


def test_a_strip_of_land_is_drawn_on_and_a_tiny_image_is_set_aside(tmp_path):
    put(tmp_path / "in/strip.jpg", landscape(0, (200, 42)))
    put(tmp_path / "in/tiny.jpg", landscape(1, (20, 20)))
    smoke_data.import_images(tmp_path / "in", tmp_path / "data", negatives=True)
    smoke_data.split(tmp_path / "data", lists=put(tmp_path / "train.txt", "strip\ntiny").parent)
    result = smoke_data.render(tmp_path / "data")
    assert result.rendered == 4 and "tiny.jpg is too small" in str(result)


def test_what_cannot_be_rendered_is_refused_with_the_next_step(cli, made, tmp_path):
    cli("import", made / "in/0/0_0.jpg", "-d", tmp_path / "unlabelled")
    assert "--negatives" in cli.fails("render", "-d", tmp_path / "unlabelled")
    cli("import", made / "in", "-d", tmp_path / "fire", "--rename", "smoke=fire", "--group-from-folder")
    assert "Run `split`" in cli.fails("render", "-d", tmp_path / "fire")
    cli("split", "-d", tmp_path / "fire")
    assert "--rename" in cli.fails("render", "-d", tmp_path / "fire")
    assert "200,000" in cli.fails("render", "-d", tmp_path / "fire", "--count", 10**9)
