"""Running an exported network with ONNX Runtime or OpenVINO."""

import importlib
import os
import sys
import threading
from functools import lru_cache
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from smoke_data.core.errors import SmokeDataError
from smoke_data.inference.tiles import STRIDE

STILL, MOTION = "model", "motion"  # the names of the networks' files
SHAPES_KEPT = 16  # A network is prepared for each shape of input, which makes it much faster.


def library(name: str, extra: str) -> Any:
    """Import an optional library. Both runtimes report their use to their makers unless they are told not to."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]  # It then uses a stub of its own.
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise SmokeDataError(f'This needs {name}. Install it with: pip install "smoke-data[{extra}]"') from error


class OnnxRuntime:
    """With several `callers`, each call keeps to one core, so that together they waste none."""

    SUFFIX = ".onnx"

    def __init__(self, path: Path, threads: int, callers: int) -> None:
        self.ort, self.threads = library("onnxruntime", "onnx"), max(1, threads // callers)
        self.ort.disable_telemetry_events()
        self.model, self.lock = path.read_bytes(), threading.Lock()
        self.session = lru_cache(SHAPES_KEPT)(self._session)
        self._session(STRIDE, STRIDE)  # A damaged file fails here, and not at the first frame.

    def _session(self, height: int, width: int) -> Any:
        options = self.ort.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = self.threads, 3
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # It would waste a fifth of the time.
        for name, side in ("height", height), ("width", width):
            options.add_free_dimension_override_by_name(name, side)
        return self.ort.InferenceSession(self.model, options, providers=["CPUExecutionProvider"])

    def __call__(self, pictures: NDArray) -> NDArray:
        with self.lock:
            session = self.session(*pictures.shape[1:3])
        return session.run(None, {"pictures": pictures})[0]


class OpenVinoRuntime:
    SUFFIX = ".xml"

    def __init__(self, path: Path, threads: int, callers: int) -> None:
        self.core, self.lock = library("openvino", "openvino").Core(), threading.Lock()
        self.core.set_property({"ENABLE_MMAP": False})  # Its files may be replaced or moved while it runs.
        self.model = self.core.read_model(path)
        self.settings: dict[str, object] = {"INFERENCE_NUM_THREADS": threads, "NUM_STREAMS": callers}
        self.settings["ENABLE_CPU_PINNING"] = False
        if os.environ.get("SMOKE_DATA_FP32"):
            self.settings["INFERENCE_PRECISION_HINT"] = "f32"
        self.compiled = lru_cache(SHAPES_KEPT)(self._compiled)

    def _compiled(self, shape: tuple[int, ...]) -> tuple[Any, threading.local]:
        model = self.model.clone()
        model.reshape(list(shape))
        return self.core.compile_model(model, "CPU", self.settings), threading.local()

    def __call__(self, pictures: NDArray) -> NDArray:
        with self.lock:
            compiled, own = self.compiled(pictures.shape)
        if not hasattr(own, "request"):
            own.request = compiled.create_infer_request()
        return own.request.infer([pictures], share_inputs=True)[0]


RUNTIMES: dict[str, type[OnnxRuntime | OpenVinoRuntime]] = {"onnx": OnnxRuntime, "openvino": OpenVinoRuntime}
