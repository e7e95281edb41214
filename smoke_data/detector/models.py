"""The named networks, each a choice of backbone, neck and head."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from smoke_data.detector.attention import EDA
from smoke_data.detector.backbones import Backbone, CSPBackbone, MobileBackbone
from smoke_data.detector.heads import AnchorFreeHead, AnchorHead, Candidates, Head
from smoke_data.detector.necks import LightPyramid, PathAggregation
from smoke_data.errors import SmokeDataError

IMAGENET_MEAN, IMAGENET_DEVIATION = (123.7, 116.3, 103.5), 57.6


class Network(nn.Module):
    mean: Tensor

    def __init__(self, backbone: Backbone, neck: nn.Module, head: Head) -> None:
        super().__init__()
        self.backbone, self.neck, self.head = backbone, neck, head
        self.register_buffer("mean", torch.tensor(IMAGENET_MEAN), persistent=False)

    def forward(self, pictures: Tensor) -> Candidates:
        """`pictures` is (batch, height, width, 3) uint8, with sides that divide by 32."""
        device = pictures.device.type
        kind = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else torch.float32
        # Whole rows at a time: broadcasting over a last axis of three is many times slower.
        rows = pictures.flatten(2).to(kind).sub_(self.mean.to(kind).repeat(pictures.shape[2])).div_(IMAGENET_DEVIATION)
        levels = self.backbone(rows.unflatten(2, (-1, 3)).permute(0, 3, 1, 2))
        return self.head(self.neck(levels[-len(self.head.strides) :]))


def meda_yolo(classes: int) -> Network:
    backbone = CSPBackbone(attention=EDA)
    return Network(backbone, PathAggregation(backbone.widths), AnchorHead(backbone.widths, classes))


def meda_yolo_mobile(classes: int) -> Network:
    backbone = MobileBackbone()
    neck = LightPyramid(backbone.widths)
    return Network(backbone, neck, AnchorFreeHead(neck.widths, classes))


MODELS: dict[str, Callable[[int], Network]] = {"meda-yolo-mobile": meda_yolo_mobile, "meda-yolo": meda_yolo}


def build_network(name: str, classes: int) -> Network:
    if name not in MODELS:
        raise SmokeDataError(f"There is no model named {name!r}. Choose from {', '.join(MODELS)}.")
    return MODELS[name](classes).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
