"""A run's folder: its settings, what it saw, its log, its checkpoint and its result. Only the leading rank has one."""

import io
import json
import pickle
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any, Protocol

import torch

from smoke_data.core import ranks
from smoke_data.core.errors import OtherRunError, SmokeDataError
from smoke_data.core.files import StrPath, write_bytes, write_json, write_text
from smoke_data.core.guard import Output, output_folder
from smoke_data.core.stored import has_keys, read_versioned
from smoke_data.datasets.seen import SEEN_FILES, Seen
from smoke_data.reports.curves import LOG, draw_curves
from smoke_data.training.budget import Clock
from smoke_data.training.migration import upgrade_checkpoint, upgrade_settings
from smoke_data.training.processor import keep_freed_memory

FORMAT_VERSION = 2
SETTINGS, CHECKPOINT, RESULT = "settings.json", "checkpoint.pt", "result.json"
CURVES, SAMPLES = "curves.png", "samples.jpg"
SECONDS_BETWEEN_CHECKPOINTS = 60


class Stateful(Protocol):
    def state_dict(self) -> Any: ...
    def load_state_dict(self, state: Any, /) -> Any: ...


@dataclass
class Run:
    folder: Path
    result: dict[str, Any] | None  # what `finish` recorded
    rows: list[dict[str, float]] = field(default_factory=list)
    saved_at: float = field(default_factory=time.monotonic)
    losses: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))  # of the steps since the last row

    @property
    def checkpoint_is_due(self) -> bool:
        return time.monotonic() - self.saved_at > SECONDS_BETWEEN_CHECKPOINTS

    @property
    def last_logged_step(self) -> float:
        return self.rows[-1]["step"] if self.rows else 0

    def note_losses(self, losses: Mapping[str, float]) -> None:
        for name, value in losses.items():
            self.losses[f"{name}_loss"].append(value)

    def log(self, clock: Clock, **scores: float) -> None:
        """Record a point of the curves: the mean of the losses noted since the last, and any scores."""
        means = {name: fmean(values) for name, values in self.losses.items()}
        self.losses.clear()
        self.rows.append({"step": clock.step, "seconds": round(clock.seconds, 1), **means, **scores})
        if ranks.LEADS:
            write_text(self.folder / LOG, "".join(json.dumps(row) + "\n" for row in self.rows))

    def save_checkpoint(self, parts: Mapping[str, Stateful]) -> None:
        if ranks.LEADS:
            state = {name: part.state_dict() for name, part in parts.items()}
            log = {"rows": self.rows, "losses": dict(self.losses)}
            saved = {"format": FORMAT_VERSION, "parts": state, "random": torch.get_rng_state(), **log}
            save_tensors(saved, self.folder / CHECKPOINT)
        self.saved_at = time.monotonic()

    def load_checkpoint(self, parts: Mapping[str, Stateful]) -> None:
        """Restore the parts and torch's random state, if there is a checkpoint."""
        path = self.folder / CHECKPOINT
        content = ranks.by_leader(lambda: path.read_bytes() if path.exists() else None)
        if content is None:
            return
        try:
            saved = torch.load(io.BytesIO(content), map_location="cpu", weights_only=True)
        except (RuntimeError, EOFError, ValueError, pickle.UnpicklingError) as error:
            raise SmokeDataError(f"{path} is damaged. Delete it to train from the start.") from error
        if "format" not in saved:
            saved = upgrade_checkpoint(saved)
        for name, part in parts.items():
            if state := saved["parts"][name]:  # An idle gradient scaler saves none, and this device may need one.
                part.load_state_dict(state)
        self.rows, self.losses = saved["rows"], defaultdict(list, saved["losses"])
        torch.set_rng_state(saved["random"])

    def finish(self, result: Mapping[str, Any]) -> None:
        self.result = dict(result)
        if ranks.LEADS:
            draw_curves({"": self.rows}, self.folder / CURVES)
            write_json(self.folder / RESULT, result)
            (self.folder / CHECKPOINT).unlink(missing_ok=True)


def save_tensors(value: object, path: Path) -> None:
    """Through memory: given a file, torch puts its name in the archive, and hides a full disk behind another error."""
    content = io.BytesIO()
    torch.save(value, content)
    write_bytes(path, content.getvalue())


@contextmanager
def start_run(
    out: StrPath,
    settings: Mapping[str, Any],
    seen: Seen,
    *,
    resume: bool,
    files: Collection[str],
    inputs: Iterable[StrPath] = (),
) -> Iterator[Run]:
    """Open a new run, or the same run again. A folder that holds anything else is never overwritten.

    `settings` is everything that decides the result, with a fingerprint of the data. `seen` is the images that it
    trains on. `files` names what this trainer writes beside the files of every run.
    """
    folder = Path(out)
    settings = {"format": FORMAT_VERSION, **settings, "ranks": ranks.COUNT}
    names = [SETTINGS, CHECKPOINT, RESULT, LOG, CURVES, SAMPLES, *SEEN_FILES, *files]
    output = Output("run", extends=names, alone=True, recognise=is_run)

    def claim() -> dict[str, Any] | None:
        stack.enter_context(output_folder(folder, output, inputs))
        if (folder / SETTINGS).exists():
            refuse_other_run(folder, settings)
        if (folder / RESULT).exists():
            return json.loads((folder / RESULT).read_bytes())
        if (folder / CHECKPOINT).exists() and not resume:
            raise SmokeDataError(f"{folder} holds an interrupted run. Add --resume, or use a new folder.")
        write_json(folder / SETTINGS, settings)
        seen.save(folder)
        return None

    with ExitStack() as stack:
        run = Run(folder, ranks.by_leader(claim))
        keep_freed_memory()
        yield run


def is_run(folder: Path) -> bool:
    return has_keys(folder / SETTINGS, "format", "seed")


def refuse_other_run(folder: Path, settings: Mapping[str, Any]) -> None:
    earlier = flattened(read_settings(folder))
    changed = [name for name, value in flattened(settings).items() if value != earlier.get(name)]
    if changed:
        raise OtherRunError(f"{folder} holds a run with other {', '.join(changed[:4])}. Use a new folder.")


def flattened(settings: Mapping[str, Any]) -> dict[str, Any]:
    """As JSON holds them, with the hyperparameters among the others."""
    plain = json.loads(json.dumps(settings))
    return plain.pop("hyperparameters") | plain


def read_settings(folder: Path) -> dict[str, Any]:
    advice = "It is not a run. Check the path."
    return read_versioned(folder / SETTINGS, dict, FORMAT_VERSION, advice, upgrades={1: upgrade_settings})
