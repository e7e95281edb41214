import numpy as np
import pytest
import torch
from torch import nn
from torchvision.ops import box_iou, generalized_box_iou

from smoke_data.detector.anchors import kmeans_anchors
from smoke_data.detector.assignment import match_anchors, match_centres
from smoke_data.detector.attention import EDA
from smoke_data.detector.backbones import CSPBackbone
from smoke_data.detector.depthwise import speed_up_depthwise
from smoke_data.detector.heads import AnchorHead
from smoke_data.detector.learner import Learner
from smoke_data.detector.loss import detection_loss, overlaps
from smoke_data.detector.models import MODELS, Network, build_network
from smoke_data.detector.necks import PathAggregation
from smoke_data.detector.recipes import Recipe
from smoke_data.detector.saved import TorchRuntime
from smoke_data.training.budget import Budget, Clock

CPU = torch.device("cpu")


def parameters(module):
    return sum(weight.numel() for weight in module.parameters())


def test_the_papers_parts_add_up_to_the_published_counts():
    widths = (128, 256, 512)
    assert parameters(Network(CSPBackbone(), PathAggregation(widths), AnchorHead(widths, 1))) == 7_022_326
    meda = build_network("meda-yolo", 1)
    attention = [module for module in meda.modules() if isinstance(module, EDA)]
    assert [parameters(block) for block in attention] == [21, 23, 23, 23]
    assert parameters(meda) - 90 == 7_166_216


@pytest.mark.parametrize("name", MODELS)
def test_every_model_learns_two_classes_and_a_smoke_free_picture(name, monkeypatch):
    torch.manual_seed(0)
    pictures = np.full((3, 64, 96, 3), 90, np.uint8)
    pictures[0, 10:40, 20:60], pictures[1, 30:46, 70:84] = 230, (240, 60, 0)
    targets = np.array([[0, 0, 20, 10, 60, 40], [1, 1, 70, 30, 84, 46]], np.float32)
    network = build_network(name, 2)
    assert network.head.strides == (4, 8, 16, 32)
    assert any(isinstance(module, EDA) for module in network.modules())
    if isinstance(network.head, AnchorHead):
        network.head.anchors[:] = torch.linspace(10, 200, 12).view(4, 3, 1)
    learner, clock = Learner(network, Recipe(), CPU, pretrained=False), Clock(Budget(steps=70))
    while clock.progress < 1:
        learner.step(pictures, targets, clock)
        clock.step += 1

    output = torch.from_numpy(TorchRuntime(network, CPU)(pictures))
    for image, label, *box in targets.tolist():
        best = output[int(image), output[int(image), :, 4:].amax(1).argmax()]
        assert box_iou(best[None, :4], torch.tensor([box])) > 0.5
        assert best[4:].argmax() == label
        assert best[4:].max() > output[2, :, 4:].max()

    monkeypatch.setenv("SMOKE_DATA_FP32", "1")
    plain = network.eval()(torch.from_numpy(pictures))
    np.testing.assert_allclose(
        TorchRuntime(network, CPU)(pictures)[..., :4], plain.boxes.detach(), rtol=1e-3, atol=0.05
    )


@pytest.mark.parametrize(("kernel", "stride", "side"), [(3, 1, 8), (3, 2, 8), (5, 2, 8), (5, 2, 7)])
def test_the_fast_depthwise_gradient_equals_torchs(kernel, stride, side):
    layer = nn.Conv2d(6, 6, kernel, stride, kernel // 2, groups=6)
    features = torch.randn(2, 6, side, side + 2, requires_grad=True)

    def gradients():
        return torch.autograd.grad(layer(features).square().sum(), [features, layer.weight, layer.bias])

    expected = gradients()
    speed_up_depthwise(layer)
    assert "Depthwise" in layer(features).grad_fn.name()
    torch.testing.assert_close(gradients(), expected, rtol=1e-4, atol=1e-4)


def test_giou_equals_torchvisions():
    first, second = torch.rand(2, 50, 2, 2, generator=torch.Generator().manual_seed(0)).cumsum(2).flatten(2)
    expected = box_iou(first, second).diag(), generalized_box_iou(first, second).diag()
    torch.testing.assert_close(overlaps(first, second), expected)


def candidates(name):
    network = build_network(name, 1).eval()
    return network.head, network(torch.zeros(1, 256, 256, 3, dtype=torch.uint8))


def test_an_anchor_takes_the_centre_cell_and_its_two_nearest_neighbours():
    cells = candidates("meda-yolo")[1].cells
    cells[:, 3:] = torch.where(cells[:, 2:3] == 8, 20, 1000)
    matched = cells[match_anchors(torch.tensor([[33.0, 45, 53, 65]]), cells)[0] > 0]
    assert sorted(matched[:, :2].tolist()) == [[36, 52]] * 3 + [[44, 52]] * 3 + [[44, 60]] * 3


def test_a_box_of_any_shape_gets_a_cell():
    generator = torch.Generator().manual_seed(0)
    sides = 2 ** (1 + 6.9 * torch.rand(500, 2, generator=generator))
    corners = torch.rand(500, 2, generator=generator) * (256 - sides)
    weights = match_centres(torch.cat([corners, corners + sides], 1), candidates("meda-yolo-mobile")[1].cells)
    assert (weights.sum(1) > 0).all()


@pytest.mark.parametrize("name", MODELS)
def test_smoke_free_pictures_are_background_but_cut_plumes_are_not(name):
    head, found = candidates(name)
    assert detection_loss(head, found, torch.zeros(0, 6))["score"] > 0
    assert detection_loss(head, found, torch.tensor([[0.0, -1, 0, 0, 256, 256]]))["score"] == 0


def test_anchors_find_the_clusters():
    rng, centres = np.random.default_rng(0), np.array([[8.0, 10], [60, 20], [100, 200]])
    sizes = np.repeat(centres, 50, axis=0) * rng.normal(1, 0.02, (150, 2))
    np.testing.assert_allclose(kmeans_anchors(sizes, 3, rng), centres, rtol=0.02)
    assert kmeans_anchors(sizes[:1], 12, rng).shape == (12, 2)
