"""What is known of a case, by name: its table's columns, or else what its headers say."""

from collections.abc import Callable, Iterable, Sequence

from mammoreader.cases.exam_cases import ExamCase
from mammoreader.collection.patients import CollectedImage
from mammoreader.collection.rows import severity
from mammoreader.errors import UserError
from mammoreader.imaging.image_kinds import ImageKind
from mammoreader.phrases import listed
from mammoreader.study.inclusion import Rule
from mammoreader.tables.reading import header_key

_SCREENING_VIEWS = {(side, view) for side in "LR" for view in ("CC", "MLO")}


def _first(values: Iterable[object]) -> str:
    return next((str(value) for value in values if value not in (None, "")), "")


def _yes_or_no(holds: bool) -> str:
    return "yes" if holds else "no"


def _views(case: ExamCase) -> str:
    sources = (image.source for image in case.current)
    routine = {(each.laterality, each.view) for each in sources if not each.kinds}
    return str(len(routine & _SCREENING_VIEWS))


def _has(kind: ImageKind, case: ExamCase) -> bool:
    return any(kind in image.source.kinds for image in case.current)


def _implants(case: ExamCase) -> str:
    declared = any(image.source.has_implant for image in case.current)
    return _yes_or_no(declared or _has(ImageKind.IMPLANT_DISPLACED, case))


FROM_THE_IMAGES: dict[str, Callable[[ExamCase], str]] = {
    "age": lambda case: _first(image.source.age for image in case.current),
    "vendor": lambda case: _first(image.source.vendor for image in case.current),
    "date": lambda case: _first(image.source.date for image in case.current),
    "views": _views,
    "priors": lambda case: str(len({each.source.exam_key for each in case.images if each.prior})),
    "implants": _implants,
    "tomosynthesis": lambda case: _yes_or_no(_has(ImageKind.TOMOSYNTHESIS, case)),
    "truth": lambda case: case.word,
}


def table_cell(case: ExamCase, name: str) -> str:
    """Where its images differ, a current one outranks a prior, and the gravest the others."""
    key = header_key(name)
    return _first(
        cell
        for image in sorted(case.images, key=_rank)
        for column, cell in image.covariates.items()
        if column == name or header_key(column) == key
    )


def fact_of(case: ExamCase, name: str) -> str:
    """Empty if it is not known."""
    key = header_key(name)
    told = "" if key in ("date", "truth") else table_cell(case, name)
    return told or (FROM_THE_IMAGES[key](case) if key in FROM_THE_IMAGES else "")


def meets(rule: Rule, case: ExamCase) -> bool:
    try:
        return rule.admits(fact_of(case, rule.fact))
    except UserError as error:
        raise UserError(f"{case.images[0].where}: {error}.") from None


def require_fact(cases: Sequence[ExamCase], name: str, setting: str) -> None:
    if not any(fact_of(case, name) for case in cases):
        raise UserError(
            f"{setting}: no case has a value for {name!r}. Name a column of the table, or one of "
            f"{listed([*FROM_THE_IMAGES])}, which DICOM headers give."
        )


def _rank(image: CollectedImage) -> tuple[bool, int]:
    return image.prior, -severity(image.truth)
