"""COCO's JSON. A crowd region is read as a difficult box."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from smoke_data.datasets.formats.labels import (
    NOT_TEXT,
    SHORT,
    Labels,
    box_around,
    class_name,
    number,
    stated_size,
    with_boxes,
)
from smoke_data.datasets.manifest import Dataset
from smoke_data.datasets.sample import SPLITS, Box, Sample, class_names


def read(document: dict[str, Any]) -> list[Labels]:
    classes = {plain_id(category["id"]): category["name"] for category in document["categories"]}
    licences = {str(entry.get("id")): entry.get("name") for entry in document.get("licenses") or ()}
    credit = document["info"].get("contributor") if isinstance(document.get("info"), dict) else None
    annotations = defaultdict(list)
    for annotation in document["annotations"]:
        annotations[plain_id(annotation["image_id"])].append(annotation)
    ids = {plain_id(image["id"]) for image in document["images"]}
    if len(ids) < len(document["images"]):
        raise ValueError("two images have the same id")
    found = [
        with_boxes(
            Labels(
                str(image.get("file_name", "")),
                size=stated_size(image.get("width"), image.get("height")),
                shared_file=True,
                licence=_text(licences.get(str(image.get("license")))),
                credit=_text(credit),
            ),
            partial(map, partial(_box, classes), annotations[plain_id(image["id"])]),
        )
        for image in document["images"]
    ]
    if stray := sorted(annotations.keys() - ids):
        # Those boxes may belong to any image that seems to have none.
        problem = f"it has annotations for image_id {SHORT.repr(stray[0])}, which is not among its images"
        found = [labels if labels.boxes or labels.problem else replace(labels, problem=problem) for labels in found]
        found.append(Labels(shared_file=True, problem=problem))
    return found


def plain_id(value: Any) -> str:
    """Tools mix 7, 7.0 and "7"."""
    return re.sub(r"^(\d+)\.0*$", r"\1", str(value).strip())


def _text(value: Any) -> str | None:
    return NOT_TEXT.sub(" ", str(value or "")).strip() or None


def _box(classes: dict[str, str], annotation: dict[str, Any]) -> Box:
    if plain_id(annotation["category_id"]) not in classes:
        raise ValueError(f"category {annotation['category_id']} is not among its categories")
    label = class_name(classes[plain_id(annotation["category_id"])])
    difficult = any(annotation.get(key) in (1, "1") for key in ("iscrowd", "difficult"))
    if not annotation.get("bbox"):
        return box_around(label, [value for polygon in annotation["segmentation"] for value in polygon], difficult)
    x, y, width, height = map(number, annotation["bbox"])
    return Box(label, (x, y, round(x + width, 6), round(y + height, 6)), difficult)


def image_file(sample: Sample) -> str:
    return f"{sample.split}/{sample.id}{Path(sample.file).suffix}"


def write(release: Dataset) -> Iterator[tuple[str, str]]:
    """Yield each label file's path and text."""
    ids = {name: index for index, name in enumerate(class_names(release.samples.values()), start=1)}
    categories = [{"id": index, "name": name, "supercategory": ""} for name, index in ids.items()]
    for split in SPLITS:
        images: list[dict[str, Any]] = []
        annotations: list[dict[str, Any]] = []
        for image_id, sample in enumerate(release.samples.values(), start=1):
            if sample.split != split:
                continue
            size = {"width": sample.width, "height": sample.height}
            images.append({"id": image_id, "file_name": Path(sample.file).name, **size})
            for box in sample.boxes or ():
                keys = {"id": len(annotations) + 1, "image_id": image_id, "category_id": ids[box.label]}
                annotations.append(keys | _geometry(box))
        document = {"info": {}, "licenses": [], "categories": categories, "images": images, "annotations": annotations}
        yield f"annotations/instances_{split}.json", json.dumps(document)


def _geometry(box: Box) -> dict[str, Any]:
    x0, y0, x1, y1 = box.xyxy
    width, height = round(x1 - x0, 6), round(y1 - y0, 6)
    return {"bbox": [x0, y0, width, height], "area": width * height, "iscrowd": 0, "difficult": int(box.difficult)}
