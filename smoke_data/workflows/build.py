"""`build`: the whole chain from one recipe. A stage runs again only when something that it reads has changed."""

import itertools
import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

import smoke_data
from smoke_data.datasets.annotating import DESK
from smoke_data.datasets.images import IMAGE_SUFFIXES
from smoke_data.datasets.manifest import MANIFEST, edit_dataset, open_dataset
from smoke_data.datasets.video import VIDEO_SUFFIXES
from smoke_data.errors import OtherRunError, SmokeDataError
from smoke_data.files import StrPath, file_hash, value_hash, write_json
from smoke_data.progress import say
from smoke_data.workflows.recipe_file import Options, RecipeFile, input_paths, read_recipe

STATE = "build.json"


@dataclass(frozen=True)
class BuildResult:
    ran: list[str]
    up_to_date: list[str]
    outputs: dict[str, Path]
    scores: dict[str, Any] | None

    def __str__(self) -> str:
        lines = [f"Ran: {', '.join(self.ran) or 'nothing'}. Up to date: {', '.join(self.up_to_date) or 'nothing'}."]
        lines += [f"  {name:<14}{path}" for name, path in self.outputs.items()]
        if self.scores and self.scores["ap50"] is not None:
            lines.append("Test AP50 {ap50:.3f}, AP50:95 {ap50_95:.3f}. {caveat}".format(**self.scores))
        return "\n".join(lines)


def build(recipe: StrPath) -> BuildResult:
    """Make `dataset`, `gan`, `release` and `detector` in the recipe's folder. Outdated ones move to `replaced`."""
    plan = read_recipe(Path(recipe))
    plan.folder.mkdir(parents=True, exist_ok=True)
    with FileLock(plan.folder / ".lock"):
        return Build(plan).run()


class Build:
    """Stages are called through `smoke_data`, so that a build with nothing to do never loads torch."""

    def __init__(self, plan: RecipeFile) -> None:
        self.plan, self.folder = plan, plan.folder
        self.dataset, self.gan, self.release, self.detector = (
            plan.folder / name for name in ("dataset", "gan", "release", "detector")
        )
        path = plan.folder / STATE
        self.state: dict[str, Any] = json.loads(path.read_bytes()) if path.exists() else {}
        self.ran: list[str] = []
        self.up_to_date: list[str] = []

    def run(self) -> BuildResult:
        stages, evaluation = self.plan.stages, self.detector / "evaluation-test"
        self.gather()
        self.stage("split", self.split, self.real_samples, self.dataset)
        outputs, scores = {"dataset": self.dataset}, None
        if "train-gan" in stages:
            self.stage("train-gan", self.train_gan, self.real_samples, self.gan / "result.json")
            self.stage("translate", self.translate, self.originals_and_generator, self.dataset)
            self.stage("filter", self.filter, self.all_samples, self.dataset)
            outputs["translations"] = self.gan / "samples.jpg"
        elif "generator" in open_dataset(self.dataset).info:
            with edit_dataset(self.dataset) as data:
                del data.info["generator"]  # which makes its translations stale
        self.stage("release", self.make_release, lambda: [self.all_samples(), self.dataset_recipe()], self.release)
        outputs["release"] = self.release
        if "train-detector" in stages:
            self.stage("train-detector", self.train_detector, self.all_samples, self.detector / "result.json")
            self.stage("evaluate", self.evaluate, lambda: self.state["train-detector"], evaluation / "scores.json")
            outputs |= {"detector": self.detector, "report": evaluation / "report.html"}
            scores = json.loads((evaluation / "scores.json").read_bytes())
        return BuildResult(self.ran, self.up_to_date, outputs, scores)

    def stage(self, name: str, work: Callable[[Options], object], reads: Callable[[], object], output: Path) -> None:
        options = self.plan.stages.get(name, {})
        settings = self.fingerprint(options)
        if output.exists() and self.state.get(name) == value_hash([settings, reads()]):
            self.up_to_date.append(name)
            return
        say(f"== {name}")
        say(str(work(options)))
        self.ran.append(name)
        self.remember(name, value_hash([settings, reads()]))  # afterwards, as a stage may change what it reads

    def gather(self) -> None:
        """Run the sources that changed. Images only ever join a dataset, so losing a source means a new dataset."""
        now = {
            value_hash([stage, self.portable(options)]): self.file_stamps(options)
            for stage, options in self.plan.sources
        }
        before = self.state.get("sources", {}) if (self.dataset / MANIFEST).exists() else {}
        # `import` lets a label file correct its boxes only from the place where it first found that file.
        home = value_hash(self.folder.resolve())
        at_home = self.state.setdefault("home", home) == home
        if not all(key in now and only_grew(files, now[key], at_home) for key, files in before.items()):
            before, self.state = {}, {"home": home}
            self.remember("outdated", self.retire(self.dataset).name)
        done, changed = dict(before), False
        for stage, options in self.plan.sources:
            key = value_hash([stage, self.portable(options)])
            # An import may label the frames of an earlier source, so it follows any change before it.
            if before.get(key) == now[key] and not (changed and stage == "import"):
                self.up_to_date.append(stage)
                continue
            say(f"== {stage}")
            call: Callable[..., object] = smoke_data.extract if stage == "extract" else smoke_data.import_images
            say(str(call(dataset=self.dataset, **options)))
            self.ran.append(stage)
            done[key], changed = now[key], True
            self.remember("sources", done)
        if self.state.get("outdated"):
            self.keep_own_labels(self.folder / "replaced" / self.state["outdated"])
            self.remember("outdated", None)

    def keep_own_labels(self, outdated: Path) -> None:
        """Labels made inside the old dataset, with `annotate` or `review`, are in none of the recipe's files."""
        own = {s.sha256: s for s in open_dataset(outdated).real() if s.labels_from in (None, DESK)}
        with edit_dataset(self.dataset) as data:
            for sample in data.real():
                if (old := own.get(sample.sha256)) and old.boxes is not None:
                    data.update(sample, boxes=old.boxes, labels_from=old.labels_from)

    def split(self, options: Options) -> object:
        settings = self.fingerprint(options)
        result = smoke_data.split(self.dataset, **options, reset=self.state.get("split settings", settings) != settings)
        self.remember("split settings", settings)
        return result

    def train_gan(self, options: Options) -> object:
        return self.train(smoke_data.train_gan, self.gan, options)

    def translate(self, options: Options) -> object:
        return smoke_data.translate(self.dataset, self.gan, train_only=True, **options)

    def filter(self, options: Options) -> object:
        return smoke_data.filter_translations(self.dataset, **options)

    def make_release(self, options: Options) -> object:
        if self.release.exists():
            self.retire(self.release)
        return smoke_data.release(self.dataset, self.release, recipe=self.dataset_recipe(), **options)

    def train_detector(self, options: Options) -> object:
        return self.train(smoke_data.train_detector, self.detector, options)

    def evaluate(self, options: Options) -> object:
        device = self.plan.stages["train-detector"].get("device", "auto")
        return smoke_data.evaluate(self.detector, self.dataset, device=device)

    def train(self, trainer: Callable[..., object], out: Path, options: Options) -> object:
        """A trainer knows best whether a change touches it: it finishes or keeps the same run, and refuses another."""
        try:
            return trainer(self.dataset, out, resume=True, **options)
        except OtherRunError:
            self.retire(out)
            return trainer(self.dataset, out, **options)

    def real_samples(self) -> str:
        return value_hash([sample.to_json() for sample in open_dataset(self.dataset).real()])

    def all_samples(self) -> list[object]:
        return [file_hash(self.dataset / MANIFEST), open_dataset(self.dataset).info.get("generator")]

    def originals_and_generator(self) -> list[object]:
        weights = [file_hash(path) for path in sorted(self.gan.glob("*.pth"))]
        return [self.real_samples(), weights, open_dataset(self.dataset).info.get("generator")]

    def dataset_recipe(self) -> dict[str, Any]:
        return {stage: table for stage, table in self.plan.written.items() if stage != "train-detector"}

    def fingerprint(self, options: Options) -> str:
        return value_hash([self.portable(options), self.file_stamps(options)])

    def portable(self, value: Any) -> Any:
        """With paths taken from the build's folder, so that it does not matter where the command is run."""
        if isinstance(value, dict):
            return {key: self.portable(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.portable(item) for item in value]
        return os.path.relpath(value, self.folder) if isinstance(value, Path) else value

    def file_stamps(self, options: Options) -> dict[str, list[int]]:
        """The size and date of each input file."""
        stamps = {}
        for root in input_paths(options):
            if self.dataset.resolve().is_relative_to(root.resolve()):
                raise SmokeDataError(
                    f"The input {root} holds the build's own output. Set `folder` to a place outside it."
                )
            for path in [root, *root.rglob("*")]:
                if path.is_file() and not path.name.startswith("."):
                    stamps[self.portable(path)] = [(stat := path.stat()).st_size, stat.st_mtime_ns]
        return stamps

    def retire(self, path: Path) -> Path:
        places = (self.folder / "replaced" / f"{path.name}-{number}" for number in itertools.count(1))
        target = next(place for place in places if not place.exists())
        target.parent.mkdir(exist_ok=True)
        say(f"The recipe no longer gives what is in {path}. It moves to {target}.")
        return path.rename(target)

    def remember(self, name: str, value: object) -> None:
        self.state[name] = value
        write_json(self.folder / STATE, self.state)


def only_grew(before: dict[str, list[int]], now: dict[str, list[int]], labels_may_change: bool) -> bool:
    """Whether every file is still there, and no image or video has changed."""
    edited = {Path(name).suffix.lower() for name in before if now.get(name) != before[name]}
    allowed = edited.isdisjoint(IMAGE_SUFFIXES | VIDEO_SUFFIXES) if labels_may_change else not edited
    return allowed and before.keys() <= now.keys()
