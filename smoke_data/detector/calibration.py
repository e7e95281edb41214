"""Setting a trained detector's threshold for a rate of false alarms, on smoke-free sequences."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace

from smoke_data.core.progress import track
from smoke_data.datasets.history import History, moment_of
from smoke_data.datasets.manifest import Dataset
from smoke_data.datasets.sample import Sample
from smoke_data.evaluation.false_alarms import TAIL, ClearFootage
from smoke_data.inference.card import Card
from smoke_data.inference.detector import Detector
from smoke_data.inference.samples import search_samples

SECONDS_APART = 45  # Frames closer than this show much the same, and the time is better spent on more hours.
SHORTEST_STRETCH, LONGEST_STRETCH = 5, 45  # in frames
LOWEST, HIGHEST = 0.25, 0.9  # A threshold outside these is a fault of the footage.
# A few calm hours say nothing of the cloud and low sun that the next day brings. So an estimate is at least this, for
# one false alarm a day.
LOWEST_ESTIMATE = 0.5

Stretch = list[tuple[float, Sample]]  # one camera's smoke-free frames in a row, with their times


def clear_stretches(dataset: Dataset, samples: Sequence[Sample]) -> list[Stretch]:
    """Of those samples. The cameras take turns, so that the first few stretches show many of them."""
    clear = {sample.id for sample in samples if sample.boxes == ()}
    by_camera: dict[str, list[Stretch]] = {}
    for sequence in History(dataset).sequences():
        labelled = (frame for frame in sequence if frame.boxes is not None)
        for is_clear, frames in itertools.groupby(labelled, key=lambda frame: frame.id in clear):
            spaced = spaced_out(list(frames)) if is_clear else []
            parts = math.ceil(len(spaced) / LONGEST_STRETCH)
            for part in range(parts if len(spaced) >= SHORTEST_STRETCH else 0):
                stretch = spaced[part * len(spaced) // parts : (part + 1) * len(spaced) // parts]
                by_camera.setdefault(sequence[0].group, []).append(stretch)
    turns = itertools.zip_longest(*(reversed(stretches) for _, stretches in sorted(by_camera.items())))
    return [stretch for turn in turns for stretch in turn if stretch]


def spaced_out(frames: Sequence[Sample]) -> Stretch:
    spaced: Stretch = []
    last = -math.inf
    for frame in frames:
        moment = moment_of(frame)
        if moment and moment.seconds - last >= SECONDS_APART:
            spaced.append((moment.seconds, frame))
            last = moment.seconds
    return spaced


class Calibrator:
    """Val sets the threshold. Where it is too short to show the rate, the training cameras' footage joins it."""

    def __init__(self, dataset: Dataset, train: Sequence[Sample], val: Sequence[Sample], per_day: float) -> None:
        self.dataset, self.per_day = dataset, per_day
        self.val = clear_stretches(dataset, val)
        self.train = clear_stretches(dataset, train) if self.val else []

    @property
    def frames(self) -> int:
        return sum(map(len, self.val + self.train))

    def limit_to(self, frames: int) -> None:
        """Val comes first, and keeps one stretch at least."""
        totals = itertools.accumulate(map(len, self.val + self.train))
        affordable = max(1, sum(total <= frames for total in totals))
        self.val, self.train = self.val[:affordable], self.train[: max(0, affordable - len(self.val))]

    def calibrate(self, detector: Detector) -> Card:
        """The detector's card has the threshold for stills, which frames without history go on meeting."""
        card, footage = detector.card, self._watch(detector, self.val)
        aim = f"{self.per_day:g} false alarms a camera-day"
        if footage.can_show(self.per_day):
            basis = f"{aim}, counted in val's {footage.hours:.1f} clear hours"
            lowest = LOWEST
        else:
            seen = self._watch(detector, self.train)
            basis = (
                f"{aim}, estimated from the strongest near-alarms in {footage.hours:.1f} clear hours of val and "
                f"{seen.hours:.1f} of train, as val is too short to show that rate"
            )
            footage, lowest = footage + seen, round(max(LOWEST, LOWEST_ESTIMATE - TAIL * math.log(self.per_day)), 5)
        threshold = round(min(max(footage.threshold(self.per_day), lowest), HIGHEST), 5)
        if threshold == lowest:
            basis += ", and raised to the least that such footage can vouch for"
        still_threshold = min(max(card.threshold, LOWEST), HIGHEST)
        still_power = round(math.log(threshold) / math.log(still_threshold), 5) if card.sees_time else 1
        return replace(card, threshold=threshold, threshold_from="val", threshold_for=basis, still_power=still_power)

    def _watch(self, detector: Detector, stretches: Sequence[Stretch]) -> ClearFootage:
        footage = ClearFootage()
        for stretch in track(stretches, "Setting the threshold", len(stretches)):
            times, frames = zip(*stretch, strict=True)
            footage.add(zip(times, search_samples(detector, self.dataset, frames), strict=True))
        return footage
