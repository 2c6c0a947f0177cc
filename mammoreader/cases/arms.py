"""Drawing the real and the synthetic arm of a study, matched to each other."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mammoreader.cases.arm_images import ArmImage
from mammoreader.cases.arm_pools import Pool, Pools
from mammoreader.cases.arm_selection import ArmSelection, Selector
from mammoreader.cases.audit.inputs import REAL
from mammoreader.cases.synthetic_arm import synthesise_arm
from mammoreader.collection.account import LeftOut, Reason
from mammoreader.errors import UserError
from mammoreader.imaging.phantom import phantom
from mammoreader.phrases import first_few, listed
from mammoreader.progress import Progress, tracked
from mammoreader.seeded_order import draw
from mammoreader.study.protocol import Protocol
from mammoreader.tables.words import CLASSES, class_name

_PHANTOM_SIDE = 384
_VIEWS = ("CC", "MLO")
_MOST_NAMED = 20

Stratum = tuple[str | None, ...]


@dataclass(frozen=True)
class Arms:
    """Each list ends with the images that are for warm-up cases."""

    real: list[ArmImage]
    synthetic: list[ArmImage]
    samples_dropped: int
    left_out: list[LeftOut]


def draw_arms(protocol: Protocol, pools: Pools, progress: Progress) -> Arms:
    real_count, synthetic_count = protocol.arm_counts
    met: dict[bytes, Path] = {}
    if pools.real.place:
        models = {model for pool in pools.synthetic for model in pool.known_makers}
        quotas = {class_name(word): count for word, count in protocol.cases.sample.items()}
        selector = Selector(real_count, protocol.harmonising(), sorted(models), met, quotas)
        real = _drawn(_best_matched_first(protocol, pools), real_count, selector, progress)
    else:
        real = ArmSelection(_phantoms(protocol, real_count, progress), [])

    synthetic: dict[int, ArmImage] = {}
    left_out, redrawn = list(real.left_out), 0
    for index, pool in enumerate(pools.synthetic):
        # Sample k is matched to real image k, and the generators take turns.
        turns = range(index, synthetic_count, len(pools.synthetic))
        partners = [real.images[turn % real_count] for turn in turns]
        if pool.model:
            images, copies = _generated(protocol, pool, partners, progress)
            redrawn += copies
        else:
            selector = Selector(len(turns), protocol.harmonising(), pool.known_makers, met)
            matched = _matched(protocol, pool, partners, real.images)
            saved = _drawn(matched, len(turns), selector, progress)
            images = _paired(protocol, saved.images, partners)
            left_out += saved.left_out
        synthetic.update(zip(turns, images, strict=True))
    dropped = redrawn + sum(each.reason is Reason.NEAR_COPY for each in left_out)
    return Arms(real.images, [synthetic[turn] for turn in sorted(synthetic)], dropped, left_out)


def _drawn(pool: Pool, count: int, selector: Selector, progress: Progress) -> ArmSelection:
    chosen = selector.choose(pool.images, f"Choosing {pool.arm} images", progress)
    left_out = [*pool.account.left_out, *chosen.left_out]
    if len(chosen.images) == count:
        return ArmSelection(chosen.images, left_out)
    if lacking := selector.lacking:
        counts = listed([f"{count:,} {word}" for word, count in lacking.items()])
        raise UserError(f"cases.sample: {pool.place} is short of {counts}, at one image a patient.")
    kind = "real" if pool.arm == REAL else "synthetic"
    if len({image.owner for image in pool.images}) < len(pool.images):
        kind += " images (one a patient)"
    elif any(image.made_from for image in pool.images):
        kind += " images that were not made from the real arm"
    else:
        kind += " images"
    lines = [
        f"{pool.place} gives {len(chosen.images)} usable {kind}, and the study needs {count}. "
        "Add images, or ask for fewer with --count.",
        *first_few([f"  left out: {each}" for each in left_out], _MOST_NAMED, "  and {} more"),
    ]
    raise UserError("\n".join(lines))


def _stratum(protocol: Protocol, image: ArmImage) -> Stratum:
    return tuple(image.view if key == "view" else image.label for key in protocol.cases.match)


def _best_matched_first(protocol: Protocol, pools: Pools) -> Pool:
    """The real images that saved samples can match, and that none was made from, come first."""
    samples = [sample for pool in pools.synthetic for sample in pool.images]
    on_offer = {_stratum(protocol, sample) for sample in samples}
    sources = {_stem(sample.made_from) for sample in samples}

    def rank(image: ArmImage) -> tuple[bool, bool]:
        return _stratum(protocol, image) not in on_offer, _stem(image.key) in sources

    return replace(pools.real, images=sorted(pools.real.images, key=rank))


def _matched(
    protocol: Protocol, pool: Pool, partners: list[ArmImage], real: Sequence[ArmImage]
) -> Pool:
    """Without the samples made from the real arm, and with a match for each partner first."""
    in_study = {_stem(image.key) for image in real}
    wanted = Counter(_stratum(protocol, partner) for partner in partners)
    matching: list[ArmImage] = []
    others: list[ArmImage] = []
    for sample in pool.images:
        if _stem(sample.made_from) not in in_study:
            stratum = _stratum(protocol, sample)
            wanted[stratum] -= 1
            (matching if wanted[stratum] >= 0 else others).append(sample)
    return replace(pool, images=matching + others)


def _paired(protocol: Protocol, images: list[ArmImage], partners: list[ArmImage]) -> list[ArmImage]:
    """Order the images so that each shares its partner's view and class, as far as possible."""
    by_stratum: dict[Stratum, list[ArmImage]] = defaultdict(list)
    for image in images:
        by_stratum[_stratum(protocol, image)].append(image)
    alike = [by_stratum[_stratum(protocol, partner)] for partner in partners]
    matched = [stratum.pop() if stratum else None for stratum in alike]
    spare = [image for stratum in by_stratum.values() for image in stratum]
    return [image or spare.pop() for image in matched]


def _phantoms(protocol: Protocol, count: int, progress: Progress) -> list[ArmImage]:
    rng = np.random.default_rng(protocol.seed)
    return [
        ArmImage(f"phantom {index}", _PHANTOM_SIDE, preview=phantom(rng, _PHANTOM_SIDE))
        for index in tracked(range(count), "Drawing phantoms", progress)
    ]


def _generated(
    protocol: Protocol, pool: Pool, partners: list[ArmImage], progress: Progress
) -> tuple[list[ArmImage], int]:
    """A sample for each partner, and how many had to be drawn again."""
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
        seed = int.from_bytes(draw(protocol.seed, pool.arm, *wanted)[:7])
        known = [partners[place].label for place in places]
        arm = synthesise_arm(
            previews, views, len(places), seed, pool.model, wanted, progress, known
        )
        dropped += arm.dropped
        for place, sample in zip(places, arm.samples, strict=True):
            images[place] = ArmImage(
                key=f"{pool.arm} sample {sample.index} of seed {sample.seed}",
                side=len(sample.image),
                arm=pool.arm,
                view=sample.condition.view,
                label=sample.condition.label,
                preview=sample.image / np.float32(255),
            )
    return [images[place] for place in range(len(partners))], dropped


def _stem(name: str) -> str:
    file = name.replace("\\", "/").rpartition("/")[2].casefold()
    return file.rpartition(".")[0] or file
