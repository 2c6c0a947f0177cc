"""A hanging protocol: the screenfuls in which a case's images are read, one after another."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Protocol

from mammoreader.imaging.hanging import Labelled, hanging_slots

HangingGroup = Literal["routine", "generated", "stack", "special", "raw"]
StepKind = Literal["overview", "cc", "mlo", "priors", "special", "quadrants", "stacks"]
Cells = tuple[int | None, ...]
"""Indices of images, a right breast's and then its partner's. None keeps a missing view's place."""

STEP_KINDS: dict[StepKind, str] = {
    "overview": "Overview",
    "cc": "CC pair",
    "mlo": "MLO pair",
    "priors": "Each view beside its priors",
    "special": "Special views",
    "quadrants": "Quadrants at full resolution",
    "stacks": "Tomosynthesis stacks",
}
DEFAULT_STEPS = tuple(STEP_KINDS)
_VIEWS_A_STEP = 4
_STAND_INS: tuple[HangingGroup, ...] = ("routine", "generated", "stack")


class Hangable(Labelled, Protocol):
    @property
    def group(self) -> HangingGroup: ...
    @property
    def label(self) -> str: ...
    @property
    def prior(self) -> int: ...
    @property
    def caption(self) -> str: ...


@dataclass(frozen=True)
class Step:
    name: str
    """No other step of the case has the same."""
    cells: Cells
    nested: bool = False
    """In one row, the first pair goes outside the second, so that each breast is by its prior."""
    in_parts: bool = False
    """Shown part by part at full resolution."""

    @property
    def images(self) -> list[int]:
        return [cell for cell in self.cells if cell is not None]


def hanging_steps(
    images: Sequence[Hangable], kinds: Sequence[StepKind] = DEFAULT_STEPS, paged: bool = False
) -> list[Step]:
    """The steps of these kinds that have something to show, then steps for any image left out.

    The overview is one step, or if `paged`, one for each four views and each unsided image.
    """
    case = _Case(images, paged)
    distinct: dict[Step, Step] = {}
    for kind in kinds:
        for step in case.steps(kind):
            distinct.setdefault(replace(step, name=""), step)
    steps = list(distinct.values())
    shown = {index for step in steps for index in step.images}
    for step in (*case.overview(), *case.priors(), *case.stacks(), *case.others()):
        if not shown.issuperset(step.images):
            steps.append(step)
            shown.update(step.images)
    return list(_named_apart(steps))


def _named_apart(steps: Sequence[Step]) -> Iterator[Step]:
    used: Counter[str] = Counter()
    for step in steps:
        used[step.name] += 1
        yield (
            step if used[step.name] == 1 else replace(step, name=f"{step.name} ({used[step.name]})")
        )


class _Case:
    def __init__(self, images: Sequence[Hangable], paged: bool) -> None:
        self._images, self._paged = images, paged
        by_exam: defaultdict[int, list[int]] = defaultdict(list)
        for index, image in enumerate(images):
            by_exam[image.prior].append(index)
        self._exams = {
            prior: by_exam[prior] for prior in sorted(by_exam, key=lambda it: (it < 0, abs(it)))
        }
        """Each exam's images: the current exam, the priors from the latest, then any later."""
        self._names = _exam_names(
            {prior: images[own[0]].caption for prior, own in self._exams.items() if prior}
        )

    def steps(self, kind: StepKind) -> Iterator[Step]:
        if kind in ("cc", "mlo"):
            pairs = self._pairs(self._routine(0))
            return (Step(view, cells) for view, cells in pairs if view == kind.upper())
        if kind == "quadrants":
            flat = [index for index in self._routine(0) if self._images[index].group != "stack"]
            pairs = self._pairs(flat)
            return (
                Step(f"{view} quadrants".strip(), cells, in_parts=True) for view, cells in pairs
            )
        if kind == "special":
            return self.others(lambda image: image.group == "special" and image.prior <= 0)
        return {"overview": self.overview, "priors": self.priors, "stacks": self.stacks}[kind]()

    def overview(self) -> Iterator[Step]:
        return self._screenfuls("Overview", self._routine(0), self._paged)

    def priors(self) -> Iterator[Step]:
        current = dict(reversed(self._pairs(self._routine(0), whole=True)))
        for prior in filter(None, self._exams):
            for view, cells in self._pairs(self._routine(prior), whole=True):
                both = (*cells, *current.get(view, ()))
                lone_side = {None} in (set(both[::2]), set(both[1::2]))
                name = f"{view or 'View'} + {self._exam_name(cells)}"
                if lone_side:
                    yield Step(name, tuple(cell for cell in both if cell is not None))
                else:
                    yield Step(name, both, nested=len(both) > 2)

    def stacks(self) -> Iterator[Step]:
        for prior in self._exams:
            stacks = self._where("stack", prior)
            for view, cells in self._pairs(stacks):
                name = f"{view} stacks" if view else "Stacks"
                yield Step(f"{name}, {self._exam_name(cells)}" if prior else name, cells)

    def others(self, chosen: Callable[[Hangable], bool] = lambda image: True) -> Iterator[Step]:
        """Images by exam and label, with those that are not for reading last."""
        groups: dict[tuple[bool, int, str, str], list[int]] = {}
        for place, indices in enumerate(self._exams.values()):
            for index in indices:
                if chosen(image := self._images[index]):
                    key = image.group == "raw", place, image.group, image.label
                    groups.setdefault(key, []).append(index)
        for (*_, label), indices in sorted(groups.items()):
            words = label, self._exam_name(indices) if self._images[indices[0]].prior else ""
            yield from self._screenfuls(", ".join(filter(None, words)) or "Other views", indices)

    def _routine(self, prior: int) -> list[int]:
        """Each view as it was taken in 2D, or else its generated 2D image, or else its stack."""
        chosen: list[int] = []
        for group in _STAND_INS:
            views = {(self._images[index].laterality, self._images[index].view) for index in chosen}
            chosen += [
                index
                for index in self._where(group, prior)
                if (self._images[index].laterality, self._images[index].view) not in views
            ]
        return chosen

    def _where(self, group: HangingGroup, prior: int) -> list[int]:
        return [index for index in self._exams.get(prior, ()) if self._images[index].group == group]

    def _hung(self, indices: Sequence[int]) -> Cells:
        slots = hanging_slots([self._images[index] for index in indices])
        return tuple(None if slot is None else indices[slot] for slot in slots)

    def _pairs(self, indices: Sequence[int], whole: bool = False) -> list[tuple[str, Cells]]:
        """The sided images by view. Unless `whole`, a lone view keeps no place for its partner."""
        pairs: list[tuple[str, list[int | None]]] = []
        for index in self._hung(indices):
            if index is None or (image := self._images[index]).laterality not in ("L", "R"):
                continue
            view, side = image.view or "", int(image.laterality == "L")
            if not pairs or pairs[-1][0] != view or pairs[-1][1][side] is not None:
                pairs.append((view, [None, None]))
            pairs[-1][1][side] = index
        return [
            (view, tuple(cell for cell in cells if whole or cell is not None))
            for view, cells in pairs
        ]

    def _screenfuls(self, name: str, indices: Sequence[int], paged: bool = True) -> Iterator[Step]:
        if not paged:
            yield from [Step(name, self._hung(indices))] if indices else []
            return
        sided = [index for index in indices if self._images[index].laterality in ("L", "R")]
        cells = self._hung(sided)
        for start in range(0, len(cells), _VIEWS_A_STEP):
            yield Step(name, cells[start : start + _VIEWS_A_STEP])
        yield from (Step(name, (index,)) for index in indices if index not in sided)

    def _exam_name(self, cells: Sequence[int | None]) -> str:
        return self._names[next(self._images[cell].prior for cell in cells if cell is not None)]


def _exam_names(captions: dict[int, str]) -> dict[int, str]:
    """Numbered where several are called the same."""
    called = {prior: (caption or "prior").lower() for prior, caption in captions.items()}
    totals, so_far, names = Counter(called.values()), Counter[str](), {}
    for prior, word in called.items():
        so_far[word] += 1
        names[prior] = f"{word} {so_far[word]}" if totals[word] > 1 else word
    return names
