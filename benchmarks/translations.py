"""What translations are worth to the default detector: Smoke-Exp against Smoke-Raw, on each camera fold.

    python benchmarks/translations.py DATA --gan RUN --steps 500 --weights 0.5 2
    python benchmarks/translations.py DATA --gan RUN --steps 500 --cameras 2       with few cameras in train
    python benchmarks/translations.py DATA --gan RUN --steps 500 --photographs     also real winter ones, as negatives

Each run is scored on the fold's test frames, and on their translations. It is also shown real winter photographs, which
have no smoke, at the threshold where it finds 70% of the fold's test plumes. Finished runs are kept in --work.
"""

import argparse
import itertools
import json
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from lookout import CAMERA_FOLDS, add_translations, prepare
from scoring import Frame, coco_ap, print_arms, threshold_for_recall

import smoke_data
from smoke_data.workflows.experiment.jobs import run_all

RECALL = 0.7
PHOTOGRAPHS = "winter photographs"  # their group, which no fold holds out


@dataclass(frozen=True)
class Job:
    dataset: Path
    fold: str
    winter: Path
    cameras: int | None
    weight: float
    photographs: bool
    steps: int
    seed: int
    run: Path


def with_fold(data: smoke_data.Dataset, fold: str) -> smoke_data.Dataset:
    """The folds share one dataset, so that each frame is translated once. Only train's translations are ever used."""
    samples = {sample.id: replace(sample, split=CAMERA_FOLDS[fold].split_of(sample.group)) for sample in data}
    return replace(data, samples=samples)


def with_few_cameras(data: smoke_data.Dataset, count: int) -> smoke_data.Dataset:
    """Train keeps the cameras that have the most boxed frames."""
    boxed = Counter(sample.group for sample in data.real() if sample.split == "train" and sample.boxes)
    kept = {group for group, _ in boxed.most_common(count)}
    return data.without(sample for sample in data if sample.split == "train" and sample.group not in kept)


def score(detector: smoke_data.Detector, data: smoke_data.Dataset, winter: Path) -> dict[str, float]:
    def searched(sample: smoke_data.Sample) -> Frame:
        found = detector.detect(data.path(sample), threshold=0)
        return Frame([box.xyxy for box in sample.boxes], [{"xyxy": one.xyxy, "score": one.score} for one in found])

    real = [searched(sample) for sample in data.usable("test")]
    translated = [searched(one) for one in data if one.synthetic and one.accepted and data[one.parent].split == "test"]
    threshold = threshold_for_recall(real, RECALL)
    return {
        "AP50": coco_ap(real)["ap50"],
        "AP50, translated": coco_ap(translated)["ap50"],
        "winter photographs that fire": sum(bool(detector.detect(path, threshold)) for path in winter.iterdir()),
    }


def train_and_score(job: Job) -> dict[str, float]:
    scores = job.run.with_name(f"{job.run.name}.json")
    if not scores.exists():
        data = with_fold(smoke_data.open_dataset(job.dataset), job.fold)
        if not job.photographs:
            data = data.without(sample for sample in data if sample.group == PHOTOGRAPHS)
        if job.cameras:
            data = with_few_cameras(data, job.cameras)
        preset = smoke_data.Recipe(synthetic=job.weight, motion=0, checks=1)  # These frames have no times.
        smoke_data.train_detector(data, job.run, preset=preset, steps=job.steps, seed=job.seed, resume=True)
        scores.write_text(json.dumps(score(smoke_data.load_detector(job.run), data, job.winter)))
    print(job.run.name, scores.read_text(), flush=True)
    return json.loads(scores.read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--gan", type=Path, required=True, help="a generator trained on DATA/seasons/train alone")
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--weights", nargs="*", type=float, default=[0.5], help="values of --translations")
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--cameras", type=int)
    either.add_argument("--photographs", action="store_true")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--folds", nargs="+", choices=CAMERA_FOLDS, default=list(CAMERA_FOLDS))
    parser.add_argument("--work", type=Path, default=Path(__file__).parent / "work/translations")
    args = parser.parse_args()
    winter = args.data / "seasons/test/autumn-winter"
    dataset = args.work / "dataset"
    if not dataset.exists():  # It takes its name once it is whole.
        prepare(args.data / "lookout", args.folds[0], begun := args.work / "begun")
        add_translations(begun, args.gan, train_only=False)
        begun.rename(dataset)
    arms = {"Smoke-Raw": (0, False)} | {f"Smoke-Exp at {weight:g}": (weight, False) for weight in args.weights}
    if args.photographs:
        smoke_data.import_images(args.data / "seasons/train/autumn-winter", dataset, negatives=True, group=PHOTOGRAPHS)
        arms["Smoke-Raw with winter photographs"] = 0, True

    jobs = {}
    for seed, fold, (arm, (weight, photographs)) in itertools.product(range(args.seeds), args.folds, arms.items()):
        name = f"{fold}-{args.cameras or 'all'}-weight{weight:g}{'-photographs' * photographs}"
        run = args.work / f"{name}-{args.steps}steps-seed{seed}"
        jobs[arm, fold, seed] = Job(dataset, fold, winter, args.cameras, weight, photographs, args.steps, seed, run)
    print_arms(dict(zip(jobs, run_all(train_and_score, list(jobs.values()), args.jobs), strict=True)))


if __name__ == "__main__":
    main()
