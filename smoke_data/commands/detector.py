"""Commands that train, score and run a detector."""

from typing import Any

import click

import smoke_data
from smoke_data.commands.shared import (
    PATH,
    POSITIVE,
    closer_look_option,
    dataset_option,
    device_option,
    out_option,
    preset_option,
    prints_result,
    threshold_option,
    training_options,
)


@click.command(epilog="Example: smoke-data models uav-yolo yolov5s+faster+se")
@click.argument("names", metavar="[NAME]...", nargs=-1)
@prints_result
def models(names: tuple[str, ...]) -> object:
    """List the networks, with their parameters and GFLOPs."""
    return smoke_data.models(*names)


@click.command("train-detector", epilog="Example: smoke-data train-detector -d data -o runs/detector --minutes 10")
@dataset_option
@out_option("A folder for the run.")
@click.option("--model", help="One of `smoke-data models`.  [default: that of --init, or meda-yolo-mobile]")
@preset_option
@click.option("--size", type=click.IntRange(min=32), help="Long side to shrink frames to.  [default: from the boxes]")
@click.option("--init", type=PATH, help="Start from this run's weights.")
@click.option("--freeze", type=click.IntRange(0, 4), help="Freeze this many of the backbone's first stages.")
@click.option("--thaw", type=click.FloatRange(0, 1), help="Release them one by one, within this share of the budget.")
@click.option("--small-smoke", type=click.IntRange(min=1), metavar="PX", help="Leave out images with a larger plume.")
@click.option("--from-scratch", is_flag=True, help="Start from random weights, with no download.")
@click.option("--backbone-weights", type=PATH, help="A local copy of the pretrained backbone's model.safetensors.")
@click.option("--final", is_flag=True, help="For deployment: train on all labelled images. There is no test score.")
@training_options
@prints_result
def train_detector(**options: Any) -> object:
    """Train a smoke detector."""
    return smoke_data.train_detector(**options)


@click.command(epilog="Example: smoke-data evaluate runs/detector -d data")
@click.argument("run", type=PATH, required=False)
@dataset_option
@click.option("--predictions", type=PATH, help="Score another detector's COCO results or detections.jsonl.")
@click.option("--annotations", type=PATH, help="The COCO file whose ids they use.  [default: a COCO release's]")
@click.option("--split", type=click.Choice(["train", "val", "test"]), default="test", help="Which images to score.")
@click.option("-o", "--out", type=PATH, help="A folder for the scores and the report.  [default: in RUN]")
@device_option
@prints_result
def evaluate(**options: Any) -> object:
    """Score a detector, and write a report with its worst mistakes."""
    return smoke_data.evaluate(**options)


@click.command(epilog="Example: smoke-data detect runs/detector frames/ tower.mp4 -o found --draw")
@click.argument("model", type=PATH)
@click.argument("inputs", metavar="INPUT...", type=PATH, nargs=-1, required=True)
@out_option("A folder for detections.jsonl.")
@threshold_option
@click.option("--every", type=POSITIVE, help="Seconds between video frames.  [default: every frame]")
@click.option("--draw", is_flag=True, help="Also save pictures with their boxes, in OUT/drawn.")
@closer_look_option
@device_option
@prints_result
def detect(**options: Any) -> object:
    """Find smoke in images, folders and videos."""
    return smoke_data.detect(**options)


COMMANDS: list[click.Command] = [models, train_detector, evaluate, detect]
