"""Finding what fools the motion network in the user's own smoke-free footage, so that it can train on that."""

from typing import Any

import numpy as np
import torch

from smoke_data.core import ranks
from smoke_data.core.boxes import centres
from smoke_data.detector.augment.moving import HardPlace, MovingBatches
from smoke_data.detector.network.motion import MotionNetwork
from smoke_data.detector.saved import TorchRuntime
from smoke_data.inference.detector import candidates_of
from smoke_data.inference.motion_input import motion_input

ROUNDS = (0.3, 0.5, 0.7)  # shares of the budget
STEPS_A_FRAME = 4  # A round searches one frame for this many steps so far, which costs a fiftieth of their time.
MOST_FRAMES = 1000
HARDEST_SHARE = 1 / 3


class Miner:
    """Adds to the hard places of `batches`."""

    def __init__(self, batches: MovingBatches) -> None:
        self.batches, self.rounds_done = batches, 0

    def is_due(self, progress: float) -> bool:
        return self.rounds_done < len(ROUNDS) and progress >= ROUNDS[self.rounds_done]

    def mine(self, network: MotionNetwork, device: torch.device, step: int) -> None:
        self.rounds_done += 1
        self.batches.hard_places.extend(ranks.by_leader(lambda: self._hardest(TorchRuntime(network, device), step)))

    def _hardest(self, runtime: TorchRuntime, step: int) -> list[HardPlace]:
        frames = self.batches.frames
        clear = np.random.default_rng([self.batches.seed, step]).permutation(frames.clear_with_history)
        scored = []
        for index in clear[: min(MOST_FRAMES, step // STEPS_A_FRAME)].tolist():
            frame = frames.load(index)
            if frame.change is None:
                continue
            found = candidates_of(runtime, motion_input(frame.picture, frame.change.maps)).best_first()
            if len(found):
                scored.append((found.score[0], HardPlace(index, *centres(found.xyxy[0]).tolist())))
        return [place for _, place in sorted(scored, reverse=True)[: round(HARDEST_SHARE * len(scored))]]

    def state_dict(self) -> dict[str, Any]:
        return {"rounds_done": self.rounds_done, "places": [list(place) for place in self.batches.hard_places]}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.rounds_done = state["rounds_done"]
        self.batches.hard_places[:] = [HardPlace(*place) for place in state["places"]]
