"""What a study's arms can be drawn from, as far as the files' headers tell."""

import math
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from mammoreader.cases.arm_images import TECHNOLOGY, ArmImage
from mammoreader.cases.audit.inputs import REAL
from mammoreader.cases.case_facts import meets, require_fact
from mammoreader.cases.earlier_studies import read_earlier_patients
from mammoreader.cases.exam_cases import ExamCase
from mammoreader.collection.account import Account, LeftOut, Reason
from mammoreader.collection.identity import grouped
from mammoreader.collection.patients import CollectedImage
from mammoreader.collection.reading import read_collection
from mammoreader.collection.screening import require_real
from mammoreader.engines.model_folder import open_folder
from mammoreader.engines.synthesis.card import GeneratorCard
from mammoreader.engines.synthesis.model import open_generator
from mammoreader.engines.synthesis.sample_files import weights_that_drew
from mammoreader.errors import UserError
from mammoreader.locations import shipped_model
from mammoreader.progress import Progress
from mammoreader.seeded_order import draw
from mammoreader.study.inclusion import Rule
from mammoreader.study.protocol import Protocol
from mammoreader.tables.words import class_name

SHIPPED_GENERATOR = "DCGAN"
_LEAST_SHARE = 0.9  # of the size that three quarters of an arm's images reach


@dataclass(frozen=True)
class Pool:
    """A set of files in the seed's order, a generator, or with neither the phantoms of practice."""

    arm: str
    place: Path | None = None
    images: Sequence[ArmImage] = ()
    account: Account = field(default_factory=Account)
    model: Path | None = None
    weights: tuple[str, ...] = ()
    """The start of the hash of each generator that is known to be behind its samples."""
    named: int = 0
    """How many of its images bear a patient's name or birth date."""

    @property
    def known_makers(self) -> list[Path]:
        """The generator of its samples, if its training images can be recognised."""
        if self.model:
            return [self.model]
        return [shipped_model("dcgan")] if any(map(is_shipped, self.weights)) else []

    @property
    def tells_looks(self) -> bool:
        """Whether its table is a saved set's, which can say film or digital and whose look."""
        return bool(self.weights) or any(image.technology for image in self.images)

    @property
    def side(self) -> float:
        """The usual size of its images."""
        if self.model:
            return open_generator(self.model).size
        return statistics.median([image.side for image in self.images] or [math.inf])


@dataclass(frozen=True)
class Pools:
    real: Pool
    synthetic: list[Pool]


def is_shipped(weights: str) -> bool:
    return open_folder(shipped_model("dcgan"), GeneratorCard).weights_hash.startswith(weights)


def read_pools(protocol: Protocol, progress: Progress) -> Pools:
    cases = protocol.cases
    if not (cases.real or protocol.practice):
        raise UserError("Name the folder of real mammograms: --real DIR, or cases.real.")
    real = _files(REAL, Path(cases.real), protocol, progress) if cases.real else Pool(REAL)
    synthetic = []
    for name, place in (cases.synthetic or {SHIPPED_GENERATOR: ""}).items():
        if not place or Path(place, "card.json").is_file():
            model = Path(place) if place else shipped_model("dcgan")
            weights = open_generator(model).folder.weights_hash[:12]
            synthetic.append(Pool(name, model=model, weights=(weights,)))
        else:
            synthetic.append(_files(name, Path(place), protocol, progress))
    size = protocol.harmonising().size
    usual = min(pool.side for pool in (real, *synthetic))
    return Pools(
        _large_enough(real, size, usual), [_large_enough(pool, size, usual) for pool in synthetic]
    )


def _files(arm: str, place: Path, protocol: Protocol, progress: Progress) -> Pool:
    rules = [Rule.parse(text) for text in protocol.cases.include if arm == REAL]
    facts = [rule.fact for rule in rules] if arm == REAL else [TECHNOLOGY]
    whole = read_collection(place, covariates=facts, progress=progress)
    collection = whole.routine()
    account, current = collection.account, [each for each in collection.images if not each.prior]
    if arm == REAL:
        excluded = list(_excluded(current, whole.images, rules, protocol))
        account = replace(account, left_out=(*account.left_out, *excluded))
        paths = {each.path for each in excluded}
        current = [image for image in current if image.path not in paths]
        require_real(place, (image.source for image in current))
    images = [ArmImage.of(image, arm) for image in current]
    images.sort(key=lambda image: draw(protocol.seed, image.key))
    weights = {weights_that_drew(image.path) for image in images if arm != REAL}
    named = sum(bool(each.source.patient_name or each.source.birth_date) for each in current)
    makers = tuple(sorted(filter(None, weights)))
    return Pool(arm, place, images, account, weights=makers, named=named)


def _excluded(
    candidates: Sequence[CollectedImage],
    everything: Sequence[CollectedImage],
    rules: Sequence[Rule],
    protocol: Protocol,
) -> Iterator[LeftOut]:
    """Each for the first step that it fails, in a diagnostic study's order."""
    settings, hers = protocol.cases, grouped(everything, lambda image: image.owner)
    seen = read_earlier_patients(settings.without).shown_in(everything) if settings.without else ()
    # An image has its own truth, and her other facts are as in a diagnostic case.
    cases = [ExamCase(each.key, [each, *hers[each.owner]], each.truth) for each in candidates]
    for rule in rules:
        require_fact(cases, rule.fact, "cases.include")
    sampled = set(map(class_name, settings.sample))
    for image, case in zip(candidates, cases, strict=True):
        if image.owner in seen:
            yield LeftOut(image.path, Reason.EARLIER_STUDY, "its patient was in an earlier study")
        elif unmet := next((rule for rule in rules if not meets(rule, case)), None):
            yield LeftOut(image.path, Reason.INELIGIBLE, f"it does not meet the rule {unmet}")
        elif sampled and class_name(image.truth) not in sampled:
            cause = f"its truth, {image.truth or 'not given'}, is not in the sample"
            yield LeftOut(image.path, Reason.NOT_SAMPLED, cause)


def _large_enough(pool: Pool, size: int | None, usual: float) -> Pool:
    """Nothing is enlarged, so a few small images would shrink the whole study."""
    if not pool.images:
        return pool
    sides = sorted(image.side for image in pool.images)
    lower_quartile = sides[min(math.ceil(len(sides) / 4), len(sides) - 1)]
    least = size or min(usual, _LEAST_SHARE * lower_quartile)
    cause = (
        f"is under the study's size, and images are never enlarged to {size}"
        if size
        else "would shrink the whole study; to take it, set harmonise.size"
    )
    small = [
        LeftOut(image.path, Reason.TOO_SMALL, f"at {image.side} pixels it {cause}")
        for image in pool.images
        if image.side < least
    ]
    return replace(
        pool,
        images=[image for image in pool.images if image.side >= least],
        account=replace(pool.account, left_out=(*pool.account.left_out, *small)),
    )
