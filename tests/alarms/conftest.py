import pytest
from field import Receiver, bright_patches

from smoke_data import Detector
from smoke_data.inference.card import Card
from smoke_data.workflows import replay, watch


@pytest.fixture
def stand_in(monkeypatch):
    """Any model finds the bright patches, so that only the alarm rule is tested."""
    for module in watch, replay:
        detector = Detector(bright_patches, Card("stand-in", ["smoke"], 640), callers=2)
        monkeypatch.setattr(module, "load_detector", lambda *_, detector=detector, **__: detector)


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server
