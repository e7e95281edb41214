"""A VOC folder to YOLO, split 8:1:1, with its images: `converting.py PEER VOC OUT` prints the seconds."""

import os
import sys
import time
from pathlib import Path

os.environ["CI"] = "true"  # which switches off the usage reporting of Intel's tools
sys.modules["openvino_telemetry"] = None
peer, voc, out = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])

if peer == "supervision":
    from supervision import DetectionDataset

    started = time.perf_counter()
    dataset = DetectionDataset.from_pascal_voc(str(voc / "JPEGImages"), str(voc / "Annotations"))
    train, rest = dataset.split(0.8, random_state=0)
    for name, part in zip(["train", "val", "test"], [train, *rest.split(0.5, random_state=0)], strict=True):
        part.as_yolo(str(out / name / "images"), str(out / name / "labels"), str(out / "data.yaml"))
else:
    from datumaro import Dataset

    started = time.perf_counter()
    dataset = Dataset.import_from(str(voc), "voc_detection")
    dataset.transform("random_split", splits=[("train", 0.8), ("val", 0.1), ("test", 0.1)], seed=0)
    dataset.export(str(out), "yolo_ultralytics", save_media=True)
seconds = time.perf_counter() - started
assert len(list(out.rglob("*.jpg"))) == len(list(voc.rglob("*.jpg")))
print(seconds)
