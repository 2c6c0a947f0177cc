"""From a cell in a table of results to the cases behind it."""

from mammoreader.gui.coordinator.review_list import Selection
from mammoreader.report.document import About, TableBlock

_BY_TABLE = {
    "changes": "changed",
    "agreement": "disputed",
    "rounds": "disputed",
    "double-reading": "disputed",
    "both-ways": "corrected",
}
_BY_MEASURE = {
    "sensitivity": "missed",
    "lesion_sensitivity": "missed",
    "specificity": "false-alarm",
    "false_marks": "false-alarm",
    "agreement": "disputed",
}


def selection_for(table: TableBlock, row: int, column: int) -> Selection:
    """A row of -1 stands for the whole table."""
    about = table.about(row, column) if row >= 0 else About()
    if about.case:
        return Selection(number=_number(about.case))
    subgroup = (about.subgroup, frozenset(map(_number, about.members))) if about.subgroup else None
    only = _BY_TABLE.get(table.name) or _BY_MEASURE.get(about.measure, "")
    return Selection(only, about.reader, about.modality, subgroup)


def _number(case: str) -> int:
    return int(case.partition(" ")[0])  # A breast is called "12 R".
