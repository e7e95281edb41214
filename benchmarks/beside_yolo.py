"""The default detector on a dataset's test split, beside YOLO26n from scratch."""

import argparse
import subprocess
from pathlib import Path

import smoke_data


def parse_options(description: str | None, minutes: float) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", type=Path)
    parser.add_argument("work", type=Path, help="finished runs are kept here")
    parser.add_argument("--minutes", type=float, default=minutes)
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--peers", help="the Python of the peers' venv; without it, only smoke-data trains")
    either.add_argument("--steps", type=int, help="in place of the minutes")
    return parser.parse_args()


def train_and_score(dataset: Path, options: argparse.Namespace, share: float = 1) -> None:
    """smoke-data gets that `share` of the minutes. The runs are kept beside the dataset."""
    release, ours, theirs = (dataset.resolve().with_name(name) for name in ("yolo", "ours", "theirs"))
    budget = {"steps": options.steps} if options.steps else {"minutes": share * options.minutes}
    print(smoke_data.train_detector(dataset, ours, **budget, resume=True))
    results = {"smoke-data": smoke_data.evaluate(ours, dataset)}
    if options.peers:
        smoke_data.release(dataset, release, format="yolo")
        if not (theirs / "detections.jsonl").exists():
            job = Path(__file__).with_name("peers") / "yolo.py", "learn", "yolo26n", release, str(options.minutes)
            subprocess.run([options.peers, *job, theirs], check=True)
        results["YOLO26n"] = smoke_data.evaluate(None, dataset, predictions=theirs / "detections.jsonl")
    for name, result in results.items():
        print(f"{name}: AP50 {result.ap50:.3f} {result.ap50_per_class}, AP50:95 {result.ap50_95:.3f}. {result.caveat}")
