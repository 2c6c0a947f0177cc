"""Asking the server what it holds, with C-FIND on the study root (PS3.4 C.4.1)."""

import re
from calendar import monthrange
from collections.abc import Iterator
from dataclasses import dataclass

from pydicom.dataset import Dataset
from pydicom.uid import UID

from mammoreader.collection.pacs.link import PENDING, Link, refusal
from mammoreader.errors import UserError
from mammoreader.imaging import dicom_facts as facts
from mammoreader.tables.dates import whole_date

FIND, MOVE, GET = (UID(f"1.2.840.10008.5.1.4.1.2.2.{number}") for number in (1, 2, 3))
"""The study root's three services (PS3.4 C.6.2.3)."""
MOST_FOUND = 20_000
_EXAM_KEYS = (
    *("StudyInstanceUID", "PatientID", "PatientName", "PatientBirthDate", "StudyDate"),
    *("AccessionNumber", "StudyDescription", "ModalitiesInStudy", "NumberOfStudyRelatedInstances"),
)
_OTHER_RADIOGRAPHS = {"CR", "DX", "OT", "RG"}


@dataclass(frozen=True)
class RemoteExam:
    """It names a patient."""

    study_uid: str
    patient: str
    name: str
    birth_date: str
    date: str
    accession: str
    description: str
    images: int | None


@dataclass(frozen=True)
class RemoteSeries:
    uid: str
    instances: frozenset[str]
    """Empty if the server does not list them."""
    stated_count: int


@dataclass(frozen=True)
class Search:
    """An id or an accession number must match exactly; a name is matched from its start."""

    patient: str = ""
    name: str = ""
    accession: str = ""
    date: str = ""
    """A day, a month or a year, or two of them around `..`."""

    def keys(self) -> dict[str, str]:
        for words, value in (("patient id", self.patient), ("accession number", self.accession)):
            if re.search(r"[*?\\]", value):
                raise UserError(f"The {words} {value!r} holds *, ? or \\, which match others.")
        name = "*^".join(part.strip() for part in re.split(r"[,^]", self.name.strip("* ")))
        keys = {
            "PatientID": self.patient.strip(),
            "PatientName": name and f"{name}*",
            "AccessionNumber": self.accession.strip(),
            "StudyDate": _date_range(self.date) if self.date.strip() else "",
        }
        if not any(keys.values()):
            raise UserError("Give a patient, an accession number or a date to look for.")
        return {keyword: value for keyword, value in keys.items() if value}


def find_exams(link: Link, search: Search) -> list[RemoteExam]:
    """Mammograms, the latest first. An accession number finds its exam whatever the modality."""
    keys, found = search.keys(), {}
    if "AccessionNumber" not in keys:
        keys["ModalitiesInStudy"] = "MG"
    for answer in _answers(link, "STUDY", dict.fromkeys(_EXAM_KEYS, "") | keys):
        if _matches(answer, keys):
            found[facts.text(answer, "StudyInstanceUID")] = _exam(answer)
    found.pop("", None)
    return sorted(found.values(), key=lambda exam: (exam.date, exam.study_uid), reverse=True)


def priors_of(link: Link, exam: RemoteExam, most: int | None) -> list[RemoteExam]:
    """Her exams on the latest `most` earlier days. Two hospitals may give two women one id."""
    if most == 0 or not (exam.patient and exam.date):
        return []
    earlier = [
        other
        for other in find_exams(link, Search(patient=exam.patient))
        if "" < other.date < exam.date and len({exam.birth_date, other.birth_date} - {""}) < 2
    ]
    days = sorted({other.date for other in earlier}, reverse=True)[:most]
    return [other for other in earlier if other.date in days]


def series_of(link: Link, exam: RemoteExam) -> list[RemoteSeries]:
    """Its mammograms and their segmentations, without the reports and forms filed with them."""
    study = {"StudyInstanceUID": exam.study_uid}
    asked = dict.fromkeys(("SeriesInstanceUID", "Modality", "NumberOfSeriesRelatedInstances"), "")
    answers = list(_answers(link, "SERIES", study | asked))
    modalities = {facts.text(answer, "Modality") for answer in answers}
    wanted = {"MG", "SEG"} if "MG" in modalities else {"", *_OTHER_RADIOGRAPHS}
    found = []
    for answer in answers:
        if facts.text(answer, "Modality") in wanted:
            uid = facts.text(answer, "SeriesInstanceUID")
            listed = _answers(
                link, "IMAGE", {**study, "SeriesInstanceUID": uid, "SOPInstanceUID": ""}
            )
            instances = frozenset(facts.text(each, "SOPInstanceUID") for each in listed) - {""}
            count = _count(answer, "NumberOfSeriesRelatedInstances")
            found.append(RemoteSeries(uid, instances, count or 0))
    return found


def identifier(level: str, keys: dict[str, str]) -> Dataset:
    dataset = Dataset()
    dataset.QueryRetrieveLevel = level
    if not all(value.isascii() for value in keys.values()):
        dataset.SpecificCharacterSet = "ISO_IR 192"
    for keyword, value in keys.items():
        setattr(dataset, keyword, value)
    return dataset


def _answers(link: Link, level: str, keys: dict[str, str]) -> Iterator[Dataset]:
    """All or none: a list that was cut short would look whole."""
    answers = []
    with link.request("queries") as association:
        responses = association.send_c_find(identifier(level, keys), FIND)
    for status, answer in responses:
        code = link.code_of(status)
        if code in PENDING and answer is not None:
            answers.append(answer)
        elif code and (level != "IMAGE" or answers):  # Some servers list nothing below a series.
            raise UserError(f"{link.server} did not finish the search ({refusal(status)}).")
        if len(answers) > MOST_FOUND:
            raise UserError(f"More than {MOST_FOUND:,} exams match. Search for fewer days.")
    return iter(answers)


def _matches(answer: Dataset, keys: dict[str, str]) -> bool:
    """A server may pass over a key, and answer with everything."""
    first, _, last = keys.get("StudyDate", "-").partition("-")
    modalities = facts.several(answer, "ModalitiesInStudy") if "ModalitiesInStudy" in keys else []
    return (
        all(
            facts.text(answer, keyword).casefold() == keys[keyword].casefold()
            for keyword in keys.keys() & {"PatientID", "AccessionNumber"}
        )
        and first <= facts.text(answer, "StudyDate") <= (last or "9")
        and "MG" in (modalities or ["MG"])
    )


def _exam(answer: Dataset) -> RemoteExam:
    return RemoteExam(
        study_uid=facts.text(answer, "StudyInstanceUID"),
        patient=facts.text(answer, "PatientID"),
        name=" ".join(facts.text(answer, "PatientName").replace("^", " ").split()),
        birth_date=facts.day(answer, "PatientBirthDate") or "",
        date=facts.day(answer, "StudyDate") or "",
        accession=facts.text(answer, "AccessionNumber"),
        description=facts.text(answer, "StudyDescription"),
        images=_count(answer, "NumberOfStudyRelatedInstances"),
    )


def _count(answer: Dataset, keyword: str) -> int | None:
    return next(map(int, facts.numbers(answer, keyword)), None)


def _date_range(text: str) -> str:
    start, dots, end = (part.strip() for part in text.partition(".."))
    first, last = whole_date(start), whole_date(end if dots else start)
    if (start and not first) or (end and not last) or not (first or last):
        raise UserError(
            f"{text!r} is no date. Write 2024-01-31, 2024-01 or 2024-01-01..2024-03-31."
        )
    if last and len(last) < len("2024-01-31"):
        year, month = map(int, f"{last}-12".split("-")[:2])
        last = f"{year}-{month:02}-{monthrange(year, month)[1]}"
    first = first and f"{first}-01-01"[:10]
    return "-".join((day or "").replace("-", "") for day in (first, last))
