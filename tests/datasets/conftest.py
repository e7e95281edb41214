import pytest


@pytest.fixture
def src(tmp_path):
    """Where the user's files lie."""
    return tmp_path / "my files é"


@pytest.fixture
def data(tmp_path):
    return tmp_path / "data"
