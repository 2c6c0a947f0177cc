"""Finding exams on a PACS, retrieving them, and sending results to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pynetdicom import build_context

from mammoreader.collection.files import Paths, as_paths
from mammoreader.collection.pacs.accessions import read_accessions
from mammoreader.collection.pacs.link import Link, connect
from mammoreader.collection.pacs.queries import FIND, RemoteExam, Search, find_exams
from mammoreader.collection.pacs.retrieval import (
    RetrievedExam,
    Wanted,
    retrieve_all,
)
from mammoreader.collection.pacs.sending import Sent, dicom_files, send_files
from mammoreader.collection.pacs.server import Server
from mammoreader.errors import UserError
from mammoreader.phrases import counted, first_few
from mammoreader.progress import Progress, silent

_MOST_NAMED = 20


@dataclass(frozen=True)
class Retrieval:
    folder: Path
    exams: tuple[RetrievedExam, ...]
    failed: tuple[tuple[str, str], ...] = ()
    """What did not arrive whole, and why. None of it shows in the folder."""
    labels: Path | None = None

    @property
    def exam_folders(self) -> list[Path]:
        return list(dict.fromkeys(folder for each in self.exams for folder in each.folders))

    def __str__(self) -> str:
        priors = sum(len(each.priors) for each in self.exams)
        exams = counted(len(self.exams), "whole exam")
        exams += f" and {counted(priors, 'prior')}" if priors else ""
        fetched = counted(sum(each.fetched for each in self.exams), "image")
        return f"{self.folder} has {exams}; {fetched} arrived now."


class IncompleteRetrieval(UserError):
    """`retrieval` has what did arrive."""

    def __init__(self, retrieval: Retrieval, stopped_by: str = "") -> None:
        failed = [f"  {name}: {cause}" for name, cause in retrieval.failed]
        lines = [
            stopped_by,
            f"{counted(len(failed), 'exam')} did not arrive whole. {retrieval}",
            *first_few(failed, _MOST_NAMED, "  and {} more"),
            "Retrieve into the same folder again to fetch only what is missing.",
        ]
        super().__init__("\n".join(filter(None, lines)))
        self.retrieval = retrieval


def pacs_find(
    server: Server | str, *, patient: str = "", name: str = "", accession: str = "", date: str = ""
) -> list[RemoteExam]:
    """The mammograms that match all that is given, the latest first."""
    search = Search(patient, name, accession, date)
    search.keys()
    with connect(_server(server), [build_context(FIND)]) as link:
        return find_exams(link, search)


def pacs_get(
    server: Server | str,
    out: str | Path,
    wanted: Sequence[RemoteExam] | str | Path,
    *,
    priors: int | None = 0,
    progress: Progress = silent,
) -> Retrieval:
    """Retrieve exams that `pacs_find` gave, or those of a table of accession numbers.

    `priors` is how many earlier exams to fetch with each, or None for all. It raises
    `IncompleteRetrieval` unless all arrived whole, and goes on from there when called again.
    """
    out, table = Path(out), None
    if priors is not None and priors < 0:
        raise UserError("The number of priors cannot be negative.")
    if isinstance(wanted, str | Path):
        table = read_accessions(Path(wanted), out)
        asked: Wanted = [(each, partial(table.exams_of, accession=each)) for each in table.patients]
    else:
        asked = [(_name_of(exam), partial(_only, exam)) for exam in wanted]
    if not asked:
        raise UserError("No exam matches, so there is nothing to retrieve.")
    arrived: dict[str, list[RetrievedExam]] = {}
    try:
        failed, stopped_by = retrieve_all(_server(server), out, asked, priors, arrived, progress)
    finally:
        exams = {name: own[0].exam for name, own in arrived.items()}
        labels = table.write_labels(out, exams) if table and arrived else None
    whole = tuple(each for own in arrived.values() for each in own)
    retrieval = Retrieval(out, whole, tuple(failed), labels)
    if failed:
        raise IncompleteRetrieval(retrieval, stopped_by)
    return retrieval


def pacs_send(paths: Paths, server: Server | str, *, progress: Progress = silent) -> Sent:
    """Store these DICOM files, and those in these folders. Look at what `failed`."""
    return send_files(_server(server), dicom_files(as_paths(paths)), progress)


def _only(exam: RemoteExam, link: Link) -> list[RemoteExam]:
    return [exam]


def _name_of(exam: RemoteExam) -> str:
    return exam.accession or f"{exam.patient} on {exam.date}"


def _server(server: Server | str) -> Server:
    return Server(server) if isinstance(server, str) else server
