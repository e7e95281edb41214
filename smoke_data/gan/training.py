"""`train-gan`: from a dataset and folders of landscapes to a run."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch

from smoke_data.core import ranks
from smoke_data.core.errors import SmokeDataError, choose
from smoke_data.core.files import StrPath, as_paths, file_hash, value_hash
from smoke_data.core.progress import say
from smoke_data.datasets.manifest import DatasetLike
from smoke_data.gan.domains import Landscape, gather_domains, has_lent, seen_in
from smoke_data.gan.hyperparameters import PRESETS, GanHyperparameters
from smoke_data.gan.learner import Learner
from smoke_data.gan.loop import SHEETS, best_examination, fit
from smoke_data.gan.monitor import Monitor
from smoke_data.gan.networks.backbone import PRETRAINED
from smoke_data.gan.networks.perception import TRANSFORMER
from smoke_data.gan.own_views import LEAST_KEPT, share_kept
from smoke_data.gan.saved import FILES
from smoke_data.training.budget import Budget, Clock, choose_budget
from smoke_data.training.device import pick_device
from smoke_data.training.pretrained import backbone_file, download_weights
from smoke_data.training.runs import SAMPLES, Run, start_run

MOST_HELD_BACK = 64
FEWEST_TO_HOLD_BACK_FROM = 32
TRIAL_STEPS = 50  # A shorter run only tries the command out, so it is no error that it learnt nothing.


@dataclass(frozen=True)
class GanResult:
    run: str
    steps: int
    seconds: float
    images: list[int]  # spring-summer, autumn-winter
    held_back: list[int]
    best_step: int
    kid: dict[str, float]  # of the saved generators, by the season that they translate into
    untranslated_kid: float
    improves: bool  # whether both generators bring images nearer to their target season
    own_kept: float | None = None  # With one season from strangers, the share of own views that pass decides that.

    def __fspath__(self) -> str:
        """The result stands for its folder, wherever a run is asked for."""
        return self.run

    def __str__(self) -> str:
        distances = ", ".join(f"into {season.replace('_', '-')} {value:.3f}" for season, value in self.kid.items())
        where = "held-back" if all(self.held_back) else "training (too few to hold some back)"
        spring_summer, autumn_winter = self.images
        warning = "" if self.improves else "Do not use these generators: they are no better than no translation.\n"
        kept = "" if self.own_kept is None else f"{own_views_note(self.own_kept)}. That counts here, and not KID.\n"
        return (
            f"Trained {self.steps} steps in {self.seconds:.0f} s on {spring_summer} spring-summer and "
            f"{autumn_winter} autumn-winter images, and kept step {self.best_step}.\n"
            f"KID on {where} images: {distances}; untranslated {self.untranslated_kid:.3f}.\n"
            f"{kept}{warning}Look at {Path(self.run) / SAMPLES}"
        )


def train_gan(
    dataset: DatasetLike,
    out: StrPath,
    *,
    preset: str | GanHyperparameters = "fast",
    spring_summer: StrPath | Sequence[StrPath] = (),
    autumn_winter: StrPath | Sequence[StrPath] = (),
    keep_plumes: bool = True,
    from_scratch: bool = False,
    backbone_weights: StrPath | None = None,
    transformer_weights: StrPath | None = None,
    budget: Budget | None = None,
    steps: int | None = None,
    epochs: int | None = None,
    minutes: float | None = None,
    seed: int = 0,
    device: str = "auto",
    resume: bool = False,
) -> GanResult:
    """Train both generators on the dataset's train images and the given folders. A finished run is left as it is."""
    hyperparameters = choose(PRESETS, preset, "preset") if isinstance(preset, str) else preset
    hyperparameters = replace(
        hyperparameters,
        budget=choose_budget(hyperparameters.budget, budget, steps, epochs, minutes),
        plume_weight=hyperparameters.plume_weight if keep_plumes else 0,
    )
    clock, where = Clock(hyperparameters.budget), pick_device(device)
    weights = backbone_file(PRETRAINED, backbone_weights, from_scratch)
    transformer = transformer_file(hyperparameters, transformer_weights, backbone_weights, from_scratch)
    torch.manual_seed(seed)
    learner = Learner(hyperparameters, weights, where, transformer)
    folders = [as_paths(spring_summer), as_paths(autumn_winter)]
    domains = ranks.by_leader(lambda: gather_domains(dataset, folders))
    settings = {
        "preset": hyperparameters.networks,
        "hyperparameters": asdict(hyperparameters),
        "seed": seed,
        "backbone": weights and file_hash(weights),
        "transformer": transformer and file_hash(transformer),
        "images": value_hash([[(item.sha256, item.boxes) for item in domain] for domain in domains]),
    }
    inputs = [folder for of_season in folders for folder in of_season]
    with start_run(out, settings, seen_in(domains), resume=resume, files=[*FILES, SHEETS], inputs=inputs) as run:
        if run.result is None:
            train(run, learner, domains, weights, clock, seed)
        return hand_over(dict(run.result or {}), out)


def transformer_file(
    hyperparameters: GanHyperparameters, given: StrPath | None, given_backbone: StrPath | None, from_scratch: bool
) -> Path | None:
    """The weights of the second network that the `fast` discriminators look through, if they have one."""
    if given and from_scratch:
        raise SmokeDataError("Give either --from-scratch or --transformer-weights, not both.")
    if from_scratch or hyperparameters.networks != "fast":
        return None
    if given_backbone and not given:  # Whoever gives a file expects no download.
        say(f"The season will change less without --transformer-weights, the model.safetensors of timm/{TRANSFORMER}.")
        return None
    return Path(given or download_weights(TRANSFORMER, "--transformer-weights"))


def hand_over(result: dict[str, Any], out: StrPath) -> GanResult:
    """A finished run's result, or the error that says why it is no success."""
    failure = result.pop("stopped")
    if failure:
        kept = f"It keeps the sound generators of step {result['best_step']}. " if "best_step" in result else ""
        raise SmokeDataError(
            f"Training in {out} stopped at step {result['steps']}: {failure}. {kept}"
            "Check that both seasons hold varied landscapes, and train in a new folder with another --seed."
        )
    if result.pop("useless", False):
        kid = f"KID {max(result['kid'].values()):.3f}, against {result['untranslated_kid']:.3f} untranslated"
        reason = kid if result.get("own_kept") is None else own_views_note(result["own_kept"])
        raise SmokeDataError(
            f"The generators in {out} are no better than no translation: {reason}. Look at {Path(out) / SAMPLES}. "
            "Check that the two seasons differ and show the same kind of scene, and train for longer in a new folder."
        )
    return GanResult(str(out), **result, improves=improves(result))


def own_views_note(share: float) -> str:
    return f"`filter` would keep {share:.0%} of the translations of your own views"


def improves(examination: Mapping[str, Any]) -> bool:
    if examination.get("own_kept") is not None:
        return examination["own_kept"] >= LEAST_KEPT
    return bool(examination) and max(examination["kid"].values()) < examination["untranslated_kid"]


def train(
    run: Run, learner: Learner, domains: Sequence[list[Landscape]], weights: Path | None, clock: Clock, seed: int
) -> None:
    held_back = [domain[: count_held_back(domain)] for domain in domains]
    taught = [domain[count_held_back(domain) :] for domain in domains]
    examined = [held or rest for held, rest in zip(held_back, taught, strict=True)]
    failure = fit(run, learner, Monitor(examined, weights, learner.device), taught, clock, seed)
    best = best_examination(run, by_kid=not has_lent(taught))
    if best and has_lent(taught):
        best["own_kept"] = ranks.by_leader(lambda: share_kept(run.folder, domains, learner.device))
    run.finish(
        {
            "stopped": failure,
            "steps": clock.step,
            "seconds": clock.seconds,
            "images": [len(part) for part in taught],
            "held_back": [len(part) for part in held_back],
            "useless": clock.step >= TRIAL_STEPS and not improves(best),
            **best,
        }
    )


def count_held_back(domain: list[Landscape]) -> int:
    return min(MOST_HELD_BACK, len(domain) // 8) if len(domain) >= FEWEST_TO_HOLD_BACK_FROM else 0
