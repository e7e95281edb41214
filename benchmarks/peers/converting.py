"""A VOC folder to YOLO, with its images: `converting.py PEER VOC OUT` prints the seconds."""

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
    dataset.as_yolo(str(out / "images"), str(out / "labels"), str(out / "data.yaml"))
else:
    from datumaro import Dataset

    started = time.perf_counter()
    dataset = Dataset.import_from(str(voc), "voc_detection")
    dataset.export(str(out), "yolo", save_media=True)
seconds = time.perf_counter() - started
assert len(list(out.rglob("*.jpg"))) == len(list(voc.rglob("*.jpg")))
print(seconds)
