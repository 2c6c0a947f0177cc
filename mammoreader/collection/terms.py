"""What the public image sets hold, and their terms and credit, for model cards."""

from typing import NamedTuple


class _PublicSet(NamedTuple):
    description: str
    terms: str
    field_mm: float | None = None
    """The height of a whole picture, where that is the same for all."""


_LARGEST_REDUCED_COPY = 1024
_SETS = {
    "mias": _PublicSet(
        "mini-MIAS (scanned British screening films)",
        "Research only, under the MIAS licence. Suckling et al., 1994.",
        204.8,
    ),
    "cbis": _PublicSet(
        "CBIS-DDSM (scanned American films, each with a lesion)",
        "CC BY 3.0. Lee et al., Scientific Data 4:170177, 2017.",
        240.0,
    ),
    "cesm": _PublicSet(
        "CDD-CESM (digital low-energy views of Egyptian contrast exams)",
        "CC BY 4.0. Khaled et al., Scientific Data 9:122, 2022.",
    ),
}


def terms_of(source: str) -> str:
    known = _set_named(source)
    return known.terms if known else "Not stated. The terms of these images also cover this model."


def description_of(source: str) -> str:
    known = _set_named(source)
    return known.description if known else source


def spacing_of(source: str, rows: int) -> float | None:
    """Millimetres a pixel, for a public set whose files do not say."""
    known = _set_named(source)
    if known is _SETS["cesm"] and rows > _LARGEST_REDUCED_COPY:
        return 0.1
    return known.field_mm / rows if known and known.field_mm else None


def _set_named(source: str) -> _PublicSet | None:
    """By the name of the set's folder."""
    words = source.casefold().replace("_", "-").replace(" ", "-").split("-")
    return next((known for name, known in _SETS.items() if name in words), None)
