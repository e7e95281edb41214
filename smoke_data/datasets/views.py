"""Recognising the same view from the pixels."""

from pathlib import Path

from smoke_data.datasets.unions import Unions


def join_views(paths: list[Path], unions: Unions) -> None:
    pass
