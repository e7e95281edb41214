"""What `scripts/setup` and `deploy/` rest on. `scripts/check-install` makes the real installs."""

import json
import os
import shutil
import socket
import subprocess
import sys
import venv
import zipfile
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path

import pytest
from field import Receiver, Server, fire, free_port, lines, write_frames
from made_up import put
from stations import Simulation, camera

from smoke_data.alarms.station.settings import StationSettings
from smoke_data.web.station.app import serving_station

CLONE = Path(__file__).resolve().parents[2]
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="this is for Linux")
AS_A_STATION = """
import json, sys
sys.modules |= dict.fromkeys("torch torchvision timm safetensors huggingface_hub onnx onnxscript openvino".split())
from click.testing import CliRunner
from smoke_data.cli import main
results = [CliRunner().invoke(main, line.split(), catch_exceptions=False) for line in sys.argv[1:]]
print(json.dumps([[result.exit_code, result.output] for result in results]))
"""


def test_without_torch_an_export_is_watched_and_the_rest_says_what_to_install(run, exported, tmp_path):
    write_frames(tmp_path / "frames", fire(clear=1, burning=2))
    (tmp_path / "model").symlink_to(exported)
    (tmp_path / "run").symlink_to(run)
    with Receiver() as receiver:
        working = [f"{command} model frames -o {command}" for command in ("watch", "replay", "detect")]
        working.append(f"test-alarm frames --webhook {receiver.url}")
        refused = ["watch run frames -o a", "train-detector -d data -o a", "export run -o a", "train-gan -d data -o a"]
        printed = subprocess.check_output([sys.executable, "-c", AS_A_STATION, *working, *refused], cwd=tmp_path)
    results = json.loads(printed)
    assert [status for status, _ in results] == [0] * len(working) + [1] * len(refused), results
    assert len(lines(tmp_path / "detect/detections.jsonl")) == 3 and (tmp_path / "replay/tradeoff.png").exists()
    assert [message["event"] for message in receiver.accepted] == ["test"]
    for _, message in results[len(working) :]:
        assert "`pip install .`" in message and message.count("\n") == 1
    assert not (tmp_path / "a").exists()


@on_linux
def test_systemd_hears_of_a_station_until_scoring_hangs(tmp_path, monkeypatch):
    monkeypatch.setenv("NOTIFY_SOCKET", f"@{tmp_path.name}-{os.getpid()}")
    simulation = Simulation(tmp_path / "alarms")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd, simulation.running(camera()) as station:
        systemd.bind(f"\0{tmp_path.name}-{os.getpid()}")
        systemd.setblocking(False)
        station.condition("north", "lost", "")
        simulation.wait(1)
        assert systemd.recv(100) == b"WATCHDOG=1"
        station.condition("north", "fine", "")
        simulation.wait(1000, step=1000)
        with pytest.raises(BlockingIOError):
            systemd.recv(100)


def test_the_containers_health_check_names_the_trouble(tmp_path, monkeypatch):
    def check(secret):
        command, environment = [sys.executable, CLONE / "deploy/health.py", str(port)], {"SMOKE_DATA_SECRET": secret}
        ended = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
        return ended.returncode, ended.stderr

    port, secret = free_port(), "twelve=символов"
    with Simulation(tmp_path).running(camera()) as station, serving_station(station, StationSettings(port, secret)):
        assert check(secret) == (0, "")
        assert "status 401" in check("another")[1]
        station.condition("north", "lost", "")
        assert check(secret) == (1, "north is not watched.\n")
    assert "does not answer" in check(secret)[1]


def cpu_index(request):
    """As torch's: a page for each project, with links to its wheels. Under /barred, the wheels are refused."""
    _, state, name, *_ = request.path.split("/")
    if request.path.endswith("/"):
        return 200, {"Content-Type": "text/html"}, f'<a href="{name}-99%2Bcpu-py3-none-any.whl">wheel</a>'.encode()
    content, folder = BytesIO(), f"{name}-99+cpu.dist-info"
    with zipfile.ZipFile(content, "w") as wheel:
        wheel.writestr(f"{folder}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 99+cpu\n")
        wheel.writestr(f"{folder}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{folder}/RECORD", "")
    return (403, {}, b"") if state == "barred" else (200, {}, content.getvalue())


@on_linux
@pytest.mark.skipif(not find_spec("pip"), reason="this environment has no pip")
@pytest.mark.parametrize("case", ["open", "barred", "closed", "gpu"])
def test_setup_takes_the_cpu_build_where_it_can_and_goes_on_where_it_cannot(tmp_path, case):
    venv.create(tmp_path / "venv", symlinks=True)
    [packages] = tmp_path.glob("venv/lib/*/site-packages")
    (packages / "pip").symlink_to(Path(find_spec("pip").origin).parent)
    shutil.move(tmp_path / "venv/bin/python", tmp_path / "venv/bin/real")
    all_but_the_last_step = 'case "$*" in *--editable*) echo "$*";; *) exec "$(dirname "$0")/real" "$@";; esac'
    put(tmp_path / "venv/bin/python", f"#!/bin/sh\n{all_but_the_last_step}").chmod(0o755)
    put(tmp_path / "bin/nvidia-smi", f"#!/bin/sh\nexit {int(case != 'gpu')}").chmod(0o755)
    with Server(cpu_index) as server:
        host = f"127.0.0.1:{free_port()}" if case == "closed" else server.host
        settings = {"VENV": tmp_path / "venv", "TORCH_INDEX": f"http://{host}/{case}", "PIP_CONFIG_FILE": os.devnull}
        settings |= {"PATH": f"{tmp_path / 'bin'}:{os.defpath}", "PIP_NO_CACHE_DIR": "1"}
        ended = subprocess.run([CLONE / "scripts/setup", "[dev]"], env=settings, capture_output=True, text=True)
    assert ended.returncode == 0 and ended.stdout.endswith("--editable .[dev]\n"), ended.stderr
    assert len(list(packages.glob("torch*+cpu.dist-info"))) == (2 if case == "open" else 0)
    assert ("5 GB" in ended.stderr) == (case in ("barred", "closed"))
