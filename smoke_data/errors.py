"""The one exception that users are meant to read."""

from collections.abc import Mapping
from typing import TypeVar

T = TypeVar("T")


class SmokeDataError(Exception):
    """A mistake in the input. The message names the file, the cause and the next step."""


class OtherRunError(SmokeDataError):
    """The folder holds a run with other settings or data."""


def choose(choices: Mapping[str, T], name: str, kind: str) -> T:
    if name not in choices:
        raise SmokeDataError(f"There is no {kind} named {name!r}. Choose from {', '.join(choices)}.")
    return choices[name]
