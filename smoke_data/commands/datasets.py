"""The commands that need no model."""

from pathlib import Path
from typing import Any

import click

import smoke_data
from smoke_data.commands.shared import PATH, POSITIVE, SEASON, dataset_option, out_option, prints_result, seed_option

season_option = click.option("--season", type=SEASON, help="The season of everything given.")
group_option = click.option(
    "--group", help="The camera or scene of everything given. `split` divides it only if there are too few."
)
licence_option = click.option("--licence", "--license", "licence", help="The licence, for releases.")
credit_option = click.option("--credit", help="Who made the pictures and labels, for releases.")


@click.command(epilog="Example: smoke-data extract footage/ -d data --every 10")
@click.argument("videos", nargs=-1, required=True, type=PATH, metavar="VIDEO_OR_DIR...")
@dataset_option
@click.option("--every", type=POSITIVE, default=1.0, metavar="SECONDS", help="Take one frame in each such interval.")
@click.option("--keep-duplicates", is_flag=True, help="Keep frames in which nothing has changed.")
@season_option
@group_option
@licence_option
@credit_option
@prints_result
def extract(**options: Any) -> Any:
    """Take frames from videos."""
    return smoke_data.extract(**options)


@click.command(
    "import",
    epilog="""\b
Examples:
  smoke-data import labelled/ -d data --metadata cameras.csv
  smoke-data import clear-days/ -d data --negatives
  smoke-data import instances.json --images photos/ -d data --drop fire""",
)
@click.argument("paths", nargs=-1, required=True, type=PATH, metavar="PATH...")
@dataset_option
@click.option("--images", type=PATH, help="The images' folder, where they do not lie with the labels.")
@click.option("--negatives", is_flag=True, help="Images without a label file are smoke-free.")
@click.option("--metadata", type=PATH, help="A CSV of file, and any of group, season, licence, credit, captured.")
@season_option
@group_option
@licence_option
@credit_option
@click.option("--classes", metavar="A,B", help="The names of YOLO's class numbers, in order.")
@click.option("--rename", multiple=True, metavar="OLD=NEW", help="Rename a class. Can be repeated.")
@click.option("--drop", multiple=True, metavar="CLASS", help="Leave out a class's boxes. Can be repeated.")
@click.option(
    "--wrong-size",
    type=click.Choice(["scale", "keep"]),
    help="What to do with boxes whose label file states another size than the image has.",
)
@click.option("--keep-split", is_flag=True, help="Keep the set's own train, val and test.")
@click.option("--synthetic", is_flag=True, help="The images are another tool's translations of images in the dataset.")
@prints_result
def import_(synthetic: bool, classes: str | None, rename: tuple[str, ...], **options: Any) -> Any:
    """Add images, with VOC, labelme, YOLO, COCO, CVAT or DOTA labels."""
    if synthetic:
        paths, dataset = options.pop("paths"), options.pop("dataset")
        if classes or rename or any(options.values()):
            raise click.UsageError("--synthetic takes no other option: a translation inherits from its original.")
        return smoke_data.import_synthetic(paths, dataset)
    new_names = dict(pair.partition("=")[::2] for pair in rename)
    return smoke_data.import_images(classes=classes.split(",") if classes else (), rename=new_names, **options)


@click.command(epilog="Example: smoke-data annotate -d data --model runs/first")
@dataset_option
@click.option("--model", type=PATH, help="A run whose detections are shown as proposals.")
@click.option("--limit", type=click.IntRange(min=1), default=500, help="Open at most this many images.")
@prints_result
def annotate(dataset: Path, model: Path | None, limit: int) -> Any:
    """Label the unlabelled images in labelme.

    Only what you save becomes a label. To accept an image as it is shown, tick "checked" and save.
    """
    return smoke_data.annotate(dataset, propose=smoke_data.load_detector(model).detect if model else None, limit=limit)


@click.command(epilog="Example: smoke-data remove -d data 'night_*' --group broken-camera")
@click.argument("names", nargs=-1, metavar="[NAME]...")
@dataset_option
@click.option("--group", "groups", multiple=True, help="Remove a whole group.")
@click.option("--generator", "generators", multiple=True, help="Remove a generator's translations.")
@click.option("--dry-run", is_flag=True, help="Only count what would go.")
@prints_result
def remove(**options: Any) -> Any:
    """Take samples out, with their translations.

    A name is an id, or the name of an image or video. In names, groups and generators, * and ? match anything.
    """
    return smoke_data.remove(**options)


@click.command(epilog="Example: smoke-data tile -d aerial -o tiles --size 1024")
@dataset_option
@out_option("A dataset for the tiles.")
@click.option("--size", type=click.IntRange(min=32), default=800, help="A tile's side, in pixels.")
@click.option("--overlap", type=click.IntRange(min=0), default=200, help="What neighbours share at least.")
@prints_result
def tile(**options: Any) -> Any:
    """Cut large images into overlapping tiles, with their boxes."""
    return smoke_data.tile(**options)


@click.command(epilog="Example: smoke-data split -d data --ratio 7:1:2")
@dataset_option
@click.option("--ratio", default="8:1:1", help="The shares of train, val and test.")
@click.option(
    "--by",
    type=click.Choice(["scene", "image", "source"]),
    default="scene",
    help="scene keeps each camera whole; image is the papers' random split, and leaks; source is the imported one.",
)
@click.option("--lists", type=PATH, help="A folder with train.txt, val.txt and test.txt to follow.")
@seed_option
@click.option("--reset", is_flag=True, help="Forget the present split.")
@prints_result
def split(**options: Any) -> Any:
    """Divide the images into train, val and test, with no camera in two."""
    return smoke_data.split(**options)


@click.command(epilog="Example: smoke-data audit -d data --run runs/first")
@dataset_option
@click.option("--run", "runs", multiple=True, type=PATH, help="Check that this run trained on no val or test image.")
@click.option("-o", "--page", type=PATH, help="Where to write the page.  [default: audit.html in the dataset]")
@prints_result
def audit(**options: Any) -> Any:
    """Look for leaks, duplicates, doubtful boxes and imbalance. Exits with 1 on a leak."""
    return smoke_data.audit(**options)


@click.command(epilog="Example: smoke-data release -d data -o smoke-v1 --format yolo")
@dataset_option
@out_option("A new folder for the release.")
@click.option("--format", type=click.Choice(["voc", "yolo", "coco"], case_sensitive=False), default="voc")
@prints_result
def release(**options: Any) -> Any:
    """Write the labelled, split images with checksums and a card."""
    return smoke_data.release(**options)


@click.command(epilog="Example: smoke-data verify smoke-v2 --against smoke-v1")
@click.argument("folder", type=PATH, metavar="DIR")
@click.option("--against", type=PATH, help="Also list what differs from this other release.")
@prints_result
def verify(folder: Path, against: Path | None) -> Any:
    """Name each changed, missing or extra file of a release."""
    return smoke_data.verify(folder, against=against)


COMMANDS: list[click.Command] = [extract, import_, annotate, remove, tile, split, audit, release, verify]
