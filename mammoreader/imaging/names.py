"""What a name says about an image: many data sets keep side, view and patient nowhere else."""

import re
from dataclasses import dataclass
from functools import lru_cache

from mammoreader.imaging.image_kinds import ImageKind, Kinds, in_order

_SIDES = {"L": "L", "R": "R", "LEFT": "L", "RIGHT": "R", "LT": "L", "RT": "R"}
_VIEWS = "MLO|CC|ML|LM|LMO|XCCL|XCCM|XCC"
# The ACR's abbreviations put magnification and spot before the view, and the rest after it.
_SIDE_AND_VIEW = re.compile(rf"(L|R|LEFT|RIGHT)??(M|S|MS|SM)??({_VIEWS})(ID|RL|RM|TAN)?")
_ABBREVIATED = {
    "M": ImageKind.MAGNIFIED,
    "S": ImageKind.SPOT,
    "ID": ImageKind.IMPLANT_DISPLACED,
    "RL": ImageKind.ROLLED,
    "RM": ImageKind.ROLLED,
    "TAN": ImageKind.TANGENTIAL,
}
_KIND_WORDS = {
    "SPOT": ImageKind.SPOT,
    **dict.fromkeys(("MAG", "MAGNIFIED", "MAGNIFICATION"), ImageKind.MAGNIFIED),
    **dict.fromkeys(("DISPLACED", "EKLUND"), ImageKind.IMPLANT_DISPLACED),
    **dict.fromkeys(("CVIEW", "VPREVIEW", "S2D"), ImageKind.GENERATED_2D),
    **dict.fromkeys(("STEREO", "POSTBIOPSY"), ImageKind.BIOPSY),
    "SPECIMEN": ImageKind.SPECIMEN,
}
_MAKERS_GENERATED_2D = re.compile(r"\b(C.VIEW|V.PREVIEW|(INTELLIGENT|INSIGHT).2D)\b", re.IGNORECASE)
_CBIS_PATIENT = re.compile(r"(P_\d{5})_(?:LEFT|RIGHT)", re.IGNORECASE)
_CESM_PATIENT = re.compile(r"(P\d+)_[LR]_([DC]M)_", re.IGNORECASE)
_MIAS_FILM = re.compile(r"mdb(\d{3})(?:([lr])[smlx])?", re.IGNORECASE)
_INBREAST_FILM = re.compile(r"\d{8}_([0-9a-f]{16})_MG_([LR])_([A-Z]+)_ANON", re.IGNORECASE)
_PLACEHOLDER = re.compile(
    r"anon(\w*[a-z])?|unknown|none|null|nan|removed|redacted|missing|pending|no.?id|#?n/?a"
    r"|de.?identified|#\w+[!?]|0*|x{3,}|\W*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class NameFacts:
    laterality: str | None = None
    view: str | None = None
    patient: str | None = None
    """Known only from a public data set's naming scheme."""
    rest: str = ""
    """The name without side, view and kind, which the other views of an exam share."""
    kinds: Kinds = ()


def known_patient(text: str) -> str | None:
    """None for what is written in place of a patient's id or name, such as ANONYMOUS."""
    return None if _PLACEHOLDER.fullmatch(text.strip()) else text.strip()


@lru_cache(maxsize=4096)
def read_name(name: str, describes_view: bool = False) -> NameFacts:
    """Read `P_00016_LEFT_CC`, `case7-RMLO` and the like. What is ambiguous stays unknown.

    Words such as "spot" count only beside a view, unless the text is known to describe one.
    """
    if film := _MIAS_FILM.fullmatch(name):
        # MIAS films are MLO pairs. The number gives no side: mini-MIAS's notes call odd films
        # right breasts, while the full set's names (mdb001lm) and the lead markers say left.
        patient = f"mias{(int(film[1]) + 1) // 2:03d}"
        return NameFacts(film[2].upper() if film[2] else None, "MLO", patient, patient)
    if film := _INBREAST_FILM.match(name):
        view = film[3].upper()
        return NameFacts(film[2].upper(), "MLO" if view == "ML" else view, film[1], film[1])
    words = re.findall(r"[^\W_]+", name)
    sides, views, kinds, rest = _sort_words(words)
    if not views and not {"LEFT", "RIGHT"} & {word.upper() for word in words}:
        sides.clear()  # A lone L or R may be anything, such as an initial.
    if not sides and not describes_view:
        views &= {"CC", "MLO"}
    if views or describes_view:
        kinds += [_KIND_WORDS[word.upper()] for word in rest if word.upper() in _KIND_WORDS]
        rest = [word for word in rest if word.upper() not in _KIND_WORDS]
        kinds += [ImageKind.GENERATED_2D] * bool(_MAKERS_GENERATED_2D.search(name))
    if describes_view and views and words[-1].upper() == "ID":
        kinds.append(ImageKind.IMPLANT_DISPLACED)
    known = _CBIS_PATIENT.search(name) or _CESM_PATIENT.match(name)
    if known and known.re is _CESM_PATIENT and known[2].upper() == "CM":
        kinds.append(ImageKind.CONTRAST)
    public = known[1].upper() if known else None
    return NameFacts(_only(sides), _only(views), public, "_".join(rest), in_order(kinds))


def _sort_words(words: list[str]) -> tuple[set[str], set[str], list[ImageKind], list[str]]:
    sides, views, kinds, rest = set(), set(), [], []
    for word in words:
        parts = _SIDE_AND_VIEW.fullmatch(word.upper())
        # Without a side, MCC or SCC is more likely a hospital or a carcinoma.
        if parts and (parts[1] or not parts[2]):
            views.add(parts[3])
            sides.update([_SIDES[parts[1]]] if parts[1] else [])
            kinds += [_ABBREVIATED[each] for each in (*(parts[2] or ""), parts[4]) if each]
        elif word.upper() in _SIDES:
            sides.add(_SIDES[word.upper()])
        else:
            rest.append(word)
    return sides, views, kinds, rest


def _only(values: set[str]) -> str | None:
    return next(iter(values)) if len(values) == 1 else None
