"""PASCAL VOC, as LabelImg, CVAT and Roboflow write it. Its numbers are taken and written as they stand."""

from collections.abc import Iterator
from typing import Any

from lxml import etree

from smoke_data.datasets.formats.labels import Labels, box_around, class_name, number, stated_size, with_boxes
from smoke_data.datasets.manifest import Dataset
from smoke_data.datasets.sample import Box, Sample

TREE = "VOCdevkit/VOC2007"  # torchvision offers a test set for this year only.
LISTS = {"train": ["train"], "val": ["val"], "trainval": ["train", "val"], "test": ["test"]}
CORNERS = ("xmin", "ymin", "xmax", "ymax")


def read(root: etree._Element) -> list[Labels]:
    for element in root.iter(etree.Element):
        element.tag = etree.QName(element).localname.lower()
    if root.find("filename") is None and root.find("size") is None and root.find("object") is None:
        raise ValueError("it has no filename, size or object")
    size = stated_size(root.findtext("size/width"), root.findtext("size/height"))
    return [with_boxes(Labels(root.findtext("filename") or "", size=size), lambda: _boxes(root))]


def _boxes(root: etree._Element) -> Iterator[Box]:
    for node in root.iter("object"):
        fields = {child.tag: child for child in node}
        label = class_name(fields["name"].text)
        difficult = (node.findtext("difficult") or "").strip().lower() in ("1", "true")
        if "bndbox" not in fields and "polygon" in fields:
            points = [leaf.text for leaf in fields["polygon"].iter(etree.Element) if leaf.tag[0] in "xy"]
            yield box_around(label, points, difficult)
        else:
            corners = {child.tag: child.text for child in fields["bndbox"]}
            x0, y0, x1, y1 = (number(corners[name]) for name in CORNERS)
            yield Box(label, (x0, y0, x1, y1), difficult)


def image_file(sample: Sample) -> str:
    return f"{TREE}/JPEGImages/{sample.id}.jpg"


def write(release: Dataset) -> Iterator[tuple[str, str]]:
    """Yield each label file's path and text."""
    for sample in release.samples.values():
        yield f"{TREE}/Annotations/{sample.id}.xml", _annotation(sample)
    for name, splits in LISTS.items():
        ids = (sample.id + "\n" for sample in release.samples.values() if sample.split in splits)
        yield f"{TREE}/ImageSets/Main/{name}.txt", "".join(ids)


def _annotation(sample: Sample) -> str:
    root = etree.Element("annotation")
    size = {"width": sample.width, "height": sample.height, "depth": 3}
    _append(root, {"folder": "VOC2007", "filename": f"{sample.id}.jpg", "size": size, "segmented": 0})
    for box in sample.boxes or ():
        corners = {name: str(value).removesuffix(".0") for name, value in zip(CORNERS, box.xyxy, strict=True)}
        fields = {"name": box.label, "pose": "Unspecified", "truncated": 0, "difficult": int(box.difficult)}
        _append(root, {"object": fields | {"bndbox": corners}})
    return etree.tostring(root, encoding="unicode", pretty_print=True)


def _append(parent: etree._Element, fields: dict[str, Any]) -> None:
    for tag, value in fields.items():
        child = etree.SubElement(parent, tag)
        if isinstance(value, dict):
            _append(child, value)
        else:
            child.text = str(value)
