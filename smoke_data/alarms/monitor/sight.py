"""What a frame shows before any detector has seen it: whether it is dark, blank, or the last one again."""

import math
import statistics
import zlib
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import NDArray

from smoke_data.inference.tiles import shrink
from smoke_data.media.detail import MARGIN, THUMBNAIL, Detail, fine_detail
from smoke_data.media.images import Picture

SIDE = 960  # at most, of the grey copies that are compared
DARK_LEVEL = 24  # that nine tenths of a dark frame stay under
CAPTION_SHARE = 0.15  # of the height, at the top and at the bottom, where cameras burn in their clocks
TEXTURE_LEVEL = 1.5
BLANK_SHARE, BARE_SHARE = 0.04, 0.2  # Recorded landscapes have texture in over 0.4 of the picture.
MOST_NOISE = 3.0  # grey levels; more than this is detail
FROZEN_SECONDS, FROZEN_GAPS = 60, 2  # A picture is frozen beyond both: seconds, and its usual time to change.
REMEMBERED_CHANGES = 5


@dataclass(frozen=True)
class Glance:
    grey: NDArray
    detail: Detail  # 0 where there is only noise
    is_dark: bool
    textured_share: float

    @property
    def is_blank(self) -> bool:
        """It shows nothing that a view could be known by."""
        return self.textured_share < BLANK_SHARE

    @property
    def is_bare(self) -> bool:
        """It shows so little that a growing plume can make it look like another view."""
        return self.textured_share < BARE_SHARE


def glance_at(picture: Picture) -> Glance:
    long_side = max(picture.shape[:2])
    factor = math.ceil(long_side / SIDE)  # Shrinking by a whole number is several times faster.
    grey = shrink(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), long_side // factor)
    thumbnail = cv2.resize(grey, THUMBNAIL, interpolation=cv2.INTER_AREA).astype(np.float32)
    is_textured = _find_texture(thumbnail)
    is_near_texture = cv2.blur(is_textured.astype(np.float32), (7, 7))[MARGIN:-MARGIN, MARGIN:-MARGIN] > 0.1
    return Glance(
        grey=grey,
        detail=np.where(is_near_texture, fine_detail(thumbnail), 0).astype(np.int8),
        is_dark=bool(np.mean(thumbnail < DARK_LEVEL) > 0.9),
        textured_share=float(_between_captions(is_textured).mean()),
    )


def _find_texture(thumbnail: NDArray) -> NDArray:
    """A camera that sees nothing turns up its gain, so noise must not pass for a landscape."""
    smooth = cv2.blur(thumbnail, (3, 3))
    noise = min(float(np.median(np.abs(thumbnail - smooth)[::2, ::2])), MOST_NOISE)
    return np.abs(smooth - cv2.blur(thumbnail, (9, 9))) > TEXTURE_LEVEL + noise / 2


@dataclass
class Stillness:
    """How long a view has shown the very same picture. A living sensor's noise always changes it."""

    checksum: int | None = None  # stands for the last picture after a restart
    changed_at: float = 0.0
    change_gaps: list[float] = field(default_factory=list)
    is_frozen: bool = False

    def __post_init__(self) -> None:
        self._grey: NDArray | None = None

    def see(self, glance: Glance, clock: float) -> bool:
        """Take in a frame. False for a repeat of the last one, which is no evidence of anything."""
        scene = _between_captions(glance.grey)
        checksum = zlib.crc32(scene.tobytes())
        if self._grey is None:
            is_same_scene = is_repeat = checksum == self.checksum
        else:
            is_same_scene = _is_same(scene, _between_captions(self._grey))
            is_repeat = is_same_scene and _is_same(glance.grey, self._grey)
        if is_same_scene:
            usual_gap = statistics.median_low(self.change_gaps or [0])
            is_overdue = clock - self.changed_at >= max(FROZEN_SECONDS, FROZEN_GAPS * usual_gap)
            self.is_frozen = is_overdue and not glance.is_dark and not glance.is_blank
        else:
            if self.checksum is not None:
                self.change_gaps = [*self.change_gaps, clock - self.changed_at][-REMEMBERED_CHANGES:]
            self.changed_at, self.is_frozen = clock, False
        if not is_repeat or self._grey is None:
            self._grey, self.checksum = glance.grey, checksum
        return not is_repeat


def _between_captions(grey: NDArray) -> NDArray:
    rows = int(CAPTION_SHARE * len(grey))
    return grey[rows : len(grey) - rows]


def _is_same(first: NDArray, second: NDArray) -> bool:
    return first.shape == second.shape and cv2.norm(first, second, cv2.NORM_INF) <= 1
