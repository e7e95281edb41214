import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from smoke_data.cli import main

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def real_data():
    if not (SHARED / "data").is_dir():
        pytest.skip("the public test data is not beside this checkout, in ../shared/data")
    return SHARED / "data"


class Cli:
    """Runs the program in this process. Any exception but a clean exit fails the test."""

    def run(self, *words):
        return CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)

    def __call__(self, *words):
        """Expect success, and return what `--json` prints."""
        result = self.run(*words, "--json")
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    def fails(self, *words):
        """Expect failure, and return the message."""
        result = self.run(*words)
        assert result.exit_code != 0, result.output
        return result.output


@pytest.fixture(scope="session")
def cli():
    return Cli()
