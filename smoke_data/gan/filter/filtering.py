"""`filter`: a verdict and its reason for each translation."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from smoke_data.core.errors import SmokeDataError
from smoke_data.core.parallel import map_ahead
from smoke_data.core.progress import track
from smoke_data.datasets.manifest import Dataset, DatasetLike, edit_dataset
from smoke_data.datasets.sample import Sample, Translation
from smoke_data.datasets.synthetic import IMPORTED, follow_original
from smoke_data.gan.filter.checks import fault, margin
from smoke_data.gan.filter.scores import score_translation
from smoke_data.media.images import read_image

UNREADABLE = "unreadable"
NOT_AMONG_BEST = "not among the best"


@dataclass
class FilterResult:
    accepted: int = 0
    rejected: int = 0
    reasons: dict[str, int] = field(default_factory=dict)
    unlabelled: int = 0
    stale: int = 0

    def __str__(self) -> str:
        lines = [f"Accepted {self.accepted} translations and rejected {self.rejected}."]
        lines += [f"  {count:6}  {reason}" for reason, count in self.reasons.items()]
        if self.unlabelled:
            lines.append(f"{self.unlabelled} get no verdict until their originals are labelled.")
        if self.stale:
            lines.append(f"{self.stale} are stale: their boxes or the generator changed. Run `translate` again.")
        return "\n".join(lines)


def filter_translations(dataset: DatasetLike, *, keep: int | None = None) -> FilterResult:
    """Judge every translation; with `keep`, accept only the best so many. A person's verdict always stands."""
    if keep is not None and keep < 0:
        raise SmokeDataError(f"Cannot keep {keep} translations. Give a number of 0 or more.")
    result = FilterResult()
    with edit_dataset(dataset) as data:
        ready = ready_for_verdict(data, result)
        unscored = [sample for sample in ready if "unevenness" not in translation_of(sample).scores]
        scored = track(map_ahead(lambda sample: score(data, sample), unscored), "Scoring", len(unscored))
        for sample, scores in zip(unscored, scored, strict=True):
            amend(data, sample.id, scores=scores)
        ids = [sample.id for sample in ready]
        for id in ids:
            scores = translation_of(data.samples[id]).scores
            amend(data, id, reason=fault(scores) if scores else UNREADABLE)
        if keep is not None:
            for sample in surplus(data, [data.samples[id] for id in ids], keep):
                amend(data, sample.id, reason=NOT_AMONG_BEST)
    judged = [translation_of(data.samples[id]) for id in ids]
    reasons = Counter(why_rejected(translation) for translation in judged if not verdict(translation))
    result.reasons = dict(reasons.most_common())
    result.rejected = reasons.total()
    result.accepted = len(judged) - result.rejected
    return result


def translation_of(sample: Sample) -> Translation:
    assert sample.translation is not None
    return sample.translation


def verdict(translation: Translation) -> bool:
    return translation.reason is None if translation.reviewed is None else translation.reviewed


def why_rejected(translation: Translation) -> str:
    return "rejected in review" if translation.reviewed is False else str(translation.reason)


def amend(dataset: Dataset, id: str, **changes: Any) -> None:
    """Change what is known about a translation, and give it the verdict that follows."""
    sample = dataset.samples[id]
    translation = replace(translation_of(sample), **changes)
    dataset.update(sample, translation=translation, accepted=verdict(translation))


def ready_for_verdict(dataset: Dataset, result: FilterResult) -> list[Sample]:
    """The translations that can be judged. The others are counted, and lose any verdict."""
    translations = [sample for sample in dataset.samples.values() if sample.translation]
    if not translations:
        raise SmokeDataError(f"{dataset.root} has no translations. Run `translate` or `import --synthetic` first.")
    ready = []
    for sample in translations:
        original = dataset.samples.get(sample.parent or "")
        if original and translation_of(sample).generator == IMPORTED and dataset.is_stale(sample):
            sample = dataset.samples[sample.id] = follow_original(sample, original)
        if dataset.is_stale(sample):
            result.stale += 1
            dataset.update(sample, accepted=None)
        elif sample.boxes is None:
            result.unlabelled += 1
        else:
            ready.append(sample)
    return ready


def score(dataset: Dataset, sample: Sample) -> dict[str, float]:
    """No scores at all where a file is damaged."""
    try:
        original = read_image(dataset.path(dataset.samples[sample.parent or ""]))
        translated = read_image(dataset.path(sample))
    except SmokeDataError:
        return {}
    if original.shape != translated.shape:
        return {}
    return score_translation(original, translated, sample.boxes or (), sample.season)


def surplus(dataset: Dataset, translations: Sequence[Sample], keep: int) -> list[Sample]:
    """The sound translations beyond the best `keep`.

    Each group and season takes its turn to give its best, and those that can train go before all that cannot.
    """
    sound = [sample for sample in translations if verdict(translation_of(sample))]
    by_person = [sample for sample in sound if translation_of(sample).reviewed]
    by_filter = [sample for sample in sound if not translation_of(sample).reviewed]
    turns_of_groups: Counter[object] = Counter()
    turns_of_seasons: Counter[object] = Counter()
    place_in_queue = {}
    for sample in best_first(by_person) + best_first(by_filter):
        cannot_train = dataset.samples[sample.parent or ""].split != "train"
        group = cannot_train, sample.group, sample.season
        round_number = turns_of_groups[group]
        season = cannot_train, round_number, sample.season
        place_in_queue[sample.id] = cannot_train, round_number, turns_of_seasons[season]
        turns_of_groups[group] += 1
        turns_of_seasons[season] += 1
    queue = sorted(best_first(by_filter), key=lambda sample: place_in_queue[sample.id])
    places_left = max(0, keep - len(by_person))
    return queue[places_left:]


def best_first(translations: Sequence[Sample]) -> list[Sample]:
    return sorted(translations, key=lambda sample: (-margin(translation_of(sample).scores), sample.id))
