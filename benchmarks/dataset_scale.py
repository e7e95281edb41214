"""Check that import, split, audit and release grow linearly: at most 12x the time for 10x the images, in under 2 GB.

    python benchmarks/dataset_scale.py [SMALL_COUNT]

Times are CPU seconds, so other work on the machine matters little. The program's start-up is included.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

SIZE = (160, 120)
FRAMES_PER_CAMERA = 40
LABELS = (
    "<annotation><size><width>160</width><height>120</height></size><object><name>smoke</name>"
    "<bndbox><xmin>10</xmin><ymin>20</ymin><xmax>{}</xmax><ymax>60</ymax></bndbox></object></annotation>"
)


def render(folder: Path, count: int) -> None:
    """Four in five pictures come from fixed cameras. The rest are unrelated, which is the scene finder's worst case."""
    folder.mkdir()
    random = np.random.default_rng(0)
    for index in range(count):
        if index % FRAMES_PER_CAMERA == 0 or index >= 0.8 * count:
            view = cv2.resize(random.integers(40, 200, (30, 40, 3), np.uint8), SIZE)
        noise = cv2.resize(random.integers(0, 50, (30, 40, 3), np.uint8), SIZE)
        cv2.imwrite(str(folder / f"{index}.jpg"), view + noise, [cv2.IMWRITE_JPEG_QUALITY, 80])
        (folder / f"{index}.xml").write_text(LABELS.format(20 + index % 100))


def measure(*words: str | Path) -> tuple[float, float]:
    """CPU seconds and peak megabytes of one command (on Linux)."""
    process = subprocess.Popen([sys.executable, "-m", "smoke_data", *words], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{words[0]} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def run_chain(count: int) -> dict[str, tuple[float, float]]:
    with tempfile.TemporaryDirectory() as scratch:
        source, data, out = (Path(scratch) / name for name in ("source", "data", "out"))
        render(source, count)
        options: dict[str, list[str | Path]] = {"import": [source], "split": [], "audit": [], "release": ["-o", out]}
        return {command: measure(command, *words, "-d", data) for command, words in options.items()}


def main() -> None:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 6000
    small, large = run_chain(count), run_chain(10 * count)
    print(f"| Command | {count:,} images | {10 * count:,} images | Ratio | Peak memory |\n|---|---|---|---|---|")
    for command, (seconds, megabytes) in large.items():
        before = small[command][0]
        print(f"| `{command}` | {before:.1f} s | {seconds:.1f} s | {seconds / before:.1f} | {megabytes:.0f} MB |")
    sys.exit(any(seconds > 12 * small[name][0] or megabytes > 2000 for name, (seconds, megabytes) in large.items()))


if __name__ == "__main__":
    main()
