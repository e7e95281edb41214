"""CVAT for images, version 1.1."""

import math
from collections.abc import Iterator
from functools import partial

from lxml import etree

from smoke_data.datasets.formats.labels import Labels, box_around, number, stated_size, with_boxes
from smoke_data.datasets.sample import Box


def read(root: etree._Element) -> list[Labels]:
    if root.find("track") is not None:
        raise ValueError("it is CVAT's video format: export it as 'CVAT for images'")
    if root.find("image") is None:
        raise ValueError("it lists no image")
    return [
        with_boxes(
            Labels(image.get("name", ""), size=stated_size(image.get("width"), image.get("height")), shared_file=True),
            partial(_boxes, image),
        )
        for image in root.iterfind("image")
    ]


def _boxes(image: etree._Element) -> Iterator[Box]:
    if {child.tag for child in image.iterchildren(etree.Element)} == {"tag"}:
        raise ValueError("it has a tag, which may mean smoke, and no shape")
    for shape in image.iterchildren(etree.Element):
        if shape.tag != "tag":
            difficult = shape.findtext("attribute[@name='difficult']") in ("true", "1")
            yield box_around(shape.attrib["label"], _outline(shape), difficult)


def _outline(shape: etree._Element) -> list[float]:
    def values(*names: str) -> list[float]:
        return [number(shape.attrib[name]) for name in names]

    angle = math.radians(number(shape.get("rotation", 0)))
    cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
    match shape.tag:
        case "box" if not angle:
            return values("xtl", "ytl", "xbr", "ybr")
        case "box":
            x0, y0, x1, y1 = values("xtl", "ytl", "xbr", "ybr")
            x, y, rx, ry = (x0 + x1) / 2, (y0 + y1) / 2, abs(x1 - x0) / 2, abs(y1 - y0) / 2
            dx, dy = rx * cos + ry * sin, rx * sin + ry * cos
        case "ellipse":
            x, y, rx, ry = values("cx", "cy", "rx", "ry")
            dx, dy = math.hypot(rx * cos, ry * sin), math.hypot(rx * sin, ry * cos)
        case "polygon":
            return [number(value) for point in shape.attrib["points"].split(";") for value in point.split(",")]
        case "mask":
            left, top, width, height = values("left", "top", "width", "height")
            return [left, top, left + width, top + height]
        case _:
            return [0, 0]  # Points and lines: the repairs drop and count a box without area.
    return [round(value, 3) for value in (x - dx, y - dy, x + dx, y + dy)]
