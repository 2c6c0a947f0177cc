"""An inclusion rule, such as `age >= 40` or `density = C, D`."""

import operator
import re
from dataclasses import dataclass

from mammoreader.errors import UserError
from mammoreader.tables.dates import whole_date
from mammoreader.tables.words import word_key

_RULE = re.compile(r"([^<>=!≠≤≥]*\w[^<>=!≠≤≥]*)(<=|>=|!=|==?|[<>≠≤≥])([^<>=≤≥]+)")
_SPELLINGS = {"==": "=", "≠": "!=", "≤": "<=", "≥": ">="}
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_NUMBER = re.compile(r"([+-]?\d+(?:[.,]\d+)?) ?(?:y|yrs?|years?|mm|%)?", re.IGNORECASE)


def number_in(cell: str) -> float | None:
    """Of 54, 54,5 and DICOM's 054Y."""
    found = _NUMBER.fullmatch(cell)
    return float(found[1].replace(",", ".")) if found else None


def comparable(cell: str) -> float | str:
    number = number_in(cell)
    return word_key(cell) if number is None else number


@dataclass(frozen=True)
class Rule:
    fact: str
    sign: str
    values: tuple[str, ...]

    @classmethod
    def parse(cls, text: str) -> "Rule":
        if found := _RULE.fullmatch(text.strip()):
            sign = _SPELLINGS.get(found[2], found[2])
            values = [found[3]] if sign in _ORDERS else found[3].split(",")
            if all(map(str.strip, values)):
                return cls(found[1].strip(), sign, tuple(map(str.strip, values)))
        raise UserError(f"{text!r} is no rule. Write one as 'age >= 40' or 'density = C, D'")

    def __str__(self) -> str:
        return f"{self.fact} {self.sign} {', '.join(self.values)}"

    def admits(self, cell: str) -> bool:
        """What is not known meets only `!=`."""
        if not cell:
            return self.sign == "!="
        if self.sign not in _ORDERS:
            return any(_same(cell, value) for value in self.values) == (self.sign == "=")
        (limit,), holds = self.values, _ORDERS[self.sign]
        if _is_date(cell) and (period := whole_date(limit)):
            return bool(holds(cell[: len(period)], period))
        ours, theirs = comparable(cell), comparable(limit)
        letters = all(isinstance(each, str) and len(each) == 1 for each in (ours, theirs))
        if not (letters or (isinstance(ours, float) and isinstance(theirs, float))):
            raise UserError(f"{self.fact} is {cell!r}, which the rule {self} cannot compare")
        return bool(holds(ours, theirs))


def _is_date(cell: str) -> bool:
    return "-" in cell and whole_date(cell) == cell


def _same(cell: str, value: str) -> bool:
    """A year or a month holds all its days."""
    if _is_date(cell) and (period := whole_date(value)):
        return cell.startswith(period)
    return comparable(cell) == comparable(value)
