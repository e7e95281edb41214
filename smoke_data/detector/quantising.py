"""An ONNX network in int8."""

import logging
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smoke_data.detector.network.motion import SPREAD
from smoke_data.inference.history import UNCHANGED
from smoke_data.inference.motion_input import CHANNELS
from smoke_data.inference.runtimes import library

# The motion network's input is int8 already, with these.
MOTION_BYTES = {"scale": np.array(1 / SPREAD, np.float32), "zero_point": np.array(UNCHANGED, np.uint8)}


def quantise(path: Path, pictures: Sequence[NDArray]) -> None:
    """Store the convolutions in int8, with the ranges that they take on `pictures`. Boxes and scores stay floats."""
    onnx, quantization = library("onnx", "onnx"), library("onnxruntime.quantization", "onnx")
    batches = ({"pictures": picture[None]} for picture in pictures)
    graph, is_motion = onnx.load(path).graph, pictures[0].shape[-1] == CHANNELS
    logging.disable(logging.WARNING)
    try:
        quantization.quantize_static(
            path,
            path,
            SimpleNamespace(get_next=lambda: next(batches, None)),
            op_types_to_quantize=["Conv", "Relu", "Add", "Resize", "Concat", "MaxPool"],
            nodes_to_quantize=nodes_before_head(graph),
            per_channel=True,
            reduce_range=True,  # Full-range weights overflow on processors without VNNI.
            activation_type=quantization.QuantType.QUInt8,
            extra_options={"TensorQuantOverrides": {stem_of(graph).input[0]: [MOTION_BYTES]} if is_motion else {}},
        )
    finally:
        logging.disable(logging.NOTSET)
    model = onnx.load(path)
    if is_motion:
        read_bytes_as_they_are(model)
    else:
        add_fourth_channel(model.graph)
    onnx.save(model, path)


def nodes_before_head(graph: Any) -> list[str]:
    """The nodes whose results reach a convolution, without the one-channel attention gates, which need precision."""
    gates = {weight.name for weight in graph.initializer if weight.dims[:1] == [1]}
    feeding: set[str] = set()
    names = []
    for node in reversed(graph.node):
        is_early = not feeding.isdisjoint(node.output)
        if is_early or node.op_type == "Conv":
            feeding.update(node.input)
        if is_early and gates.isdisjoint(node.input):
            names.append(node.name)
    return names


def read_bytes_as_they_are(model: Any) -> None:
    """Making floats of the input, and bytes of those again, takes a sixth of the network's time."""
    rounding = source_of(model.graph, source_of(model.graph, stem_of(model.graph).input[0]).input[0])
    make_node = library("onnx", "onnx").helper.make_node
    rounding.CopyFrom(make_node("Transpose", ["pictures"], rounding.output, perm=[0, 3, 1, 2]))
    library("onnxscript.optimizer", "onnx").remove_unused_nodes(model)


def add_fourth_channel(graph: Any) -> None:
    """With weights of zero. ONNX Runtime is twice as fast at a convolution whose channels come in fours."""
    onnx = library("onnx", "onnx")
    picture, weights = (source_of(graph, name) for name in stem_of(graph).input[:2])
    stored = next(tensor for tensor in graph.initializer if tensor.name == weights.input[0])
    wider = np.pad(onnx.numpy_helper.to_array(stored), [(0, 0), (0, 1), (0, 0), (0, 0)])
    stored.CopyFrom(onnx.numpy_helper.from_array(wider, stored.name))
    graph.initializer.append(onnx.numpy_helper.from_array(np.array([0, 1, 2, 2]), "with_blue_twice"))
    gather = onnx.helper.make_node("Gather", [picture.input[0], "with_blue_twice"], ["four_channels"], axis=1)
    graph.node.insert(list(graph.node).index(picture), gather)
    picture.input[0] = "four_channels"
    del graph.value_info[:]


def stem_of(graph: Any) -> Any:
    """The first convolution."""
    return next(node for node in graph.node if node.op_type == "Conv")


def source_of(graph: Any, name: str) -> Any:
    return next(node for node in graph.node if name in node.output)
