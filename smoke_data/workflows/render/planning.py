"""Which train images get rendered copies, and how many each."""

import heapq
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from smoke_data.core.errors import SmokeDataError
from smoke_data.core.files import value_hash
from smoke_data.datasets.sample import Sample
from smoke_data.datasets.synthetic import RENDERED_MARK

FOR_EACH_IMAGE, MOST_BY_DEFAULT, MOST = 4, 2000, 200_000
BALANCE = 0.7  # 0 gives every image as many copies, and 1 every camera


class Copy(NamedTuple):
    original: Sample
    seed: int
    number: int

    @property
    def id(self) -> str:
        return f"{self.original.id}{RENDERED_MARK}{self.seed}-{self.number}"

    @property
    def entropy(self) -> int:
        """Seeds its random choices, which so depend on no other image."""
        return int(value_hash(self.id), 16)


def check_options(count: int | None, seed: int) -> None:
    if count is not None and not 0 <= count <= MOST:
        raise SmokeDataError(f"Cannot render {count} images. Give a count from 0 to {MOST:,}.")
    if not 0 <= seed < 2**64:
        raise SmokeDataError(f"The seed {seed} is out of range. Give one of 0 or more, with at most 19 digits.")


def plan_copies(originals: Sequence[Sample], count: int | None, seed: int) -> list[Copy]:
    """The images take turns, those of small cameras more often. So a larger count only adds to a smaller one."""
    if count is None:
        count = min(FOR_EACH_IMAGE * len(originals), MOST_BY_DEFAULT)
    images_in = Counter(sample.group for sample in originals)

    def turn(copy: Copy) -> tuple[float, str, Copy]:
        tie_break = copy.entropy / 2**64
        return (copy.number + tie_break) * images_in[copy.original.group] ** BALANCE, copy.id, copy

    queue = sorted(turn(Copy(original, seed, 0)) for original in originals)
    copies = []
    for _ in range(count):
        _, _, copy = queue[0]
        copies.append(copy)
        heapq.heapreplace(queue, turn(copy._replace(number=copy.number + 1)))
    return copies
