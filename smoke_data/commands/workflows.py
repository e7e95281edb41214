"""Commands that run the whole chain."""

from pathlib import Path

import click

import smoke_data
from smoke_data.commands.shared import PATH, prints_result


@click.command(epilog="Example: smoke-data demo -o smoke-demo")
@click.option("-o", "--out", type=PATH, default="smoke-demo", help="A folder for everything that the demo makes.")
@prints_result
def demo(out: Path) -> object:
    """Run the whole chain on rendered videos, with no download."""
    return smoke_data.demo(out)


@click.command(epilog="Example: smoke-data build recipes/laptop.toml")
@click.argument("recipe", metavar="RECIPE.toml", type=PATH)
@prints_result
def build(recipe: Path) -> object:
    """Run the chain from a recipe, redoing only what has changed."""
    return smoke_data.build(recipe)


COMMANDS: list[click.Command] = [demo, build]
