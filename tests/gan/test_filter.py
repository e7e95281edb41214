from collections import Counter

import cv2
import numpy as np
import pytest
from landscapes import HEIGHT, WIDTH, label, landscape, plume, real, save, synthetic
from made_up import snapshot

import smoke_data
from smoke_data.datasets.manifest import edit_dataset
from smoke_data.gan.filter.filtering import amend

ORIGINAL = landscape(0, "spring-summer")
SOUND, NO_PLUME = landscape(0, "autumn-winter"), landscape(0, "autumn-winter", smoke=False)
DOWN, ACROSS = np.mgrid[:HEIGHT, :WIDTH][..., None]
CASES = {
    "sound": (SOUND, None),
    "brighter": (SOUND + 20, None),
    "erased": (NO_PLUME, "plume erased or faded"),
    "faded": ((SOUND + NO_PLUME) / 2, "plume erased or faded"),
    "invented": (SOUND + plume(45, 140) * (215 - SOUND), "smoke invented"),
    "invented, and dark": (SOUND + plume(45, 140) * (45 - SOUND), "smoke invented"),
    "a new bush": (SOUND + plume(45, 140) * ((140, 190, 60) - SOUND), None),
    "faint stripes": (SOUND + 3 * (ACROSS % 2), None),
    "blurred": (cv2.GaussianBlur(SOUND, (0, 0), 1.5), "structure damaged"),
    "inverted": (255 - SOUND, "structure damaged"),
    "moved": (np.roll(SOUND, 6, axis=0), "structure damaged"),
    "checkerboard": (SOUND + 8 * ((DOWN + ACROSS) % 2), "artefacts"),
    "hole": (SOUND * (np.hypot(DOWN - 150, ACROSS - 200) > 6), "artefacts"),
    "streak": (SOUND + (abs(ACROSS - 200) < 3) * np.array([-30, 5, 50]), "artefacts"),
    "copy": (ORIGINAL, "no real change"),
    "greener": (ORIGINAL + (ORIGINAL - SOUND) / 2, "season not changed"),
    "only a colour cast": (ORIGINAL * np.array([1.05, 0.92, 1.05]), "season not changed"),
    "only brighter": (ORIGINAL + 25, "season not changed"),
    "only darker": (0.85 * ORIGINAL, "season not changed"),
    "only another gamma": (255 * (ORIGINAL / 255) ** 0.8, "season not changed"),
}


@pytest.mark.parametrize("case", CASES)
def test_each_fault_is_rejected_for_its_reason(case, cli, dataset, tmp_path):
    picture, reason = CASES[case]
    save(picture, tmp_path / "made/view0_fake.png")
    cli("import", tmp_path / "made", "-d", dataset, "--synthetic")
    cli("filter", "-d", dataset)
    [line] = synthetic(dataset)
    assert (line["accepted"], line["translation"]["reason"]) == (reason is None, reason)


def test_a_verdict_from_before_the_season_was_judged_is_made_again(cli, dataset, tmp_path):
    save(ORIGINAL + 25, tmp_path / "made/view0.png")
    cli("import", tmp_path / "made", "-d", dataset, "--synthetic")
    with edit_dataset(dataset) as data:
        amend(data, synthetic(dataset)[0]["id"], scores={"change": 25.0})
    assert synthetic(dataset)[0]["accepted"]
    assert cli("filter", "-d", dataset)["reasons"] == {"season not changed": 1}


def test_imports_are_matched_by_name_and_counted(cli, dataset, tmp_path):
    save(SOUND, tmp_path / "made/view0.jpg")
    save(cv2.resize(SOUND, (256, 256)), tmp_path / "made/view2_fake.png")
    save(SOUND, tmp_path / "made/stranger.png")
    (tmp_path / "made/view4.png").write_text("not a picture")
    before = snapshot(dataset)
    assert "no real images" in cli.fails("import", tmp_path / "made/stranger.png", "-d", dataset, "--synthetic")
    assert snapshot(dataset) == before
    result = smoke_data.import_synthetic([tmp_path / "made"], dataset)
    assert (result.added, result.resized, len(result.set_aside)) == (2, 1, 2)
    originals = {line["id"]: line for line in real(dataset)}
    assert [originals[line["parent"]]["source"] for line in synthetic(dataset)] == ["view0.png", "view2.png"]
    assert all(line["season"] == "autumn-winter" and line["width"] == WIDTH for line in synthetic(dataset))
    assert smoke_data.import_synthetic([tmp_path / "made"], dataset).already_there == 2


def test_an_imported_translation_is_judged_again_when_boxes_change(cli, tmp_path):
    dataset = tmp_path / "data"
    save(ORIGINAL, tmp_path / "in/a.png")
    save(NO_PLUME, tmp_path / "made/a.png")
    cli("import", tmp_path / "in", "-d", dataset)
    cli("import", tmp_path / "made", "-d", dataset, "--synthetic")
    assert cli("filter", "-d", dataset)["unlabelled"] == 1
    label(tmp_path / "in/a.png")
    cli("import", tmp_path / "in", "-d", dataset)
    assert cli("filter", "-d", dataset)["reasons"] == {"plume erased or faded": 1}
    assert synthetic(dataset)[0]["boxes"] == real(dataset)[0]["boxes"]


def test_keep_spreads_over_groups_and_seasons_and_prefers_what_can_train(cli, dataset, tmp_path):
    rows = "".join(f"view{n}.png,{'big' if n < 6 else n}\n" for n in range(12))
    (tmp_path / "groups.csv").write_text("file,group\n" + rows)
    for name, views in {"train": range(8), "val": (8, 9), "test": (10, 11)}.items():
        (tmp_path / f"{name}.txt").write_text("".join(f"view{n}\n" for n in views))
    for n in range(12):
        save(landscape(n, ("spring-summer", "autumn-winter")[n % 2]), tmp_path / f"in/view{n}.png")
        save(landscape(n, ("autumn-winter", "spring-summer")[n % 2]), tmp_path / f"made/view{n}.png")
    cli("import", tmp_path / "in", "-d", dataset, "--metadata", tmp_path / "groups.csv")
    cli("split", "-d", dataset, "--lists", tmp_path)
    cli("import", tmp_path / "made", "-d", dataset, "--synthetic")
    assert cli("filter", "-d", dataset, "--keep", 4)["reasons"] == {"not among the best": 8}
    kept = [line for line in synthetic(dataset) if line["accepted"]]
    assert Counter(line["group"] for line in kept) == {"big": 2, "6": 1, "7": 1}
    assert Counter(line["season"] for line in kept) == {"spring-summer": 2, "autumn-winter": 2}
    assert cli("filter", "-d", dataset)["accepted"] == 12
