"""YOLO and Darknet: a text file for each image, and the class names in a file nearby."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from smoke_data.datasets.formats.labels import MALFORMED, Labels, box_around, cause, class_name, number, with_boxes
from smoke_data.datasets.manifest import Dataset
from smoke_data.datasets.sample import SPLITS, Box, Sample, class_names

NAME_LISTS = ("classes.txt", "_darknet.labels")
MAX_NAMES_BYTES = 1_000_000


@dataclass(frozen=True)
class Legend:
    """What a set says about itself."""

    names: dict[int, str] = field(default_factory=dict)
    licence: str | None = None
    credit: str | None = None
    problem: str = "no data.yaml, classes.txt or .names file lies near it: give the class names with --classes"


def legend_in(folder: Path) -> Legend | None:
    legends = []
    for path in sorted(filter(_may_hold_names, folder.iterdir())):
        try:
            legends.append(_read_legend(path))
        except (*MALFORMED, yaml.YAMLError) as error:
            return Legend(problem=f"{path} is unreadable ({cause(error)}): mend it, or give --classes")
    legends = [legend for legend in legends if legend.names]
    if any(legend.names != legends[0].names for legend in legends):
        return Legend(problem=f"the class lists in {folder} disagree: give the right names with --classes")
    return legends[0] if legends else None


def _may_hold_names(path: Path) -> bool:
    name = path.name.lower()
    return (name in NAME_LISTS or name.endswith((".yaml", ".yml", ".names"))) and not name.startswith(".")


def _read_legend(path: Path) -> Legend:
    if path.stat().st_size > MAX_NAMES_BYTES:
        raise ValueError("it is over 1 MB")
    if path.suffix.lower() not in (".yaml", ".yml"):
        lines = path.read_text(encoding="utf-8-sig").splitlines()
        return Legend(dict(enumerate(class_name(line) for line in lines if line.strip())))
    document = yaml.load(path.read_bytes(), yaml.BaseLoader)  # All text: a class called "no" stays one.
    if not isinstance(document, dict) or "names" not in document:
        return Legend()
    names, roboflow = document["names"], document.get("roboflow") or {}
    if isinstance(names, str):
        raise ValueError("its names are not a list")
    numbered = names.items() if isinstance(names, dict) else enumerate(names)
    licence, url = (text if isinstance(text := roboflow.get(key), str) else None for key in ("license", "url"))
    return Legend({int(index): class_name(name) for index, name in numbered}, licence, url)


def read(rows: list[list[str]], legend: Legend) -> list[Labels]:
    labels = Labels(relative=True, licence=legend.licence, credit=legend.credit)
    return [with_boxes(labels, lambda: (_box(row, legend) for row in rows))]


def _box(row: list[str], legend: Legend) -> Box:
    index, *values = map(number, row)
    if len(values) < 4 or len(values) % 2:
        raise ValueError(f"a line has {len(row)} numbers, where a YOLO box has 5 and a polygon an odd count")
    if max(map(abs, values)) > 2:
        raise ValueError("its coordinates look like pixels, where YOLO's run from 0 to 1")
    if index not in legend.names:
        raise ValueError(f"class {index:g} is not among the class names" if legend.names else legend.problem)
    if len(values) > 4:
        return box_around(legend.names[int(index)], values)
    x, y, width, height = values
    return Box(legend.names[int(index)], (x - width / 2, y - height / 2, x + width / 2, y + height / 2))


def image_file(sample: Sample) -> str:
    return f"images/{sample.split}/{sample.id}{Path(sample.file).suffix}"


def write(release: Dataset) -> Iterator[tuple[str, str]]:
    """Yield each label file's path and text."""
    ids = {name: index for index, name in enumerate(class_names(release.samples.values()))}
    for sample in release.samples.values():
        lines = (_line(ids[box.label], box, sample) for box in sample.boxes or ())
        yield f"labels/{sample.split}/{sample.id}.txt", "".join(lines)
    used = {sample.split for sample in release.samples.values()}
    folders: dict[str, object] = {split: f"images/{split}" for split in SPLITS if split in used}
    yield "data.yaml", yaml.safe_dump({**folders, "names": dict(enumerate(ids))}, sort_keys=False, allow_unicode=True)


def _line(index: int, box: Box, sample: Sample) -> str:
    x0, y0, x1, y1 = box.xyxy
    x, y = (x0 + x1) / 2 / sample.width, (y0 + y1) / 2 / sample.height
    return f"{index} {x:.8f} {y:.8f} {(x1 - x0) / sample.width:.8f} {(y1 - y0) / sample.height:.8f}\n"
