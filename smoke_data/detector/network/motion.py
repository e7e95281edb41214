"""The network that sees time: it finds plumes in the maps of what has changed since earlier frames."""

from torch import Tensor, nn

from smoke_data.detector.network.blocks import ConvBlock
from smoke_data.detector.network.heads import AnchorFreeHead, Candidates
from smoke_data.detector.network.necks import upsample
from smoke_data.inference.history import UNCHANGED
from smoke_data.inference.motion_input import CHANNELS

STEM, WIDTHS = 32, (48, 64, 80)
USUAL_SIZES = 18, 56, 170  # of each level's plumes, in pixels a side
SPREAD = 48  # of the input's bytes


def convolution(inputs: int, outputs: int, stride: int = 1) -> ConvBlock:
    return ConvBlock(inputs, outputs, 3, stride, activation=nn.ReLU)


class MotionNetwork(nn.Module):
    """A small top-down pyramid. Given the backbone's features, it learns to do without the change, so it gets none."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = convolution(CHANNELS, STEM, stride=2)
        self.stages = nn.ModuleList(
            nn.Sequential(convolution(before, width, stride=2), convolution(width, width))
            for before, width in zip((STEM, *WIDTHS), WIDTHS, strict=False)
        )
        self.narrow = nn.ModuleList(nn.Conv2d(WIDTHS[i + 1], WIDTHS[i], 1) for i in range(len(WIDTHS) - 1))
        self.mix = nn.ModuleList(convolution(width, width) for width in WIDTHS)
        self.head = AnchorFreeHead(WIDTHS, classes=1, usual_sizes=USUAL_SIZES)

    def forward(self, inputs: Tensor) -> Candidates:
        """`inputs` is a batch of `motion_input`. Boxes are in the whole picture's pixels."""
        features, levels = self.stem(inputs.float().sub_(UNCHANGED).div_(SPREAD).permute(0, 3, 1, 2)), []
        for stage in self.stages:
            features = stage(features)
            levels.append(features)
        outputs = [self.mix[-1](levels[-1])]
        for index in reversed(range(len(levels) - 1)):
            outputs.insert(0, self.mix[index](levels[index] + upsample(self.narrow[index](outputs[0]))))
        return self.head(outputs)
