"""Where to compute, and in which precision."""

import ctypes
import os
import platform
import threading
from contextlib import AbstractContextManager

import cv2
import torch

from smoke_data import parallel, ranks
from smoke_data.errors import SmokeDataError

_changing_threads = threading.Lock()


def pick_device(name: str = "auto") -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        if name == "cuda" and ranks.COUNT > 1:
            torch.cuda.set_device(ranks.LOCAL_INDEX % max(1, torch.cuda.device_count()))
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, AttributeError, ImportError) as error:
        cause = str(error).splitlines()[0]
        raise SmokeDataError(f"Device {name!r} is not available ({cause}). Try --device cpu.") from error


def share_cores(processes: int) -> None:
    """Keep to this process's part of the machine."""
    parallel.WORKERS = max(1, parallel.WORKERS // processes)
    torch.set_num_threads(parallel.WORKERS)
    cv2.setNumThreads(parallel.WORKERS)


def keep_thread_to_one_core() -> None:
    """For threads that each run a network on their own frames, which wastes less than sharing one frame's work."""
    with _changing_threads:
        if (usual := torch.get_num_threads()) > 1 and threading.current_thread() is not threading.main_thread():
            torch.set_num_threads(1)
            # That also became the number for threads yet to start. Another thread can undo it, and leave this one.
            (undoing := threading.Thread(target=torch.set_num_threads, args=[usual])).start()
            undoing.join()


def keep_freed_memory() -> None:
    """Have glibc reuse large blocks. By default it returns them to the kernel, and each step faults them in anew."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        for setting in trim_threshold, mmap_threshold:
            ctypes.CDLL(None).mallopt(setting, 2**30)


def compute_type(device: torch.device) -> torch.dtype:
    """The fastest type that the device has in hardware. Emulated bf16 is slower than fp32."""
    if os.environ.get("SMOKE_DATA_FP32"):
        return torch.float32
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return torch.bfloat16 if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported() else torch.float32


def autocast(device: torch.device) -> AbstractContextManager[object]:
    kind = compute_type(device)
    return torch.autocast(device.type, kind, enabled=kind != torch.float32)


def gradient_scaler(device: torch.device) -> torch.amp.GradScaler:
    """Keeps small gradients alive in fp16, and does nothing in the other types."""
    return torch.amp.GradScaler(device.type, enabled=compute_type(device) == torch.float16)
