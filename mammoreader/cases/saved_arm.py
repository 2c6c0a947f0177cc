"""A synthetic arm from a folder: for each real image, the sample that is most like it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import compress, cycle, product
from operator import attrgetter
from typing import NamedTuple

from mammoreader.cases.arm_images import ArmImage
from mammoreader.cases.arm_pools import Pool
from mammoreader.cases.arm_selection import Selector
from mammoreader.cases.synthetic_arm import real_looks
from mammoreader.engines.synthesis.conditions import UNKNOWN, SampleCondition
from mammoreader.progress import Progress
from mammoreader.study.protocol import Protocol
from mammoreader.tables.words import CLASSES

_KNOWN_TECHNOLOGIES = ("film", "digital")
_CLASSES_IN_TURN = ("normal", "benign", "normal", "malignant")  # the mix that a generator draws


class Traits(NamedTuple):
    """What gives an arm away most comes first. None is not known, or not to be matched."""

    technology: str | None
    view: str | None
    label: str | None
    look: str | None


class SavedMatch:
    """Of one folder's samples to the real images that are their partners."""

    def __init__(self, protocol: Protocol, pool: Pool, partners: Sequence[ArmImage]) -> None:
        self._samples, in_full = pool.images, pool.tells_looks
        self._known = _known_traits(protocol, partners, in_full)
        classes = cycle(_CLASSES_IN_TURN if in_full else [None])
        self._wanted = [each._replace(label=each.label or next(classes)) for each in self._known]

    def offer_to(self, selector: Selector, stage: str, progress: Progress) -> list[ArmImage]:
        """Offer the best match for each partner, then the next best where one is unusable.

        Gives the samples that were never needed.
        """
        wanted, waiting = self._wanted, list(self._samples)
        while wanted and waiting:
            picks = _closest(wanted, waiting)
            taken = selector.offer(list(picks.values()), stage, progress)
            wanted = [wanted[place] for place in sorted(picks) if picks[place].key not in taken]
            tried = {pick.key for pick in picks.values()}
            waiting = [sample for sample in waiting if sample.key not in tried]
        return waiting

    def in_order(self, chosen: Sequence[ArmImage]) -> list[ArmImage]:
        """Each in the place of its partner."""
        return [sample for _, sample in sorted(_closest(self._wanted, chosen).items())]

    def lacking(self, chosen: Sequence[ArmImage]) -> Counter[str]:
        """How many more film, CC, normal and so on the chosen samples would need to hold."""
        lacking: Counter[str] = Counter()
        offered = [_traits(sample) for sample in chosen]
        for trait in map(attrgetter, ("technology", "view", "label")):
            theirs = Counter(map(trait, offered))
            if None not in theirs:  # A sample that does not say may well be a match.
                lacking += Counter(filter(None, map(trait, self._known))) - theirs
        return lacking


def _known_traits(protocol: Protocol, partners: Sequence[ArmImage], in_full: bool) -> list[Traits]:
    """What the protocol asks to match; `in_full`, also all else that a generator would match."""
    match = protocol.cases.match
    looks: Sequence[SampleCondition | None] = [None] * len(partners)
    if in_full and not (protocol.practice or protocol.harmonising().patches):
        looks = real_looks([each.preview for each in partners], [each.view for each in partners])

    def traits(partner: ArmImage, look: SampleCondition | None) -> Traits:
        by_class = "class" in match or (in_full and partner.label in CLASSES)
        view = partner.view or (look.view if look else None)
        return Traits(
            look.technology if look else None,
            view if "view" in match else None,
            partner.label if by_class else None,
            look.source if look else None,
        )

    return list(map(traits, partners, looks))


def _traits(sample: ArmImage) -> Traits:
    return Traits(
        sample.technology if sample.technology in _KNOWN_TECHNOLOGIES else None,
        sample.view,
        sample.label if sample.label != UNKNOWN else None,
        sample.made_from or None,  # A saved set's `source` is the training set whose look it has.
    )


def _closest(wanted: Sequence[Traits], samples: Sequence[ArmImage]) -> dict[int, ArmImage]:
    """By place in `wanted`. No number of lesser traits outweighs a graver one."""
    found: dict[int, ArmImage] = {}
    free = {sample.key: (sample, _traits(sample)) for sample in samples}
    for shared in product((True, False), repeat=len(Traits._fields)):
        alike = defaultdict(list)
        for key, (_, traits) in reversed(free.items()):
            alike[tuple(compress(traits, shared))].append(key)
        for place, traits in enumerate(wanted):
            asked = tuple(compress(traits, shared))
            if place not in found and None not in asked and alike[asked]:
                found[place], _ = free.pop(alike[asked].pop())
    return found
