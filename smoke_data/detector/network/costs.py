"""`models`: what each network costs."""

import math
import time
from dataclasses import replace
from statistics import fmean

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

from smoke_data.core.boxes import Detections
from smoke_data.core.text_table import text_table
from smoke_data.detector.augment.targets import Targets
from smoke_data.detector.hyperparameters import Hyperparameters
from smoke_data.detector.learner import Batch, Learner
from smoke_data.detector.network.models import CHANGES, MODELS, build_network, may_see_time
from smoke_data.inference.motion_input import CHANNELS
from smoke_data.training.budget import Clock
from smoke_data.training.migration import FIRST_MOBILE
from smoke_data.training.processor import keep_freed_memory

LISTED = [name for name in MODELS if name != FIRST_MOBILE]
LISTED += [f"yolov5s+{change}" for change in CHANGES if change != "tiny"]


class Costs(dict[str, dict[str, float]]):
    """Each model's `parameters` and `gflops`."""

    def __str__(self) -> str:
        rows = [(name, f"{cost['parameters']:,}", f"{cost['gflops']:.1f}") for name, cost in self.items()]
        changes = f"Changes combine, as in yolov5s+faster+tiny+se: +{', +'.join(CHANGES)}."
        return f"{text_table(rows, ['Model', 'Parameters', 'GFLOPs'])}\n\n{changes}"


def models(*names: str) -> Costs:
    """With one class, batch norm not folded. GFLOPs are the convolutions' at 640 by 640; a multiply-add counts two."""
    costs = Costs()
    for name in names or LISTED:
        network = build_network(name, 1).eval()
        with torch.no_grad(), FlopCounterMode(display=False) as counter:
            network(torch.zeros(1, 640, 640, 3, dtype=torch.uint8))
        parameters = sum(weight.numel() for weight in network.parameters())
        costs[name] = {"parameters": parameters, "gflops": round(counter.get_total_flops() / 1e9, 2)}
    return costs


def seconds_to_train(model: str, hyperparameters: Hyperparameters, device: torch.device) -> tuple[float, float]:
    """What a training step takes here, and roughly what scoring an image does, timed on blank pictures."""
    keep_freed_memory()
    sees_time = may_see_time(model) and hyperparameters.motion > 0
    network = build_network(model, 1, sees_time)
    learner = Learner(network, replace(hyperparameters, freeze=0, thaw=0), device, pretrained=False)
    count, width, height = hyperparameters.batches[0]
    pictures = np.zeros((count, height, width, 3), np.uint8)
    targets = Targets.of([Detections.of([8, 8, 40, 40])])
    moving = (np.zeros((count, height // 2, width // 2, CHANNELS), np.uint8), targets) if sees_time else None
    for _ in range(2):  # The first prepares kernels.
        started = time.perf_counter()
        learner.step(Batch((pictures, targets), moving), Clock(hyperparameters.budget))
    each_pixel = (time.perf_counter() - started) / (count * width * height)
    return each_pixel * fmean(map(math.prod, hyperparameters.batches)), each_pixel * 640 * 480 / 3
