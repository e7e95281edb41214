"""Making a network cheap to run."""

import itertools

from torch import nn
from torch.nn.utils import fuse_conv_bn_eval


def fold_norms(module: nn.Module) -> None:
    """Merge each batch norm into the convolution before it. For a module that will not learn any more."""
    for parent in list(module.modules()):
        children = list(parent.named_children())
        for (first, convolution), (second, norm) in itertools.pairwise(children):
            if isinstance(convolution, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                setattr(parent, first, fuse_conv_bn_eval(convolution.eval(), norm.eval()))
                setattr(parent, second, getattr(norm, "act", nn.Identity()))  # timm's norms hold their activation
