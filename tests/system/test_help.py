import shlex
import subprocess
import sys

import click
import pytest

from smoke_data.cli import main


@pytest.mark.parametrize("name", [*main.commands, *(f"plot {name}" for name in main.commands["plot"].commands)])
def test_help_has_an_example_that_parses(cli, name):
    text = cli.run(*name.split(), "--help").output.partition("Example")[2]
    examples = [shlex.split(example) for example in text.split("smoke-data ")[1:]]
    assert examples
    for words in examples:
        command = main
        while isinstance(command, click.Group):
            command = command.commands[words.pop(0)]
        command.make_context(name, words)


def test_help_loads_no_heavy_library():
    loaded = subprocess.run([sys.executable, "-X", "importtime", "-m", "smoke_data", "--help"], capture_output=True)
    assert b"click" in loaded.stderr and not any(name in loaded.stderr for name in (b"torch", b"numpy", b"cv2"))
