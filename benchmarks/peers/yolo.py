"""Ultralytics as a peer. The peers' own Python runs this: `yolo.py JOB ARGUMENT...` prints one JSON object last.

Its usage reporting is off. It gets every core, though by default it leaves one free.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

os.environ |= {"YOLO_OFFLINE": "true", "YOLO_CONFIG_DIR": tempfile.mkdtemp(), "OMP_NUM_THREADS": str(os.cpu_count())}
STARTED = time.perf_counter()

import ultralytics  # noqa: E402
from ultralytics.data import utils as data_utils  # noqa: E402
from ultralytics.utils import torch_utils  # noqa: E402

ultralytics.settings.update(sync=False)
data_utils.check_font = lambda *_: None  # It would download one.
torch_utils.NUM_THREADS = os.cpu_count()


def learn(model: str, release: str, minutes: str, out: str) -> dict:
    """Train from scratch for a time, and write its detections on the release's test images."""
    network = ultralytics.YOLO(f"{model}.yaml")
    network.train(data=f"{release}/data.yaml", time=float(minutes) / 60, pretrained=False, plots=False, project=out)
    with Path(out, "detections.jsonl").open("w") as lines:
        for result in network.predict(f"{release}/images/test", conf=0.001, max_det=100, verbose=False):
            found = [
                {"label": result.names[int(label)], "score": score, "xyxy": xyxy}
                for *xyxy, score, label in result.boxes.data.tolist()
            ]
            lines.write(json.dumps({"source": Path(result.path).name, "time": None, "detections": found}) + "\n")
    return {"epochs": network.trainer.epoch + 1}


if __name__ == "__main__":
    print(json.dumps({"learn": learn}[sys.argv[1]](*sys.argv[2:])))
