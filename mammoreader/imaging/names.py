"""What a name says about an image: many data sets keep side, view and patient nowhere else."""

import re
from dataclasses import dataclass

_SIDES = {"L": "L", "R": "R", "LEFT": "L", "RIGHT": "R", "LT": "L", "RT": "R"}
_VIEWS = "MLO|CC|ML|LM|LMO|XCCL|XCCM|XCC"
_SIDE_AND_VIEW = re.compile(rf"(L|R|LEFT|RIGHT)?({_VIEWS})")
_CBIS_PATIENT = re.compile(r"(P_\d{5})_(?:LEFT|RIGHT)", re.IGNORECASE)
_CESM_PATIENT = re.compile(r"(P\d+)_[LR]_[DC]M_", re.IGNORECASE)
_MIAS_FILM = re.compile(r"mdb(\d{3})(?:([lr])[smlx])?", re.IGNORECASE)


@dataclass(frozen=True)
class NameFacts:
    laterality: str | None = None
    view: str | None = None
    patient: str | None = None
    """Known only from a public data set's naming scheme."""
    rest: str = ""
    """The name without side and view, which the other views of an exam share."""


def read_name(name: str) -> NameFacts:
    """Read `P_00016_LEFT_CC`, `case7-RMLO` and the like. What is ambiguous stays unknown."""
    if film := _MIAS_FILM.fullmatch(name):
        # MIAS films are MLO pairs. The number gives no side: mini-MIAS's notes call odd films
        # right breasts, while the full set's names (mdb001lm) and the lead markers say left.
        number = int(film[1])
        patient = f"mias{(number + 1) // 2:03d}"
        return NameFacts(film[2].upper() if film[2] else None, "MLO", patient, patient)
    sides: set[str] = set()
    views: set[str] = set()
    rest = []
    words = re.findall(r"[^\W_]+", name)
    for word in words:
        if both := _SIDE_AND_VIEW.fullmatch(word.upper()):
            views.add(both[2])
            if both[1]:
                sides.add(_SIDES[both[1]])
        elif word.upper() in _SIDES:
            sides.add(_SIDES[word.upper()])
        else:
            rest.append(word)
    if not views and not {"LEFT", "RIGHT"} & {word.upper() for word in words}:
        sides.clear()  # A lone L or R may be anything, such as an initial.
    if not sides:
        views &= {"CC", "MLO"}
    known = _CBIS_PATIENT.search(name) or _CESM_PATIENT.match(name)
    return NameFacts(_only(sides), _only(views), known and known[1].upper(), "_".join(rest))


def _only(values: set[str]) -> str | None:
    return next(iter(values)) if len(values) == 1 else None
