"""Where to compute, and in which precision."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from threading import RLock

import torch

from smoke_data.core import ranks
from smoke_data.core.errors import SmokeDataError

_mps_turn = RLock()


def best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() and ranks.COUNT == 1 else "cpu"  # Ranks cannot talk through mps.


def pick_device(name: str = "auto") -> torch.device:
    if name == "auto":
        name = best_device()
    if name.startswith("cuda:") and ranks.LOCAL_COUNT > 1:
        raise SmokeDataError(f"Every rank would use {name}. Give --device cuda, and choose with CUDA_VISIBLE_DEVICES.")
    try:
        if name == "cuda" and ranks.COUNT > 1:
            torch.cuda.set_device(ranks.LOCAL_INDEX % max(1, torch.cuda.device_count()))
        with turn_at(torch.device(name)):
            return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, AttributeError, ImportError) as error:
        cause = str(error).splitlines()[0]
        raise SmokeDataError(f"Device {name!r} is not available ({cause}). Try --device cpu.") from error


def compute_type(device: torch.device) -> torch.dtype:
    """The fastest type that the device has in hardware. Emulated bf16 is slower than fp32."""
    if os.environ.get("SMOKE_DATA_FP32"):
        return torch.float32
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.get_device_capability(device) >= (8, 0) else torch.float16
    return torch.bfloat16 if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported() else torch.float32


def turn_at(device: torch.device) -> AbstractContextManager:
    """mps is not safe for threads, so they take turns at it."""
    return _mps_turn if device.type == "mps" else nullcontext()


@contextmanager
def autocast(device: torch.device) -> Iterator[None]:
    """Every network runs in this block."""
    kind = compute_type(device)
    with turn_at(device), torch.autocast(device.type, kind, enabled=kind != torch.float32):
        yield


def gradient_scaler(device: torch.device) -> torch.amp.GradScaler:
    """Keeps small gradients alive in fp16, and does nothing in the other types."""
    return torch.amp.GradScaler(device.type, enabled=compute_type(device) == torch.float16)
