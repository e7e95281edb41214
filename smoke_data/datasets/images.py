"""Reading and writing pictures. In memory, a picture is an upright (height, width, 3) uint8 RGB array."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from smoke_data.errors import SmokeDataError
from smoke_data.files import StrPath, replacing

Picture = NDArray[np.uint8]
IMAGE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp"})


def read_image(path: Path) -> Picture:
    try:
        with Image.open(path) as image:
            return np.asarray(ImageOps.exif_transpose(image).convert("RGB"))
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise SmokeDataError(f"{path} is not a readable image ({error}). Replace or remove it.") from error


def write_image(path: Path, picture: Picture) -> None:
    with replacing(path) as scratch:
        Image.fromarray(picture).save(scratch, quality=95)


def find_files(paths: Iterable[StrPath], suffixes: frozenset[str]) -> list[Path]:
    """The named files, and the files of those kinds below the named folders, in name order."""
    found: list[Path] = []
    for path in map(Path, paths):
        if not path.exists():
            raise SmokeDataError(f"{path} does not exist. Check the path.")
        below = (p for p in path.rglob("*") if p.suffix.lower() in suffixes and not p.name.startswith("."))
        found += sorted(below) if path.is_dir() else [path]
    return found
