"""Work that both this version and 0.1.0 do, as PYTHONPATH chooses: `versions.py JOB ARGUMENT...` prints its result."""

import statistics
import sys
import time
from pathlib import Path

import numpy as np
from clock import now

import smoke_data
from smoke_data.training.budget import Budget, Clock

# A default run takes turns with three shapes of batch. Its first steps also render the plumes that it then reuses.
STEPS, WARM_UP = 210, 150


def prepare(images: str, dataset: str) -> int:
    smoke_data.import_images([Path(images)], Path(dataset))
    smoke_data.split(Path(dataset), by="image", ratio="48:1:1")
    return 0


def train(dataset: str, run: str) -> int:
    smoke_data.train_detector(Path(dataset), Path(run), budget=Budget(30))
    return 0


def step(dataset: str, run: str, device: str) -> float:
    """The seconds of a default training step, with its loading."""
    ticks, tick = [], Clock.tick

    def timed_tick(clock: Clock) -> None:
        tick(clock)
        ticks.append(now())
        if len(ticks) == STEPS:
            print(statistics.median(np.diff(ticks[WARM_UP - 1 :: 3])) / 3)
            sys.exit()

    Clock.tick = timed_tick
    smoke_data.train_detector(Path(dataset), Path(run), budget=Budget(1000), device=device)
    raise RuntimeError("The training ended too soon.")


def watch(model: str, first_frames: str, all_frames: str, out: str) -> float:
    """The processor seconds of each frame after the first ones, which pay for starting and have less history."""
    spent, counts = [], []
    for number, frames in enumerate([first_frames, first_frames, all_frames]):  # The first also loads libraries.
        started = time.process_time()
        counts.append(smoke_data.watch(Path(model), [frames], Path(out, str(number))).frames)
        spent.append(time.process_time() - started)
    return (spent[2] - spent[1]) / (counts[2] - counts[1])


if __name__ == "__main__":
    print({job.__name__: job for job in (prepare, train, step, watch)}[sys.argv[1]](*sys.argv[2:]))
