"""Drawing the real and the synthetic arm of a study, matched to each other."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path

import msgspec
import numpy as np

from mammoreader.cases.arm_selection import ArmImage, Judge, Selector, typical_side
from mammoreader.cases.arm_sources import Candidate, list_candidates
from mammoreader.cases.audit.marks import find_marks
from mammoreader.errors import UserError
from mammoreader.imaging.breast import find_breast
from mammoreader.imaging.harmonise import Harmonising, harmonise
from mammoreader.imaging.phantom import phantom
from mammoreader.progress import Progress, tracked
from mammoreader.study.audit_record import CueKey
from mammoreader.study.protocol import Protocol
from mammoreader.study.schedule import draw
from mammoreader.tables.words import CLASSES

SHIPPED_GENERATOR = "DCGAN"
_NEAR_COPY = "it is a near copy of a training image"
_PHANTOM_SIDE = 384
_JUDGING_SIDE = 256
_VIEWS = ("CC", "MLO")

Stratum = tuple[str | None, ...]


@dataclass(frozen=True)
class Arms:
    """Each list ends with the images that are for warm-up cases."""

    real: list[ArmImage]
    synthetic: list[ArmImage]
    images_found: int
    samples_dropped: int
    left_out: list[str]


def harmonising_options(protocol: Protocol) -> Harmonising:
    if unknown := protocol.harmonise.keys() - {field.name for field in fields(Harmonising)}:
        raise UserError(f"harmonise: unknown key `{min(unknown)}`.")
    try:
        return msgspec.convert(protocol.harmonise, Harmonising)
    except (msgspec.ValidationError, UserError) as error:
        raise UserError(f"harmonise: {str(error).replace('$.', '')}") from None


def arm_counts(protocol: Protocol) -> tuple[int, int]:
    """How many real and synthetic images the study needs, with those for warming up."""
    warm_up = protocol.reading.warm_up
    real, synthetic = {
        "forced-choice": (warm_up, warm_up),
        "panel-review": (0, warm_up),
    }.get(protocol.design, (warm_up // 2, warm_up - warm_up // 2))
    return protocol.cases.real_count + real, protocol.cases.synthetic_count + synthetic


def generator_models(protocol: Protocol) -> dict[str, str | None]:
    """The arms that a model makes, each with its folder. None is the shipped generator."""
    return {
        name: place or None
        for name, place in (protocol.cases.synthetic or {SHIPPED_GENERATOR: ""}).items()
        if not place or Path(place, "card.json").is_file()
    }


def draw_arms(protocol: Protocol, progress: Progress) -> Arms:
    selector = Selector(progress, whole_breasts=not harmonising_options(protocol).patches)
    generators = protocol.cases.synthetic or {SHIPPED_GENERATOR: ""}
    if "real" in generators:
        raise UserError("cases.synthetic: a generator cannot be named 'real'.")
    models = generator_models(protocol)
    folders = {
        name: _listed(Path(place), protocol, selector)
        for name, place in generators.items()
        if name not in models
    }
    real_count, synthetic_count = arm_counts(protocol)
    if protocol.practice and not protocol.cases.real:
        real, found = _phantoms(protocol, real_count, progress), real_count
    else:
        makers = _known_makers(generators, models)
        real, found = _real_arm(protocol, real_count, folders, makers, selector)

    drawn: list[tuple[int, ArmImage]] = []
    dropped = 0
    for index, name in enumerate(generators):
        # Sample k is matched to real image k, and the generators take turns.
        turns = range(index, synthetic_count, len(generators))
        partners = [real[turn % len(real)] for turn in turns]
        if name in models:
            images, copies = _sampled(protocol, name, models[name], partners, progress)
            dropped += copies
        else:
            images = _from_folder(protocol, name, folders[name], partners, real, selector)
        drawn += zip(turns, images, strict=True)
    synthetic = [image for _, image in sorted(drawn, key=lambda entry: entry[0])]
    dropped += sum(line.endswith(_NEAR_COPY) for line in selector.left_out)
    return Arms(real, synthetic, found, dropped, selector.left_out)


def _known_makers(generators: dict[str, str], models: dict[str, str | None]) -> list[str | None]:
    """The models whose training images can be recognised. None is the shipped one."""
    from mammoreader.engines.synthesis.sample_files import from_shipped_generator

    saved_sets = [Path(place) for name, place in generators.items() if name not in models]
    shipped = [None] if any(map(from_shipped_generator, saved_sets)) else []
    return list(dict.fromkeys([*models.values(), *shipped]))


def _listed(place: Path, protocol: Protocol, selector: Selector) -> list[Candidate]:
    candidates, problems = list_candidates(place, selector.progress)
    selector.left_out += problems
    return sorted(candidates, key=lambda candidate: draw(protocol.seed, candidate.key))


def _stratum(protocol: Protocol, image: Candidate | ArmImage) -> Stratum:
    return tuple(image.view if key == "view" else image.label for key in protocol.cases.match)


def _real_arm(
    protocol: Protocol,
    count: int,
    folders: dict[str, list[Candidate]],
    models: Sequence[str | None],
    selector: Selector,
) -> tuple[list[ArmImage], int]:
    if not protocol.cases.real:
        raise UserError("Name the folder of real mammograms: --real DIR, or cases.real.")
    place = Path(protocol.cases.real)
    listed = _listed(place, protocol, selector)
    samples = [candidate for folder in folders.values() for candidate in folder]
    candidates = selector.without_thumbnails(listed, typical_side(samples) or math.inf)
    on_offer = {_stratum(protocol, sample) for sample in samples}
    sources = {_stem(sample.made_from) for sample in samples if sample.made_from}
    candidates.sort(
        key=lambda each: (_stratum(protocol, each) not in on_offer, _stem(each.key) in sources)
    )

    real = selector.choose(candidates, count, "real", partial(_judged, protocol, models))
    if len(real) < count:
        patients = [candidate.patient for candidate in candidates if candidate.patient]
        why = " (one a patient)" if len(set(patients)) < len(patients) else ""
        raise selector.too_few(place, "real", len(real), count, why)
    return real, len(listed)


def _judged(
    protocol: Protocol, models: Sequence[str | None], spares: bool, image: ArmImage
) -> ArmImage:
    from mammoreader.cases.synthetic_arm import seen_in_training

    options = harmonising_options(protocol)
    seen = any(seen_in_training([image.preview], model)[0] for model in models)
    marks: set[CueKey] = set()
    if options.remove_labels and not options.patches and not (seen and spares):
        shown = harmonise(image.preview, _JUDGING_SIDE, replace(options, bit_depth=8), image.breast)
        display = shown / np.float32(255)
        marks = find_marks(display, find_breast(display))
    return replace(image, seen_in_training=seen, marks=frozenset(marks))


def _phantoms(protocol: Protocol, count: int, progress: Progress) -> list[ArmImage]:
    rng = np.random.default_rng(protocol.seed)
    return [
        ArmImage(f"phantom {index}", phantom(rng, _PHANTOM_SIDE), _PHANTOM_SIDE)
        for index in tracked(range(count), "Drawing phantoms", progress)
    ]


def _sampled(
    protocol: Protocol, name: str, model: str | None, partners: list[ArmImage], progress: Progress
) -> tuple[list[ArmImage], int]:
    from mammoreader.cases.synthetic_arm import synthesise_arm

    match = protocol.cases.match
    classes = [partner.label if "class" in match else None for partner in partners]
    if "class" in match and not set(classes) <= set(CLASSES):
        raise UserError(
            f"cases.match: to match by class, every real image needs one of {', '.join(CLASSES)}, "
            "from a label table or the name of its folder."
        )
    images: dict[int, ArmImage] = {}
    dropped = 0
    for label in dict.fromkeys(classes):
        places = [place for place, own in enumerate(classes) if own == label]
        views = [partners[at].view if "view" in match else _VIEWS[at % 2] for at in places]
        previews = [partners[place].preview for place in places]
        wanted = [label] if label else []
        seed = int.from_bytes(draw(protocol.seed, name, *wanted)[:7])
        arm = synthesise_arm(previews, views, len(places), seed, model, wanted, progress)
        dropped += arm.dropped
        for place, sample in zip(places, arm.samples, strict=True):
            images[place] = ArmImage(
                key=f"{name} sample {sample.index} of seed {sample.seed}",
                preview=sample.image / np.float32(255),
                side=len(sample.image),
                arm=name,
                view=sample.condition.view,
                label=sample.condition.label,
            )
    return [images[place] for place in range(len(partners))], dropped


def _from_folder(
    protocol: Protocol,
    name: str,
    listed: list[Candidate],
    partners: list[ArmImage],
    real: list[ArmImage],
    selector: Selector,
) -> list[ArmImage]:
    candidates = selector.without_thumbnails(listed, min(image.side for image in real))
    in_study = {_stem(image.key) for image in real}
    apart = [
        each for each in candidates if not (each.made_from and _stem(each.made_from) in in_study)
    ]
    wanted = Counter(_stratum(protocol, partner) for partner in partners)
    matching: list[Candidate] = []
    others: list[Candidate] = []
    for candidate in apart:
        wanted[_stratum(protocol, candidate)] -= 1
        (matching if wanted[_stratum(protocol, candidate)] >= 0 else others).append(candidate)
    # Samples have no patients, whatever their names suggest.
    ordered = [replace(candidate, patient=None) for candidate in matching + others]
    place = Path(protocol.cases.synthetic[name])
    images = selector.choose(ordered, len(partners), name, _copy_check(place, selector))
    images = [image for image in images if not image.seen_in_training]
    if len(images) < len(partners):
        why = " that were not made from the real arm" if len(apart) < len(candidates) else ""
        raise selector.too_few(place, "synthetic", len(images), len(partners), why)
    return _paired(protocol, images, partners)


def _copy_check(place: Path, selector: Selector) -> Judge | None:
    """A saved set is unfiltered. Only the shipped generator's training images are known to us."""
    from mammoreader.cases.synthetic_arm import seen_in_training
    from mammoreader.engines.synthesis.sample_files import from_shipped_generator

    def judge(_: bool, image: ArmImage) -> ArmImage:
        if copied := seen_in_training([image.preview])[0]:
            selector.left_out.append(f"{image.path}: {_NEAR_COPY}")
        return replace(image, seen_in_training=copied)

    return judge if from_shipped_generator(place) else None


def _paired(protocol: Protocol, images: list[ArmImage], partners: list[ArmImage]) -> list[ArmImage]:
    """Order the images so that each shares its partner's view and class, as far as possible."""
    by_stratum: dict[Stratum, list[ArmImage]] = {}
    for image in images:
        by_stratum.setdefault(_stratum(protocol, image), []).append(image)
    alike = [by_stratum.get(_stratum(protocol, partner)) for partner in partners]
    matched = [stratum.pop() if stratum else None for stratum in alike]
    spare = [image for stratum in by_stratum.values() for image in stratum]
    return [image or spare.pop() for image in matched]


def _stem(name: str) -> str:
    file = name.replace("\\", "/").rpartition("/")[2].casefold()
    return file.rpartition(".")[0] or file
