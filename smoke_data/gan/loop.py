"""The training loop, which examines the generators now and then and keeps the best."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from statistics import fmean
from typing import Any

from smoke_data.core import ranks
from smoke_data.core.progress import progress_bar
from smoke_data.gan.batches import make_batch
from smoke_data.gan.domains import CACHED_PICTURES, Landscape, has_lent, load
from smoke_data.gan.learner import Learner
from smoke_data.gan.monitor import TARGETS, Examination, Monitor
from smoke_data.gan.saved import save_generators
from smoke_data.media.images import write_image
from smoke_data.training.budget import Clock
from smoke_data.training.feeding import feed
from smoke_data.training.runs import SAMPLES, Run

SHEETS = "sheets"
STEPS_BETWEEN_LOGS = 25
LOGS_BETWEEN_EXAMINATIONS = 12  # at least
MOST_EXAMINATIONS = 20
STEPS_OF_GRACE = 200  # before these, a generator that starts from noise may look collapsed or inverted
SECONDS_TO_FINISH = 5


def fit(
    run: Run, learner: Learner, monitor: Monitor, domains: Sequence[list[Landscape]], clock: Clock, seed: int
) -> str | None:
    """Train until the budget is spent. Returns the reason if it had to stop sooner."""
    parts = learner.parts() | {"clock": clock}
    learner.start_textures(domains)
    run.load_checkpoint(parts)
    clock.steps_per_epoch = math.ceil(max(map(len, domains)) / learner.hyperparameters.batch / ranks.COUNT)
    clock.reserved_seconds = SECONDS_TO_FINISH
    make = partial(make_batch, domains, learner.hyperparameters, seed)
    fit_in_memory = sum(map(len, domains)) <= CACHED_PICTURES
    preloading = map(load, chain(*domains)) if fit_in_memory else None
    status, by_kid = "", not has_lent(domains)
    with progress_bar("Training the Cycle-GAN") as update:
        for batch in feed(make, clock.step, learner.device, preloading):
            losses = learner.step(batch, clock)
            run.note_losses(losses)
            clock.tick()
            if not math.isfinite(sum(losses.values())):
                return "a loss became NaN or infinite"
            done = clock.progress >= 1
            update(clock.progress, status)
            if clock.step % STEPS_BETWEEN_LOGS and not done:
                continue
            scores = {}
            if done or examination_is_due(run, clock):
                examined = ranks.by_leader(lambda: examine(run, learner, monitor, clock.step, by_kid))
                if examined.failure:
                    return examined.failure
                scores = logged_scores(examined, monitor)
                status = f"KID {fmean(examined.kid.values()):.3f}, untranslated {monitor.untranslated_kid:.3f}"
            run.log(clock, **scores)
            if done:
                break
            if run.checkpoint_is_due:
                run.save_checkpoint(parts)
    return None


def examine(run: Run, learner: Learner, monitor: Monitor, step: int, by_kid: bool) -> Examination:
    """Keep the generators if they are sound, and the best so far. Where KID cannot tell, the latest are the best."""
    examined = monitor.examine(learner.ema.network)
    write_image(run.folder / SHEETS / f"{step:07}.jpg", examined.sheet)
    if step < STEPS_OF_GRACE:
        examined = replace(examined, failure=None)
    is_best = not by_kid or all(rank(logged_scores(examined, monitor)) < rank(row) for row in examinations(run))
    if is_best and not examined.failure:
        save_generators(learner.ema.network, run.folder)
        write_image(run.folder / SAMPLES, examined.sheet)
    return examined


def logged_scores(examined: Examination, monitor: Monitor) -> dict[str, float]:
    scores = {f"kid_into_{season}": value for season, value in examined.kid.items()}
    return scores | {"kid_untranslated": monitor.untranslated_kid}


def examinations(run: Run) -> list[dict[str, float]]:
    return [row for row in run.rows if "kid_untranslated" in row]


def examination_is_due(run: Run, clock: Clock) -> bool:
    in_turn = clock.step % (STEPS_BETWEEN_LOGS * LOGS_BETWEEN_EXAMINATIONS) == 0
    return in_turn and len(examinations(run)) < MOST_EXAMINATIONS * clock.progress


def kid_by_season(row: Mapping[str, float]) -> dict[str, float]:
    return {season: row[f"kid_into_{season}"] for season in TARGETS}


def rank(row: Mapping[str, float]) -> tuple[bool, float]:
    """Lower is better. A pair that beats doing nothing both ways comes before any that does not."""
    distances = kid_by_season(row).values()
    return max(distances) >= row["kid_untranslated"], sum(distances)


def best_examination(run: Run, by_kid: bool) -> dict[str, Any]:
    """The step and scores of the best one, if there was one."""
    if not examinations(run):
        return {}
    best = min(examinations(run), key=rank) if by_kid else examinations(run)[-1]
    return {"best_step": best["step"], "kid": kid_by_season(best), "untranslated_kid": best["kid_untranslated"]}
