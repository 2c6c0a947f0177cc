"""Which column of a user's table holds what, and a column for each reader made into rows."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from pathlib import Path

from mammoreader.analysis.formats.cells import ALIASES
from mammoreader.errors import UserError
from mammoreader.tables.reading import Columns, InputTable, header_key

_OF_A_READ = ("rating", "answer", "confidence", "seconds", "localised")
# "observer.1", "R2" or "reader 3 (aided)": a reader, then perhaps a modality or what is recorded.
_READER_HEADER = re.compile(
    r"((?:reader|observer|rater|radiologist|rad|rdr|obs|r)[ ._#-]*\d+)(?:[ ._(:-]+(.+?)\)?)?", re.I
)


@dataclass(frozen=True)
class Layout:
    """What the user says of a table. `columns` gives the header for a role, or "" for none.

    `reader_columns` are headers, with * for any text. `modality_columns` each hold the ratings
    of one modality. `model` names the reader, or the column, that is a model.
    """

    positive: Sequence[str] = ()
    negative: Sequence[str] = ()
    by: Sequence[str] = ()
    lesions: Path | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    reader_columns: Sequence[str] = ()
    modality_columns: Sequence[str] = ()
    model: str = ""

    def wanted(self, seen: Collection[str]) -> tuple[Columns, Columns]:
        """The columns that mark the header row, and the others. `seen` are the top cells' keys."""
        if unknown := self.columns.keys() - ALIASES.keys():
            raise UserError(
                f"A column cannot hold “{min(unknown)}”. Choose from {', '.join(ALIASES)}."
            )
        named = [header for header in self.columns.values() if header]
        taken = {header_key(header) for header in (*named, *self.by)}
        optional = {
            role: [other for other in others if header_key(other) not in taken]
            for role, others in ALIASES.items()
            if role not in self.columns and header_key(role) not in map(header_key, named)
        }
        required: dict[str, Sequence[str]] = {
            role: optional.pop(role)
            for role in ("reader", "case", "rating")
            if role in optional
            and any(header_key(each) in seen for each in (role, *optional[role]))
        }
        return {**required, **dict.fromkeys(named, ())}, optional

    def applied(self, table: InputTable) -> InputTable:
        """With each column under its role's name, and a row for each read."""
        named = {role: table.columns[header] for role, header in self.columns.items() if header}
        others = {
            name: cells
            for name, cells in table.columns.items()
            if name not in self.columns and (name not in self.columns.values() or name in self.by)
        }
        table = replace(table, columns={**others, **named})
        headers = self.readers_of(table)
        if "case" not in table:
            raise lacking(table, "case")
        if self.modality_columns:
            return _a_row_a_modality(table, self.modality_columns)
        return _a_row_a_read(table, headers) if headers else table

    def with_model_column(self, table: InputTable) -> "Layout":
        """Beside a column for each reader, the model has a column too."""
        own = [name for name in table.columns if header_key(name) == header_key(self.model)]
        if not (self.model and own) or own[0] in self.readers_of(table):
            return self
        return replace(self, model="", columns={**self.columns, "model_score": own[0]})

    def readers_of(self, table: InputTable) -> list[str]:
        """The headers of the columns that each hold one reader's answers."""
        if not self.reader_columns:
            found = [name for name in table.columns if _READER_HEADER.fullmatch(name)]
            return [] if "reader" in table else found
        found = []
        for pattern in self.reader_columns:
            matches = [
                name
                for name in table.columns
                if name == pattern
                or (name not in ALIASES and fnmatch(name.lower(), pattern.lower()))
            ]
            if not matches:
                raise lacking(table, pattern)
            found += matches
        return [*dict.fromkeys(found)]


def lacking(table: InputTable, name: str) -> UserError:
    way_out = f" Say which holds it with --column {name}=HEADER" if name in ALIASES else ""
    way_out += ", or name a column for each reader with --reader-columns" * (name == "reader")
    if name == "rating":
        way_out += ", or a decision with --column answer=HEADER, or name a column for each "
        way_out += "modality with --modality-columns"
    return UserError(
        f"{table.source} has no column named {name}. Its columns are: "
        f"{', '.join(table.columns)[:300]}.{way_out}{'.' if way_out else ''}"
    )


def _a_row_a_modality(table: InputTable, wanted: Sequence[str]) -> InputTable:
    for role in {"modality", "rating"} & table.columns.keys():
        raise UserError(f"{table.source} has a {role} column, so it cannot have one a modality.")
    spelt = {header_key(name): name for name in table.columns}
    if absent := [name for name in wanted if header_key(name) not in spelt]:
        raise lacking(table, absent[0])
    headers = [spelt[header_key(name)] for name in wanted]
    # What one reader did with one case in all modalities together belongs to none of them.
    for role in table.columns.keys() & _OF_A_READ:
        raise UserError(
            f"{table.source}: its {role} column is not of one modality. To leave it out, give "
            f"--column {role}=."
        )
    columns = {
        name: list(cells) * len(headers)
        for name, cells in table.columns.items()
        if name not in headers
    }
    columns["modality"] = [header for header in headers for _ in range(len(table))]
    columns["rating"] = [cell for header in headers for cell in table.texts(header)]
    return replace(table, columns=columns, row_numbers=list(table.row_numbers) * len(headers))


def _a_row_a_read(table: InputTable, headers: Sequence[str]) -> InputTable:
    roles = {header_key(each): role for role in _OF_A_READ for each in (role, *ALIASES[role])}
    reads: dict[tuple[str, str], dict[str, Sequence[str]]] = defaultdict(dict)
    for header in headers:
        parts = _READER_HEADER.fullmatch(header)
        reader, rest = (parts[1], parts[2] or "") if parts else (header, "")
        role = roles.get(header_key(rest))
        reads[reader, "" if role else rest][role or "rating"] = table.columns[header]
    modalities = {modality for _, modality in reads}
    if any(modalities) and ("" in modalities or "modality" in table):
        odd = next(f"{reader} {modality}" for reader, modality in reads if modality)
        raise UserError(
            f"{table.source}: it is not clear what the column {odd} holds. Name each reader’s "
            "column with --reader-columns."
        )
    own_roles = {role for own in reads.values() for role in own}
    shared = {name: cells for name, cells in table.columns.items() if name not in headers}
    if both := own_roles & shared.keys():
        raise UserError(
            f"{table.source} has a {min(both)} column, and also one for each reader. To leave it "
            f"out, give --column {min(both)}=."
        )
    columns, numbers = defaultdict[str, list[str]](list), []
    for (reader, modality), own in reads.items():
        rows = [row for row, cells in enumerate(zip(*own.values(), strict=True)) if any(cells)]
        keys = {"reader": reader, **({"modality": modality} if modality else {})}
        for name in (*shared, *own_roles):
            cells = own.get(name) or table.texts(name)
            columns[name] += [cells[row] for row in rows] if name not in keys else []
        for name, key in keys.items():
            columns[name] += [key] * len(rows)
        numbers += [table.row_numbers[row] for row in rows]
    return replace(table, columns=dict(columns), row_numbers=numbers)
