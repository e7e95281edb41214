"""Making batches while the network learns."""

import itertools
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Generic, TypeVar

import cv2
import torch
from torch.utils.data import DataLoader, Dataset

from smoke_data.core import parallel
from smoke_data.core.errors import SmokeDataError

T = TypeVar("T")


def feed(
    make: Callable[[int], T], first_step: int, device: torch.device, preloading: Iterable[object] | None
) -> Iterator[T]:
    """Each step's batch. They depend on the step alone, so it does not matter who makes them.

    `preloading` is an iterable that loads every picture, or None where they do not fit in memory.
    """
    steps = itertools.count(first_step)
    if preloading is not None and (device.type == "cpu" or parallel.WORKERS == 1):
        return map(make, steps)  # The network fills every core, and threads pay only while there are files to wait for.
    if preloading is None or sys.platform != "linux" or parallel.WORKERS < 3:
        return parallel.map_ahead(make, steps)
    deque(preloading, maxlen=0)  # Forked processes then share one copy.
    return in_processes(make, steps)


def in_processes(make: Callable[[int], T], steps: Iterator[int]) -> Iterator[T]:
    """A GPU waits for Python, so threads that share the interpreter would slow it down."""
    loader = DataLoader(
        Steps(make),
        batch_size=None,
        sampler=steps,
        collate_fn=lambda batch: batch,  # As tensors, the pictures would overflow a container's shared memory.
        num_workers=min(parallel.WORKERS - 1, 8),
        multiprocessing_context="fork",
        worker_init_fn=lambda _: cv2.setNumThreads(0),
        generator=torch.Generator(),
    )
    for batch in loader:
        if isinstance(batch, SmokeDataError):
            raise batch
        yield batch


class Steps(Dataset, Generic[T]):
    def __init__(self, make: Callable[[int], T]) -> None:
        self.make = make

    def __getitem__(self, step: int) -> T | SmokeDataError:
        try:
            return self.make(step)
        except SmokeDataError as error:
            return error  # The loader would put a traceback into its message.
