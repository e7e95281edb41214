import json
import shutil
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import safetensors.torch
import timm
import torch
from interrupting import interrupted_once_there_is
from landscapes import landscape, pixels, real, save, synthetic
from made_up import manifest, snapshot

import smoke_data
from smoke_data import Sample
from smoke_data.gan import loop, training
from smoke_data.gan.domains import gather_domains, thin_one_sided
from smoke_data.gan.hyperparameters import PRESETS
from smoke_data.gan.losses import plume_loss
from smoke_data.gan.monitor import failure, kid
from smoke_data.gan.networks.paper import InstanceNorm, PatchDiscriminator, ResnetGenerator
from smoke_data.gan.networks.perception import TRANSFORMER, Transformer
from smoke_data.gan.snow import SnowLoss
from smoke_data.training import runs
from smoke_data.training.muon import orthogonalised

QUICK = ("--from-scratch", "--steps", 1)


def folders(landscapes):
    return "--spring-summer", landscapes / "spring-summer", "--autumn-winter", landscapes / "autumn-winter"


def test_the_papers_networks_have_its_sizes():
    assert sum(p.numel() for p in ResnetGenerator().parameters()) == 11_378_179
    assert sum(p.numel() for p in PatchDiscriminator().parameters()) == 2_764_737
    assert PatchDiscriminator()([torch.zeros(1, 3, 256, 256)])[0].shape == (1, 1, 30, 30)


def test_instance_norm_and_its_gradient_equal_torchs():
    torch.manual_seed(0)
    features, onward = torch.randn(3, 4, 6, 5).to(memory_format=torch.channels_last), torch.randn(3, 4, 6, 5)
    ours, theirs = (
        torch.autograd.functional.vjp(norm, features, onward) for norm in (InstanceNorm(), torch.nn.InstanceNorm2d(4))
    )
    torch.testing.assert_close(ours, theirs)


def test_it_learns_which_way_each_season_lies(translated, gan):
    originals = {line["id"]: line for line in real(translated)}
    for line in synthetic(translated):
        red, green, _ = (pixels(translated, line) - pixels(translated, originals[line["parent"]]))[140:].mean((0, 1))
        assert (green - red) * (1 if line["season"] == "spring-summer" else -1) > 10
    assert {"GA.pth", "GB.pth", "samples.jpg", "curves.png", "settings.json"} <= {path.name for path in gan.iterdir()}


def test_it_splits_first_and_never_sees_val_or_test(cli, dataset, landscapes, tmp_path):
    # The folders hold every image of the dataset, so the split must bind them too.
    result = cli.run("train-gan", "-d", dataset, "-o", tmp_path / "run", *QUICK, *folders(landscapes))
    assert "default split was made first" in result.output
    assert {line["split"] for line in manifest(dataset)} == {"train", "val", "test"}
    train = {line["sha256"] for line in manifest(dataset) if line["split"] == "train"}
    assert set((tmp_path / "run/seen.txt").read_text().split()) == train


def test_folders_for_both_seasons_leave_the_dataset_alone(cli, dataset, tmp_path):
    for seed, season in enumerate(("spring-summer", "autumn-winter")):
        save(landscape(100 + seed, season), tmp_path / season / "a.jpg")
    (tmp_path / "autumn-winter/broken.jpg").write_text("not a picture")
    before = snapshot(dataset)
    command = "train-gan", "-d", dataset, "-o", tmp_path / "run", *QUICK, *folders(tmp_path)
    assert "broken.jpg is not a readable image" in cli.run(*command).output
    assert snapshot(dataset) == before
    finished = snapshot(tmp_path / "run")
    assert cli(*command)["images"] == [1, 1]
    assert snapshot(tmp_path / "run") == finished


def test_mistakes_are_named_and_change_nothing(cli, landscapes, tmp_path):
    dataset = tmp_path / "data"
    cli("import", landscapes / "spring-summer", "-d", dataset, "--season", "spring-summer")
    before = snapshot(dataset)
    (tmp_path / "weights").write_text("no weights")
    command = "train-gan", "-d", dataset, "-o", tmp_path / "run"
    assert "no autumn-winter images" in cli.fails(*command, *QUICK)
    assert "nowhere does not exist" in cli.fails(*command, *QUICK, "--autumn-winter", tmp_path / "nowhere")
    assert "weights is not the model.safetensors" in cli.fails(*command, "--backbone-weights", tmp_path / "weights")
    assert snapshot(dataset) == before
    assert not (tmp_path / "run").exists()


def small(preset, **changes):
    return replace(PRESETS[preset], size=32, scaled_to=(40, 48), batch=3, cycle_images=1, **changes)


@pytest.fixture
def thumbnails(tmp_path):
    """Small pictures of both seasons, as options of `train_gan`."""
    for seed in range(4):
        season = ("spring-summer", "autumn-winter")[seed % 2]
        save(landscape(seed, season)[::4, ::4].copy(), tmp_path / season / f"{seed}.jpg")
    seasons = {"spring_summer": tmp_path / "spring-summer", "autumn_winter": tmp_path / "autumn-winter"}
    return seasons | {"dataset": tmp_path / "data", "from_scratch": True, "device": "cpu"}


def test_the_paper_preset_trains_and_translates(thumbnails, tmp_path):
    run = smoke_data.train_gan(out=tmp_path / "run", preset=small("paper"), steps=1, **thumbnails)
    assert "model.18.conv_block.5.weight" in torch.load(tmp_path / "run/GA.pth")
    smoke_data.import_images(tmp_path / "spring-summer", tmp_path / "data", season="spring-summer")
    assert smoke_data.translate(tmp_path / "data", run).translated == 2


def test_a_resumed_run_equals_an_unbroken_one_and_keeps_the_least_kid(thumbnails, dataset, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "STEPS_BETWEEN_LOGS", 2)
    monkeypatch.setattr(loop, "LOGS_BETWEEN_EXAMINATIONS", 1)
    monkeypatch.setattr(runs, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    options = thumbnails | {"preset": small("fast"), "steps": 6}
    unbroken, resumed = tmp_path / "unbroken", tmp_path / "resumed"
    result = smoke_data.train_gan(out=unbroken, **options)
    with interrupted_once_there_is(resumed / "checkpoint.pt"):
        smoke_data.train_gan(out=resumed, **options)
    with pytest.raises(smoke_data.SmokeDataError, match="unfinished"):
        smoke_data.translate(dataset, resumed)
    smoke_data.train_gan(out=resumed, resume=True, **options)
    for name in "GA.pth", "GB.pth", "sheets/0000006.jpg":
        assert (resumed / name).read_bytes() == (unbroken / name).read_bytes()

    log = [json.loads(line) for line in (unbroken / "log.jsonl").read_text().splitlines()]
    distances = {row["step"]: (row["kid_into_autumn_winter"], row["kid_into_spring_summer"]) for row in log}
    improving = [step for step, both in distances.items() if max(both) < result.untranslated_kid]
    assert len(log) == 3 and result.best_step == min(improving or distances, key=lambda step: sum(distances[step]))
    assert (unbroken / "samples.jpg").read_bytes() == (unbroken / f"sheets/{result.best_step:07}.jpg").read_bytes()


def test_a_diverging_generator_stops_training_and_is_not_kept(thumbnails, tmp_path):
    reckless = small("fast", generator_learning_rate=1e38)
    with pytest.raises(smoke_data.SmokeDataError, match="NaN"):
        smoke_data.train_gan(out=tmp_path / "run", preset=reckless, steps=9, **thumbnails)
    assert not (tmp_path / "run/GA.pth").exists()


def test_generators_that_are_no_better_than_nothing_are_no_success(thumbnails, dataset, tmp_path, monkeypatch):
    # A negative weight drives each generator away from its target.
    options = thumbnails | {"preset": small("fast", matching_weight=-100), "steps": 5}
    trial = smoke_data.train_gan(out=tmp_path / "trial", **options)
    assert not trial.improves and "Do not use" in str(trial)
    monkeypatch.setattr(training, "TRIAL_STEPS", 5)
    with pytest.raises(smoke_data.SmokeDataError, match="no better than no translation: KID"):
        smoke_data.train_gan(out=tmp_path / "run", **options)
    with pytest.raises(smoke_data.SmokeDataError, match="no better than no translation"):
        smoke_data.translate(dataset, tmp_path / "run")


def test_the_transformer_gives_timms_own_tokens_and_passes_gradients(tmp_path):
    torch.manual_seed(0)
    reference, images = timm.create_model(TRANSFORMER).eval(), torch.randn(1, 3, 32, 32, requires_grad=True)
    safetensors.torch.save_file(reference.state_dict(), tmp_path / "weights")
    *_, patches, class_token = Transformer(tmp_path / "weights", 32)(images)
    reference.set_input_size((32, 32))
    tokens = torch.cat([class_token.flatten(2), patches.flatten(2)], dim=2).mT
    torch.testing.assert_close(tokens, reference.forward_features(images), atol=0.01, rtol=0.01)
    assert torch.autograd.grad(class_token[0, 0].sum(), images)[0].any()
    (tmp_path / "other").write_text("no weights")
    with pytest.raises(smoke_data.SmokeDataError, match="other is not the model"):
        Transformer(tmp_path / "other", 32)


def test_muons_update_is_near_the_orthogonal_factor():
    torch.manual_seed(0)
    matrix = torch.randn(16, 144) * torch.logspace(-1, 0, 16)[:, None]
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    torch.testing.assert_close(left.T @ orthogonalised(matrix) @ right.T, torch.eye(16), atol=0.35, rtol=0)


@pytest.fixture
def strangers(landscapes, tmp_path):
    """A dataset of summer alone, and a folder for winter in which four pictures are green."""
    smoke_data.import_images(landscapes / "spring-summer", tmp_path / "data", season="spring-summer")
    for seed in range(12):
        season = "spring-summer" if seed < 4 else "autumn-winter"
        save(landscape(100 + seed, season), tmp_path / f"strangers/{season}-{seed}.jpg")
    return {"dataset": tmp_path / "data", "autumn_winter": tmp_path / "strangers", "from_scratch": True}


def test_with_strangers_pictures_a_run_is_judged_on_the_users_own_views(strangers, gan, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "TRIAL_STEPS", 1)
    options = strangers | {"preset": small("fast", generator_learning_rate=0), "steps": 1}
    with pytest.raises(smoke_data.SmokeDataError, match="would keep 0% of the translations of your own views"):
        smoke_data.train_gan(out=tmp_path / "idle", **options)
    # The same KID, but the files of a generator that has learnt.
    monkeypatch.setattr(loop, "save_generators", lambda _, out: [shutil.copy(one, out) for one in gan.glob("G?.pth")])
    run = smoke_data.train_gan(out=tmp_path / "run", **options)
    assert run.improves and run.own_kept >= 0.5


def test_a_folder_that_alone_shows_its_season_lends_its_least_typical_pictures(strangers):
    summer, winter = gather_domains(strangers["dataset"], [[], [strangers["autumn_winter"]]])
    assert [item.path.name[:6] for item in winter] == 8 * ["autumn"]
    assert Counter(item.path.parent.name for item in summer) == {"strangers": 4, "images": 4}


def test_a_stray_frame_of_the_folders_season_does_not_stop_the_lending(strangers):
    smoke_data.split(strangers["dataset"])
    with smoke_data.edit_dataset(strangers["dataset"]) as data:
        stray = next(sample for sample in data if sample.split == "train")
        data.update(stray, season="autumn-winter")
    summer, _ = gather_domains(strangers["dataset"], [[], [strangers["autumn_winter"]]])
    assert sum(item.is_lent for item in summer) == 4


def test_an_inverting_or_collapsed_generator_is_recognised():
    originals = [landscape(seed, "spring-summer").clip(0, 255).astype(np.uint8) for seed in range(4)]
    assert failure(originals, [picture // 2 + 60 for picture in originals]) is None
    assert "inverts" in failure(originals, [255 - picture for picture in originals])
    assert "collapsed" in failure(originals, originals[:1] * 4)


def test_kid_is_the_unbiased_estimate():
    rng = np.random.default_rng(0)
    x, y = rng.normal(0, 1, (7, 5)), rng.normal(1, 1, (9, 5))

    def mean_kernel(first, second):
        pairs = [(a, b) for i, a in enumerate(first) for j, b in enumerate(second) if first is not second or i != j]
        return np.mean([(a @ b / 5 + 1) ** 3 for a, b in pairs])

    expected = mean_kernel(x, x) + mean_kernel(y, y) - 2 * mean_kernel(x, y)
    assert kid(torch.tensor(x), torch.tensor(y)) == pytest.approx(expected)


def test_the_plume_loss_charges_for_erasing_and_not_for_light():
    image, inside = torch.zeros(1, 3, 8, 8), torch.zeros(1, 1, 8, 8)
    image[..., 3:5, 3:5], inside[..., 2:6, 2:6] = 0.5, 1
    assert plume_loss(image, image + 0.25 + (1 - inside), inside) == 0
    assert plume_loss(image, 0 * image, inside) == pytest.approx(0.1875)


def test_snow_melts_to_the_grounds_colour_and_settles_in_a_deep_winter_and_clouds_stay():
    white, green = torch.tensor([0.8, 0.8, 0.9]), torch.tensor([-0.3, 0.0, -0.6])
    real = white.view(1, 3, 1, 1).repeat(2, 1, 2, 1)  # summer and winter, each a cell of cloud above one of land
    real[0, :, 1, 0] = green
    land = torch.tensor([0.0, 1.0]).view(1, 1, 2, 1).expand(2, -1, -1, -1)
    wintriness = torch.tensor([0.0, 1.0]).view(2, 1, 1, 1).expand(-1, -1, 2, -1)

    def best_translations(depth):
        loss, fake = SnowLoss(), real.clone().requires_grad_()
        for _ in range(20):
            [gradient] = torch.autograd.grad(loss(real, fake, land, wintriness, torch.tensor(depth)), fake)
            fake = fake - 3 * gradient
        return fake[..., 0].mT

    for depth, summer_land in (1.0, white), (-1.0, green):
        expected = torch.stack([torch.stack([white, summer_land]), torch.stack([white, green])])
        torch.testing.assert_close(best_translations(depth), expected, atol=0.01, rtol=0)


def test_beside_a_folder_a_camera_with_one_season_gives_few_frames():
    def frames(group, season):
        return [Sample(f"{group}{n}", "", f"{group}{season}{n}", "", 1, 1, group, season=season) for n in range(9)]

    samples = frames("summer only", "spring-summer") + frames("both", "spring-summer") + frames("both", "autumn-winter")
    assert Counter(sample.group for sample in thin_one_sided(samples, "spring-summer")) == {"summer only": 3, "both": 9}
