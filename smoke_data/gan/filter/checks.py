"""The filter's limits: which score rejects a translation, and for which reason."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Check:
    score: str
    limit: float
    ideal: float  # on the passing side of the limit
    reason: str

    def margin(self, scores: Mapping[str, float]) -> float:
        """1 at the ideal, 0 at the limit, negative past it. A check that does not apply has no score."""
        return (scores.get(self.score, self.ideal) - self.limit) / (self.ideal - self.limit)


# Faults of the whole picture come first, as they spoil the later scores too.
CHECKS = (
    Check("change", 2.0, 12.0, "no real change"),
    Check("structure", 0.6, 1.0, "structure damaged"),
    Check("sharpness", 0.7, 1.0, "structure damaged"),
    Check("pattern", 2.0, 0.0, "artefacts"),
    Check("holes", 0.0001, 0.0, "artefacts"),
    Check("plume_contrast", 0.8, 1.0, "plume erased or faded"),
    Check("plume_shape", 0.9, 1.0, "plume erased or faded"),
    Check("veil", 10.0, 0.0, "smoke invented"),
    Check("streaks", 0.5, 0.0, "artefacts"),
    Check("season", 1.0, 8.0, "season not changed"),
    Check("unevenness", 1.0, 6.0, "season not changed"),
)


def fault(scores: Mapping[str, float]) -> str | None:
    return next((check.reason for check in CHECKS if check.margin(scores) < 0), None)


def margin(scores: Mapping[str, float]) -> float:
    """How safely a translation passes its weakest check. Near 0, the verdict is in doubt."""
    return min(check.margin(scores) for check in CHECKS)
