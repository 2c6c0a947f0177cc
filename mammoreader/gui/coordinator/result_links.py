"""From a cell in a table of results to the cases behind it."""

from mammoreader.analysis.subgroups import levels_of
from mammoreader.gui.coordinator.review_list import Selection
from mammoreader.phrases import capital
from mammoreader.report.document import TableBlock
from mammoreader.study.review import StudyReview

_BY_TABLE = {
    "changes": "changed",
    "agreement": "disputed",
    "rounds": "disputed",
    "double-reading": "disputed",
    "both-ways": "corrected",
}
_BY_WORD = {
    "FN": "missed",
    "FP": "false-alarm",
    "Sensitivity": "missed",
    "Specificity": "false-alarm",
    "Lesion": "missed",
    "False": "false-alarm",
    "Same": "disputed",
}


def selection_for(review: StudyReview, table: TableBlock, row: int, column: int) -> Selection:
    """A row of -1 stands for the whole table."""
    cells: dict[str, str] = {}
    for earlier in table.rows[: row + 1]:  # A name stands only on the first of its rows.
        cells |= {name: cell for name, cell in zip(table.header, earlier, strict=True) if cell}
    if cells.get("Case", "").partition(" ")[0].isdigit():  # A breast is called "12 R".
        return Selection(number=int(cells["Case"].partition(" ")[0]))
    heading = table.header[column] if row >= 0 else ""
    words = (each.partition(" ")[0] for each in (heading, cells.get("Measure", "")))
    only = next((_BY_WORD[word] for word in words if word in _BY_WORD), "")
    modalities = [each.name for each in review.protocol.modalities]
    named = (name for name in modalities if name in (cells.get("Modality"), heading))
    return Selection(
        only=_BY_TABLE.get(table.name, only),
        reader=cells["Reader"] if cells.get("Reader") in review.readers else "",
        modality=next(named, ""),
        subgroup=_subgroup(cells.get("Subgroup", ""), review),
    )


def _subgroup(name: str, review: StudyReview) -> tuple[str, frozenset[int]] | None:
    cases = [case.facts for case in review.cases.values() if case.facts.truth is not None]
    for covariate in {key for case in cases for key in case.covariates} if name else ():
        texts = [case.covariates.get(covariate, "") for case in cases]
        for level, members in levels_of(texts).items():
            if name == f"{capital(covariate)}: {level}":
                return name, frozenset(cases[place].number for place in members.nonzero()[0])
    return None
