"""The commands that an audit advises, ready to paste into a shell."""

import shlex

from smoke_data.datasets.manifest import Dataset
from smoke_data.datasets.synthetic import RENDERED_MARK


def command(data: Dataset, name: str, *words: str) -> str:
    """A release never changes, so its cures are for the dataset that it was made from."""
    dataset = "DATASET" if data.info.release else str(data.root)
    return shlex.join(["smoke-data", name, "-d", dataset, *words])


def render_again(data: Dataset) -> str:
    """With another count or seed, `render` would remove the sound images too."""
    ids = [sample.id for sample in data.rendered()]
    seed, _, _ = ids[0].rpartition(RENDERED_MARK)[2].partition("-")
    barred = {removed["id"] for removed in data.info.removed.values() if f"{RENDERED_MARK}{seed}-" in removed["id"]}
    return command(data, "render", "--count", str(len(ids) + len(barred)), "--seed", seed)
