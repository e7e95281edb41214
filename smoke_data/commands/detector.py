"""Commands that train, score and run a detector."""

from typing import Any

import click

import smoke_data
from smoke_data.commands.shared import (
    PATH,
    POSITIVE,
    dataset_option,
    device_option,
    out_option,
    prints_result,
    training_options,
)


@click.command("train-detector", epilog="Example: smoke-data train-detector -d data -o runs/detector --minutes 10")
@dataset_option
@out_option("A folder for the run.")
@click.option("--model", default="meda-yolo-mobile", help="meda-yolo-mobile, or the paper's meda-yolo.")
@click.option("--preset", default="default", help="The training recipe: default, or the paper's meda.")
@click.option("--size", type=click.IntRange(min=32), help="Long side to shrink frames to.  [default: from the boxes]")
@click.option("--init", type=PATH, help="Start from this run's weights.")
@click.option("--from-scratch", is_flag=True, help="Start from random weights, with no download.")
@click.option("--backbone-weights", type=PATH, help="A local copy of the pretrained backbone's model.safetensors.")
@click.option("--final", is_flag=True, help="For deployment: train on all labelled images. There is no test score.")
@training_options
@prints_result
def train_detector(**options: Any) -> object:
    """Train a smoke detector."""
    return smoke_data.train_detector(**options)


@click.command(epilog="Example: smoke-data evaluate runs/detector -d data")
@click.argument("run", type=PATH)
@dataset_option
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
@click.option("--threshold", type=click.FloatRange(0, 1), help="The lowest score to report.  [default: the run's]")
@click.option("--every", type=POSITIVE, help="Seconds between video frames.  [default: every frame]")
@click.option("--draw", is_flag=True, help="Also save pictures with their boxes, in OUT/drawn.")
@click.option("--closer-look/--no-closer-look", default=True, help="Also search large frames for small plumes.")
@device_option
@prints_result
def detect(**options: Any) -> object:
    """Find smoke in images, folders and videos."""
    return smoke_data.detect(**options)


COMMANDS: list[click.Command] = [train_detector, evaluate, detect]
