"""Drawing the real and the synthetic arm of a study, matched to each other."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mammoreader.cases.arm_images import ArmImage
from mammoreader.cases.arm_pools import Pool, Pools
from mammoreader.cases.arm_selection import ArmSelection, Selector
from mammoreader.cases.audit.inputs import REAL
from mammoreader.cases.saved_arm import SavedMatch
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
    unmatched: dict[str, int]
    """How many film, CC, normal and other samples the saved sets were short of."""


def draw_arms(protocol: Protocol, pools: Pools, progress: Progress) -> Arms:
    real_count, synthetic_count = protocol.arm_counts
    met: dict[bytes, Path] = {}
    if pools.real.place:
        models = {model for pool in pools.synthetic for model in pool.known_makers}
        quotas = {class_name(word): count for word, count in protocol.cases.sample.items()}
        selector = Selector(real_count, protocol.harmonising(), sorted(models), met, quotas)
        candidates = _best_matched_first(protocol, pools)
        real = _drawn(pools.real, candidates, real_count, selector, progress)
    else:
        real = ArmSelection(_phantoms(protocol, real_count, progress), [])

    synthetic: dict[int, ArmImage] = {}
    left_out, redrawn, unmatched = list(real.left_out), 0, Counter[str]()
    for index, pool in enumerate(pools.synthetic):
        # Sample k is matched to real image k, and the generators take turns.
        turns = range(index, synthetic_count, len(pools.synthetic))
        partners = [real.images[turn % real_count] for turn in turns]
        if pool.model:
            images, copies = _generated(protocol, pool, partners, progress)
            redrawn += copies
        else:
            saved, lacking = _saved(protocol, pool, partners, real.images, met, progress)
            images = saved.images
            left_out += saved.left_out
            unmatched += lacking
        synthetic.update(zip(turns, images, strict=True))
    dropped = redrawn + sum(each.reason is Reason.NEAR_COPY for each in left_out)
    in_turn = [synthetic[turn] for turn in sorted(synthetic)]
    return Arms(real.images, in_turn, dropped, left_out, dict(unmatched))


def _drawn(
    pool: Pool, candidates: Sequence[ArmImage], count: int, selector: Selector, progress: Progress
) -> ArmSelection:
    chosen = selector.choose(candidates, f"Choosing {pool.arm} images", progress)
    left_out = [*pool.account.left_out, *chosen.left_out]
    if len(chosen.images) == count:
        return ArmSelection(chosen.images, left_out)
    if lacking := selector.lacking:
        counts = listed([f"{count:,} {word}" for word, count in lacking.items()])
        raise UserError(f"cases.sample: {pool.place} is short of {counts}, at one image a patient.")
    kind = "real" if pool.arm == REAL else "synthetic"
    if len({image.owner for image in pool.images}) < len(pool.images):
        kind += " images (one a patient)"
    elif not pool.tells_looks and any(image.made_from for image in pool.images):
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


def _best_matched_first(protocol: Protocol, pools: Pools) -> list[ArmImage]:
    """The real images that saved samples can match, and that none was made from, come first."""
    samples = [sample for pool in pools.synthetic for sample in pool.images]
    on_offer = {_stratum(protocol, sample) for sample in samples}
    sources = {_stem(sample.made_from) for sample in samples}

    def rank(image: ArmImage) -> tuple[bool, bool]:
        return _stratum(protocol, image) not in on_offer, _stem(image.key) in sources

    return sorted(pools.real.images, key=rank)


def _saved(
    protocol: Protocol,
    pool: Pool,
    partners: list[ArmImage],
    real: Sequence[ArmImage],
    met: dict[bytes, Path],
    progress: Progress,
) -> tuple[ArmSelection, Counter[str]]:
    """A sample for each partner, none made from the real arm, and what they lack for a match."""
    in_study = {_stem(image.key) for image in real}
    usable = [sample for sample in pool.images if _stem(sample.made_from) not in in_study]
    match = SavedMatch(protocol, replace(pool, images=usable), partners)
    selector = Selector(len(partners), protocol.harmonising(), pool.known_makers, met)
    others = match.offer_to(selector, f"Choosing {pool.arm} images", progress)
    saved = _drawn(pool, others, len(partners), selector, progress)
    return replace(saved, images=match.in_order(saved.images)), match.lacking(saved.images)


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
