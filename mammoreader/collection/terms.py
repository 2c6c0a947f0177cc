"""The terms and credit of the public image sets, for model cards."""

_TERMS = {
    "mias": "Research only, under the MIAS licence. Suckling et al., 1994.",
    "cbis": "CC BY 3.0. Lee et al., Scientific Data 4:170177, 2017.",
    "cesm": "CC BY 4.0. Khaled et al., Scientific Data 9:122, 2022.",
}


def terms_of(source: str) -> str:
    """By the name of the set's folder."""
    words = source.casefold().replace("_", "-").replace(" ", "-").split("-")
    known = (terms for name, terms in _TERMS.items() if name in words)
    return next(known, "Not stated. The terms of these images also cover this model.")
