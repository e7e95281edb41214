"""DOTA's rotated boxes: four corners in pixels, a class name, and perhaps a difficulty."""

from collections.abc import Iterator

from smoke_data.datasets.formats.labels import Labels, box_around, with_boxes
from smoke_data.datasets.sample import Box

HEADERS = ("imagesource:", "gsd:", "acquisition")


def recognises(rows: list[list[str]]) -> bool:
    return bool(rows) and (rows[0][0].startswith(HEADERS) or (len(rows[0]) > 8 and rows[0][8][0].isalpha()))


def read(rows: list[list[str]]) -> list[Labels]:
    return [with_boxes(Labels(), lambda: _boxes(rows))]


def _boxes(rows: list[list[str]]) -> Iterator[Box]:
    for row in rows:
        if not row[0].startswith(HEADERS) or len(row) > 4:  # A long header has run into a box.
            has_difficulty = len(row) > 9 and row[-1].isdigit()
            name = " ".join(row[8:-1] if has_difficulty else row[8:])
            yield box_around(name, row[:8], has_difficulty and row[-1] != "0")
