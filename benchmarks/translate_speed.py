"""`translate` on 1080p frames, file to file, beside the paper's generator in plain fp32.

python benchmarks/translate_speed.py RUN ../shared/data/ignitions
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch
from PIL import Image

import smoke_data
from smoke_data.datasets.images import IMAGE_SUFFIXES, find_files
from smoke_data.datasets.manifest import edit_dataset
from smoke_data.gan.paper_networks import ResnetGenerator


def reference_seconds() -> float:
    generator = ResnetGenerator().eval()
    with torch.no_grad():
        generator(torch.zeros(1, 3, 64, 64))
        started = time.perf_counter()
        generator(torch.rand(1, 3, 1080, 1920))
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gan", type=Path)
    parser.add_argument("pictures", type=Path, help="a folder; each is scaled to 1080p and given a box")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        frames, dataset = Path(work, "frames"), Path(work, "dataset")
        frames.mkdir()
        for index, path in enumerate(find_files([options.pictures], IMAGE_SUFFIXES)):
            Image.open(path).convert("RGB").resize((1920, 1080)).save(frames / f"{index}.jpg", quality=95)
        smoke_data.import_images([frames], dataset, season="spring-summer")
        with edit_dataset(dataset) as data:
            for sample in data.real():
                data.update(sample, boxes=(smoke_data.Box("smoke", (800, 400, 1100, 600)),))
        started = time.perf_counter()
        command = [sys.executable, "-m", "smoke_data", "translate", "-d", dataset, "--gan", options.gan]
        subprocess.run(command, check=True)
        seconds = (time.perf_counter() - started) / len(data.samples)
    reference = reference_seconds()
    print(f"translate: {1000 * seconds:.0f} ms a frame over {len(data.samples)} frames, the program's start included")
    print(
        f"the paper's generator in fp32, without files: {reference:.1f} s a frame; {reference / seconds:.0f}x as long"
    )


if __name__ == "__main__":
    main()
