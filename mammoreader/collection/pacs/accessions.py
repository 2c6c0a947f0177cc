"""A table of accession numbers, and the labels that it gives to the exams retrieved."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from mammoreader.collection.identity import grouped, joining_key
from mammoreader.collection.label_tables import COLUMNS
from mammoreader.collection.pacs.link import Link
from mammoreader.collection.pacs.queries import RemoteExam, Search, find_exams
from mammoreader.collection.pacs.retrieval import PartialExam
from mammoreader.errors import UserError
from mammoreader.outputs import new_file
from mammoreader.tables.reading import InputTable, read_table
from mammoreader.tables.writing import write_csv

LABELS = "labels.csv"
_ACCESSION = {"accession": ["accession number", "accession no", "accession nr", "acc no", "acc"]}
_OTHERS = {name: COLUMNS[name] for name in ("patient", "date", "truth", "file")}
_OURS = ("patient", "accession", "date")


@dataclass(frozen=True)
class AccessionTable:
    table: InputTable
    patients: Mapping[str, str]
    """By accession number, the patient's id if the table gives one."""

    def exams_of(self, link: Link, accession: str) -> list[RemoteExam]:
        """Never a guess between two women, since an accession number is not always unique."""
        found, told = find_exams(link, Search(accession=accession)), self.patients[accession]
        if not found:
            raise PartialExam("the server has no such exam")
        hers = [exam for exam in found if joining_key(exam.patient) == joining_key(told)]
        if told and not hers:
            raise PartialExam(
                f"the table gives the patient {told}, but the server {found[0].patient}; if yours "
                "are pseudonyms, name that column case"
            )
        if not told and len({exam.patient for exam in found}) > 1:
            raise PartialExam("several patients have this number; add a patient column")
        return hers if told else found

    def write_labels(self, out: Path, retrieved: Mapping[str, RemoteExam]) -> Path | None:
        """A row whose exam did not arrive stays, so that a study counts it among the missing."""
        if "truth" not in self.table:
            return None
        rows = [row for row in _earlier_labels(out) if row["accession"] not in self.patients]
        for row in self.table.records():
            row = {name: cell for name, cell in row.items() if name != "file"}
            if exam := retrieved.get(row["accession"]):
                rows.append(row | {"patient": exam.patient, "date": exam.date})
            else:
                rows.append(row | {"patient": f"not retrieved: {row['accession']}", "date": ""})
        header = list(dict.fromkeys([*_OURS, *(name for row in rows for name in row)]))
        with new_file(out / LABELS, force=True) as scratch:
            write_csv(scratch, header, ([row.get(name) for name in header] for row in rows))
        return out / LABELS


def read_accessions(path: Path, out: Path) -> AccessionTable:
    table = read_table(path, _ACCESSION, _OTHERS)
    patients = {}
    cells = list(zip(table.filled("accession"), table.texts("patient"), strict=True))
    for accession, rows in grouped(enumerate(cells), lambda row: row[1][0]).items():
        named = {joining_key(patient): patient for _, (_, patient) in rows if patient}
        if len(named) > 1:
            raise table.error(rows[-1][0], f"{accession} is given to two patients")
        if set(accession) & set("*?\\"):
            raise table.error(rows[0][0], f"{accession!r} holds *, ? or \\, which match others")
        patients[accession] = next(iter(named.values()), "")
    if not patients:
        raise UserError(f"{path} lists no accession number.")
    if "truth" in table:
        if path.resolve() == (out / LABELS).resolve():
            raise UserError(f"{path} would be replaced. Keep your table outside {out}.")
        _earlier_labels(out)
    return AccessionTable(table, patients)


def _earlier_labels(out: Path) -> list[dict[str, str]]:
    if not (out / LABELS).exists():
        return []
    table = read_table(out / LABELS)
    if tuple(table.columns)[: len(_OURS)] != _OURS:
        raise UserError(f"{out / LABELS} is not of an earlier retrieval. Choose another folder.")
    return list(table.records())
