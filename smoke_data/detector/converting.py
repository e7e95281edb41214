"""A network as an ONNX or OpenVINO file."""

import logging
import warnings
from pathlib import Path

import torch

from smoke_data.detector.network.models import Network
from smoke_data.detector.network.motion import MotionNetwork
from smoke_data.detector.saved import Predictor
from smoke_data.inference.motion_input import CHANNELS
from smoke_data.inference.runtimes import library
from smoke_data.inference.tiles import STRIDE


def write_onnx(network: Network | MotionNetwork, path: Path) -> None:
    """The graph takes one picture of any size that the strides divide."""
    onnx, _ = library("onnx", "onnx"), library("onnxscript", "onnx")
    predictor = Predictor(network).to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    step, channels = (STRIDE // 2, CHANNELS) if isinstance(network, MotionNetwork) else (STRIDE, 3)
    sides = {1: step * torch.export.Dim("rows", min=2), 2: step * torch.export.Dim("columns", min=2)}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        example = (torch.zeros(1, 3 * step, 4 * step, channels, dtype=torch.uint8),)
        names = {"input_names": ["pictures"], "output_names": ["candidates"]}
        program = torch.onnx.export(predictor, example, dynamic_shapes=(sides,), verbose=False, **names)  # type: ignore[arg-type]
    model = program.model_proto  # type: ignore[union-attr]
    model.graph.input[0].type.tensor_type.shape.dim[1].dim_param = "height"
    model.graph.input[0].type.tensor_type.shape.dim[2].dim_param = "width"
    model.graph.output[0].type.tensor_type.shape.dim[1].dim_param = "candidates"
    del model.graph.value_info[:]
    for part in model.graph, *model.graph.node, *model.graph.input, *model.graph.output, *model.graph.initializer:
        del part.metadata_props[:]  # stack traces, with this machine's paths
    onnx.save(model, path)


def write_openvino(source: Path, path: Path) -> None:
    openvino = library("openvino", "openvino")
    openvino.save_model(openvino.Core().read_model(source), path, compress_to_fp16=False)
