"""Writing reads for spreadsheets, R, iMRMC and RJafroc."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.formats.cells import Identifiers
from mammoreader.analysis.formats.imrmc import write_imrmc
from mammoreader.analysis.formats.read_rows import ReadRows, read_rows
from mammoreader.analysis.formats.rjafroc import write_rjafroc
from mammoreader.analysis.pseudonyms import pseudonyms, under_pseudonyms
from mammoreader.errors import UserError
from mammoreader.outputs import new_file
from mammoreader.phrases import counted, listed
from mammoreader.tables.writing import write_csv, write_workbook

SUFFIXES = {
    "csv": ".csv",
    "xlsx": ".xlsx",
    "json": ".json",
    "marks": ".csv",
    "breasts": ".csv",
    "imrmc": ".imrmc",
    "imrmc-rjafroc": ".imrmc",
    "rjafroc": ".xlsx",
    "rjafroc-froc": ".xlsx",
}


@dataclass(frozen=True)
class Exported:
    """`key` gives what the file calls each renamed reader and modality. It is not in the file."""

    path: Path
    reads: int
    key: Mapping[str, str]
    notes: Sequence[str]
    noun: str = "read"
    """What `reads` counts."""


def write_reads(data: ReaderData, out: Path, kind: str, names: bool, force: bool) -> Exported:
    known_as = {reader: reader for reader in data.ratings.readers} if names else pseudonyms(data)
    data = data if names else under_pseudonyms(data)
    marks, identifiers = _mark_rows(data), Identifiers({}, {})
    with new_file(out, force) as scratch:
        if kind == "marks":
            if marks is None:
                raise UserError("Only a study that takes marks has their places to export.")
            write_csv(scratch, list(marks.columns), marks.scored)
            reads, notes = len(marks.scored), list[str]()
        elif kind == "breasts":
            if data.breasts is None:
                raise UserError("Only a study whose readers rate each breast has a row for each.")
            reads, notes = _write_rows(
                replace(data.breasts.with_truth(), study=None), scratch, "csv"
            )
        elif kind in ("csv", "xlsx", "json"):
            reads, notes = _write_rows(data, scratch, kind, marks)
        else:
            reads, identifiers, notes = _write_for_r(data, scratch, kind)
            if marks and marks.scored:
                notes.append(_write_marks_beside(out, marks, identifiers, force))
    readers = {reader: identifiers.readers.get(name, name) for reader, name in known_as.items()}
    key = {
        f"{what} {old}": new
        for what, renamed in (("reader", readers), ("modality", identifiers.modalities))
        for old, new in renamed.items()
        if old != new
    }
    return Exported(out, reads, key, notes, "mark" if kind == "marks" else "read")


def _mark_rows(data: ReaderData) -> ReadRows | None:
    if not (data.study and data.study.protocol.takes_marks):
        return None

    from mammoreader.analysis.formats.mark_rows import mark_rows

    return mark_rows(data.study)


def _write_marks_beside(out: Path, marks: ReadRows, known_as: Identifiers, force: bool) -> str:
    path = out.with_name(f"{out.name}.marks.csv")
    rows = [
        [known_as.readers.get(str(reader), reader), known_as.modalities[str(modality)], *rest]
        for reader, modality, *rest in marks.scored
    ]
    with new_file(path, force) as scratch:
        write_csv(scratch, list(marks.columns), rows)
    return f"This format has no place for where the marks lie. That is in {path.name}."


def export_format(out: Path, named: str | None) -> str:
    suffix = out.suffix.lower()
    if named is None and suffix not in SUFFIXES.values():
        raise UserError(f"{out}: end the name with .csv, .xlsx, .json or .imrmc.")
    if named is not None and named not in SUFFIXES:
        raise UserError(f"The format {named!r} is not one of {', '.join(SUFFIXES)}.")
    if named is not None and SUFFIXES[named] != suffix:
        raise UserError(
            f"{out}: the name of a file in the {named} format ends with {SUFFIXES[named]}."
        )
    return named or suffix[1:]


def _write_rows(
    data: ReaderData, path: Path, kind: str, marks: ReadRows | None = None
) -> tuple[int, list[str]]:
    rows = read_rows(data)
    header, notes = list(rows.columns), []
    if kind == "csv":
        write_csv(path, header, rows.scored)
        if rows.unscored:
            notes.append(
                f"Left out: {counted(len(rows.unscored), 'read')} that were hidden repeats or had "
                "no rating. The xlsx and JSON exports hold them."
            )
    elif kind == "xlsx":
        sheets = {"reads": (header, rows.scored)}
        if rows.unscored:
            # Another name for the rating keeps this sheet from being taken for reads to analyse.
            other_header = ["unscored_rating" if name == "rating" else name for name in header]
            sheets["other reads"] = (other_header, rows.unscored)
        meanings = dict(rows.columns)
        if marks and marks.scored:
            own = ["mark_rating" if name == "rating" else name for name in marks.columns]
            sheets["marks"] = (own, marks.scored)
            named = zip(own, marks.columns.values(), strict=True)
            meanings |= {name: text for name, text in named if name not in meanings}
        write_workbook(path, {**sheets, "dictionary": (["column", "meaning"], meanings.items())})
    else:
        content = {
            "title": data.title,
            "design": data.design.name,
            "practice": bool(data.study and data.study.protocol.practice),
            "columns": rows.columns,
            "reads": [dict(zip(header, row, strict=True)) for row in rows.scored],
            "other_reads": [dict(zip(header, row, strict=True)) for row in rows.unscored],
        }
        if marks:
            content["mark_columns"] = marks.columns
            content["marks"] = [dict(zip(marks.columns, row, strict=True)) for row in marks.scored]
        path.write_text(json.dumps(content, allow_nan=False), encoding="utf-8")
    if data.ratings.clustered:
        notes.append(
            "Some cases share a patient, as the patient column shows. MRMCaov and most other "
            "programs ignore that, and their intervals will treat the cases as independent."
        )
    if data.marks and not data.study:
        notes.append("Each rating is a case's highest mark. --format rjafroc keeps every mark.")
    if data.left_out:
        notes.append("Reads by unfinished readers are included, with reader_finished 0.")
    return len(rows.scored), notes


def _write_for_r(data: ReaderData, path: Path, kind: str) -> tuple[int, Identifiers, list[str]]:
    pooled = data.analysed().with_truth()
    ratings = pooled.ratings.finite()
    if not ratings.read.any():
        raise UserError("There are no finished reads with a truth to export in this format.")
    if ratings.truth.all() or not ratings.truth.any():
        raise UserError("iMRMC and RJafroc need positive and negative cases. Export .csv instead.")
    if kind.startswith("imrmc"):
        identifiers = write_imrmc(path, ratings, for_rjafroc=kind == "imrmc-rjafroc")
    elif kind == "rjafroc" and (data.study or pooled.marks is None):
        identifiers = write_rjafroc(path, ratings)
    elif pooled.marks is None:
        raise UserError("An FROC workbook needs rated marks and the lesions’ places.")
    else:
        identifiers = write_rjafroc(path, pooled.marks)
    notes = []
    if data.left_out:
        notes.append(f"Left out as unfinished, by the protocol: {listed(data.left_out)}.")
    if ratings.clustered:
        notes.append(
            "Some cases share a patient. This format cannot say so, and the other program's "
            "intervals will treat them as independent."
        )
    return int(ratings.read.sum()), identifiers, notes
