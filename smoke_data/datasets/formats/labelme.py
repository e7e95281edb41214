"""labelme's JSON, from the versions without `shape_type` to today's."""

import base64
import json
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from smoke_data.datasets.formats.labels import Labels, box_around, number, stated_size, with_boxes
from smoke_data.datasets.sample import Box, Sample

UNSAVED_VERSION = "0.0.0"  # labelme stamps its own version on a file when a person saves it.
WITHOUT_AREA = ("point", "points", "line", "linestrip")


def read(document: dict[str, Any]) -> list[Labels]:
    size = stated_size(document.get("imageWidth"), document.get("imageHeight"))
    labels = Labels(str(document.get("imagePath") or ""), size=size, embedded=bool(document.get("imageData")))
    return [with_boxes(labels, lambda: _boxes(document["shapes"]))]


def embedded_image(path: Path) -> bytes:
    return base64.b64decode(json.loads(path.read_bytes())["imageData"])


def _boxes(shapes: list[dict[str, Any]]) -> Iterator[Box]:
    if not isinstance(shapes, list):
        raise ValueError("its shapes are not a list")
    objects: dict[tuple[Any, ...], list[float]] = defaultdict(list)
    for index, shape in enumerate(shapes):
        if shape.get("shape_type") in WITHOUT_AREA or shape["label"] == "__ignore__":
            yield box_around(shape["label"], [0, 0])  # The repairs drop and count a box without area.
        else:
            group = shape.get("group_id")
            objects[shape["label"], group, index if group is None else None] += _outline(shape)
    for (label, *_), outline in objects.items():
        yield box_around(label, outline)


def _outline(shape: dict[str, Any]) -> list[float]:
    points = [(number(x), number(y)) for x, y in shape["points"]]
    if shape.get("shape_type") == "circle":
        (x, y), radius = points[0], math.dist(*points)
        return [x - radius, y - radius, x + radius, y + radius]
    if shape.get("shape_type") == "mask":  # Its points are its first and last pixel.
        return [*points[0], points[1][0] + 1, points[1][1] + 1]
    return [value for point in points for value in point]


def document(sample: Sample, boxes: Iterable[Box]) -> dict[str, Any]:
    """The file that shows these boxes in labelme, when it lies beside the image.

    labelme offers Save only after a change, so there is a flag to tick where the boxes are right as they are.
    """
    shapes: list[dict[str, Any]] = [
        {"label": b.label, "points": [b.xyxy[:2], b.xyxy[2:]], "group_id": None, "shape_type": "rectangle", "flags": {}}
        for b in boxes
    ]
    image = {"imagePath": Path(sample.file).name, "imageHeight": sample.height, "imageWidth": sample.width}
    return {"version": UNSAVED_VERSION, "flags": {"checked": False}, "shapes": shapes, "imageData": None, **image}
