"""The ways of macOS and Windows, as far as another system can stand in for them."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from threading import Timer

import numpy as np
import pytest
from filelock import FileLock
from made_up import put, view

import smoke_data
from smoke_data.core.files import distinct_endings, write_text
from smoke_data.core.guard.places import is_inside
from smoke_data.workflows.detect import name_files


@pytest.fixture
def open_files_stay(monkeypatch):
    """As on Windows: what is open cannot be deleted, replaced or moved, and neither can its folders."""
    if sys.platform != "linux":
        pytest.skip("it reads /proc")

    def open_files():
        for link in Path("/proc/self/fd").iterdir():
            with suppress(OSError):
                if link.is_file():
                    yield link.readlink()

    def refusing(change):
        def checked(*paths, dir_fd=None):
            folder = Path.cwd() if dir_fd is None else Path(f"/proc/self/fd/{dir_fd}").readlink()
            if any(file.is_relative_to(folder / path) for file in open_files() for path in paths):
                raise PermissionError(13, "It is in use", paths[0])
            change(*(folder / path for path in paths))

        return checked

    for name in "unlink", "rename", "replace":
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))
    unix_release = FileLock._release

    def release(lock):
        unix_release(lock)
        Path(lock.lock_file).unlink(missing_ok=True)

    monkeypatch.setattr(FileLock, "_release", release)


def test_a_file_is_replaced_once_its_reader_lets_go(tmp_path, open_files_stay):
    reader = put(tmp_path / "manifest.jsonl", "old").open()
    Timer(0.05, reader.close).start()
    write_text(tmp_path / "manifest.jsonl", "new")
    assert reader.closed and [path.read_text() for path in tmp_path.iterdir()] == ["new"]


def test_a_held_lock_leaves_no_folder_behind(cli, rendered, tmp_path, open_files_stay):
    (tmp_path / "empty").mkdir()
    for out in "new", "empty":
        cli("release", "-d", rendered, "-o", tmp_path / out)
    with pytest.raises(ZeroDivisionError), smoke_data.edit_dataset(tmp_path / "failed", create=True):
        raise ZeroDivisionError
    assert sorted(os.listdir(tmp_path)) == ["empty", "new"]  # noqa: PTH208
    assert not list(tmp_path.glob("*/.*"))


def test_a_pipe_in_cp1252_takes_any_name(tmp_path):
    put(tmp_path / "山/煙.jpg", view(0))
    put(tmp_path / "山/火.jpg", "no picture")
    command = [sys.executable, "-m", "smoke_data", "import", "山", "-d", "data"]
    ended = subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True)
    assert rb"\u706b.jpg" in ended.stdout and b"Traceback" not in ended.stderr
    assert [sample.source for sample in smoke_data.open_dataset(tmp_path / "data")] == ["煙.jpg"]


def test_names_stay_apart_and_relative_across_drives_and_letter_case(tmp_path):
    paths = map(PureWindowsPath, [r"C:\east\1.jpg", r"D:\east\1.jpg", r"\\tower\share\1.jpg"])
    assert distinct_endings(list(paths)) == ["C/east/1.jpg", "D/east/1.jpg", "tower/share/1.jpg"]
    names = name_files([tmp_path / "east/A.jpg", tmp_path / "west/a.jpg"], skipping=tmp_path / "drawn")
    assert list(names.values()) == ["east/A.jpg", "west/a.jpg"]


@pytest.mark.skipif(sys.platform != "linux", reason="it needs names that differ only in case")
def test_another_letter_case_is_the_same_folder_only_where_the_disk_says_so(tmp_path):
    for name in "data", "Data":
        (tmp_path / name).mkdir()
    (tmp_path / "DATA").symlink_to("data")
    assert is_inside(tmp_path / "DATA/v1", tmp_path / "data")
    assert not is_inside(tmp_path / "Data/v1", tmp_path / "data")


def test_bf16_is_asked_of_the_gpu_that_is_used(monkeypatch):
    torch = pytest.importorskip("torch")
    from smoke_data.training.device import compute_type

    monkeypatch.delenv("SMOKE_DATA_FP32", raising=False)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: [(8, 6), (7, 5)][device.index])
    assert [compute_type(torch.device("cuda", index)) for index in (0, 1)] == [torch.bfloat16, torch.float16]


def test_a_run_goes_on_with_a_card_that_needs_its_gradients_scaled(tmp_path):
    torch = pytest.importorskip("torch")
    from smoke_data.training.runs import Run

    Run(tmp_path, None).save_checkpoint({"scaler": torch.amp.GradScaler("cpu", enabled=False)})
    scaler = torch.amp.GradScaler("cpu", init_scale=8.0)
    Run(tmp_path, None).load_checkpoint({"scaler": scaler})
    assert scaler.get_scale() == 8


@pytest.mark.skipif(sys.platform != "linux", reason="only there are batches made in forked processes")
def test_batches_for_a_gpu_come_in_order_and_outside_shared_memory(monkeypatch):
    pytest.importorskip("torch")
    from smoke_data.training.feeding import in_processes

    monkeypatch.setattr("smoke_data.core.parallel.WORKERS", 3)
    batches = list(in_processes(lambda step: np.full(3, step), iter(range(5))))
    assert [type(batch) for batch in batches] == 5 * [np.ndarray] and [batch[0] for batch in batches] == [*range(5)]
