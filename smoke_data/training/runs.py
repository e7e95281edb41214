"""A run's folder: its settings, what it saw, its log, its checkpoint and its result."""

import json
import pickle
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import torch
from filelock import FileLock, Timeout

from smoke_data.errors import OtherRunError, SmokeDataError
from smoke_data.files import StrPath, replacing, write_json, write_text
from smoke_data.inference.exposure import SEEN
from smoke_data.reports.curves import plot_curves
from smoke_data.training.device import keep_freed_memory

FORMAT_VERSION = 1
SETTINGS, LOG, CHECKPOINT, RESULT = "settings.json", "log.jsonl", "checkpoint.pt", "result.json"


class Stateful(Protocol):
    def state_dict(self) -> Any: ...
    def load_state_dict(self, state: Any, /) -> Any: ...


@dataclass
class Run:
    folder: Path
    rows: list[dict[str, float]] = field(default_factory=list)

    @property
    def result(self) -> dict[str, Any] | None:
        """What `finish` recorded, or None while the run is unfinished."""
        path = self.folder / RESULT
        return json.loads(path.read_bytes()) if path.exists() else None

    def log(self, **row: float) -> None:
        """Record a point of the curves. Each row has a `step`."""
        self.rows.append(row)
        write_text(self.folder / LOG, "".join(json.dumps(row) + "\n" for row in self.rows))

    def save_checkpoint(self, parts: Mapping[str, Stateful]) -> None:
        state = {name: part.state_dict() for name, part in parts.items()}
        with replacing(self.folder / CHECKPOINT) as scratch, scratch.open("wb") as stream:
            torch.save({"parts": state, "rows": self.rows, "random": torch.get_rng_state()}, stream)

    def load_checkpoint(self, parts: Mapping[str, Stateful]) -> None:
        """Restore the parts and torch's random state, if there is a checkpoint."""
        path = self.folder / CHECKPOINT
        if not path.exists():
            return
        try:
            saved = torch.load(path, map_location="cpu", weights_only=True)
        except (RuntimeError, EOFError, pickle.UnpicklingError) as error:
            raise SmokeDataError(f"{path} is damaged. Delete it to train from the start.") from error
        for name, part in parts.items():
            part.load_state_dict(saved["parts"][name])
        self.rows = saved["rows"]
        torch.set_rng_state(saved["random"])

    def finish(self, result: Mapping[str, Any]) -> None:
        plot_curves(self.rows, self.folder / "curves.png")
        write_json(self.folder / RESULT, result)
        (self.folder / CHECKPOINT).unlink(missing_ok=True)


@contextmanager
def start_run(out: StrPath, settings: Mapping[str, Any], seen: Iterable[str], *, resume: bool) -> Iterator[Run]:
    """Open a new run, or the same run again. A folder that holds anything else is never overwritten.

    `settings` is everything that decides the result, with a fingerprint of the data. `seen` is the hashes of the
    images that it trains on.
    """
    folder = Path(out)
    settings = json.loads(json.dumps({"format": FORMAT_VERSION, **settings}))
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / SETTINGS).exists() and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise SmokeDataError(f"{folder} holds other files. Give the run a new or empty folder.")
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout as error:
        raise SmokeDataError(f"Another process is training in {folder}. Wait for it, or use another folder.") from error
    with lock:
        if (folder / SETTINGS).exists():
            earlier = read_settings(folder)
            if changed := [key for key in settings if settings[key] != earlier.get(key)]:
                raise OtherRunError(f"{folder} holds a run with other {', '.join(changed)}. Use a new folder.")
            if (folder / CHECKPOINT).exists() and not (folder / RESULT).exists() and not resume:
                raise SmokeDataError(f"{folder} holds an interrupted run. Add --resume, or use a new folder.")
        write_json(folder / SETTINGS, settings)
        write_text(folder / SEEN, "".join(f"{sha256}\n" for sha256 in sorted(set(seen))))
        keep_freed_memory()
        yield Run(folder)


def read_settings(folder: Path) -> dict[str, Any]:
    try:
        settings = json.loads((folder / SETTINGS).read_bytes())
        version = settings["format"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise SmokeDataError(f"{folder} is not a run: it has no readable {SETTINGS}. Check the path.") from error
    if version > FORMAT_VERSION:
        raise SmokeDataError(f"{folder} has format {version}, from a newer smoke-data. Upgrade to open it.")
    return settings
