"""Running every check on a dataset, and the verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from smoke_data.core.collector import without_full_collections
from smoke_data.core.parallel import map_ahead
from smoke_data.core.progress import track
from smoke_data.datasets.audit import boxes
from smoke_data.datasets.audit.cures import command, render_again
from smoke_data.datasets.audit.duplicates import duplicates, saved_again
from smoke_data.datasets.audit.findings import AuditResult, Finding
from smoke_data.datasets.audit.leaks import model_leaks, split_leaks, synthetic_leaks
from smoke_data.datasets.manifest import Dataset
from smoke_data.datasets.overview import Composition, composition, is_in_use
from smoke_data.datasets.sample import SPLITS, Sample
from smoke_data.datasets.split.scenes import find_scenes, splits_of
from smoke_data.datasets.split.settings import options_of

DAMAGED_NAMED = 3  # in the verdict


@without_full_collections()
def examine(data: Dataset, runs: Sequence[Path] = ()) -> AuditResult:
    samples, split = list(data), "dataset's"
    if not splits_of(samples):
        samples = [replace(sample, split=sample.source_split) for sample in samples]
        split = "imported" if splits_of(samples) else "none"
    checks = track(map_ahead(data.is_intact, samples), "Checking files", len(samples))
    damaged = {sample.id: sample for sample, is_intact in zip(samples, checks, strict=True) if not is_intact}
    real = sorted((s for s in samples if not s.synthetic and s.id not in damaged), key=lambda s: (s.sha256, s.id))

    by_models = list(model_leaks(data, real, list(runs)))  # first, as it refuses a folder that is no run
    scenes, copies = find_scenes(data, real), saved_again(data, real)
    leaks = [*split_leaks(data, real, scenes, copies), *synthetic_leaks(data), *by_models]
    balance = composition([sample for sample in samples if is_in_use(data, sample)])
    return AuditResult(
        images=len(samples),
        scenes=len(scenes.scenes),
        split=split,
        leaks=leaks,
        damaged=list(_damage(data, list(damaged.values()))),
        duplicates=list(duplicates(data, real, scenes, copies)),
        doubtful_boxes=list(_doubtful_boxes(data, real)),
        balance=balance,
        warnings=list(_warnings(data, composition(sample for sample in samples if not sample.synthetic))),
        verdict=_verdict(split, leaks, list(damaged.values())),
    )


def _damage(data: Dataset, damaged: list[Sample]) -> Iterator[Finding]:
    cause = "Something other than smoke-data deleted or rewrote the file, or a copy of the folder was cut short."
    for_rendered = render_again(data) if data.rendered() else ""
    for sample in damaged:
        state = "was changed" if data.path(sample).exists() else "is missing"
        removal = command(data, "remove", sample.id) + "  # unless you can restore the file from a copy"
        cure = for_rendered if sample.rendering else removal
        yield Finding("missing or changed", f"{sample.file}, from {sample.source}, {state}", [], cause, cure)


def _doubtful_boxes(data: Dataset, samples: list[Sample]) -> Iterator[Finding]:
    cure = command(data, "review", "--state", "doubtful")
    for sample in samples:
        for doubt in boxes.doubts(sample):
            yield Finding(doubt, sample.source, [sample.id], boxes.CAUSES[doubt], cure)


def _warnings(data: Dataset, balance: Composition) -> Iterator[str]:
    """`balance` is that of the real images."""
    if stale := sum(map(data.is_stale, data.rendered())):
        yield f"{stale} rendered images are stale, and are not used. Cure: {render_again(data)}"
    if "with boxes" in balance and "smoke-free" not in balance:
        yield (
            "There are no smoke-free images, so a detector learns that there is always smoke, and its false alarms "
            f"cannot be measured. Cure: {command(data, 'import', 'CLEAR_FRAMES', '--negatives')}"
        )
    unplaced = sum(sample.boxes is not None and not sample.split and not sample.set_aside for sample in data.real())
    if unplaced and splits_of(data):
        cure = command(data, "split", *options_of(data.info.split))
        yield f"{unplaced} labelled images came after the split, and are not used. Cure: {cure}"
    used = [split for split in SPLITS if balance.get("real images", {}).get(split)]
    lacks = False
    for kind, row in balance.items():
        lacking = [split for split in used if not row[split]]
        if lacking and kind not in ("unlabelled", "season unknown"):
            lacks = True
            yield f"Balance: {' and '.join(lacking)} {'has' if len(lacking) == 1 else 'have'} none of: {kind}."
    if lacks:
        yield (
            "Scenes stay whole, so what few scenes show cannot be in every split. Add such footage from other cameras, "
            f"or deal them anew: {command(data, 'split', '--reset', '--seed', str(data.info.split.get('seed', 0) + 1))}"
        )


def _verdict(split: str, leaks: list[Finding], damaged: list[Sample]) -> str:
    sentences = []
    if damaged:
        names = ", ".join(sample.file for sample in damaged[:DAMAGED_NAMED])
        more = f" and {len(damaged) - DAMAGED_NAMED} more" if len(damaged) > DAMAGED_NAMED else ""
        sentences.append(f"Damaged or missing, and so not checked: {names}{more}.")
    if leaks:
        sentences.append(f"The {split} split leaks. Scores on it are from scenes seen in training.")
    elif split == "none":
        sentences.append("There is no split to check yet.")
    elif not damaged:
        sentences.append(f"No leak found in the {split} split.")
    return " ".join(sentences)
