"""Which of a folder's exams a command means."""

from mammoreader.collection.patients import Exam, Role
from mammoreader.errors import UserError
from mammoreader.phrases import counted
from mammoreader.worklist.views import routine_views
from mammoreader.worklist.worklist import Worklist


def one_exam(worklist: Worklist, patient: str | None, date: str | None) -> Exam:
    """Never a guess between two patients, or between two exams of one day."""
    exams = [exam for exam in worklist.exams if routine_views(exam)] or list(worklist.exams)
    subjects = {exam.key: worklist.result(exam).subject for exam in exams}
    if patient:
        exams = [
            e for e in exams if patient in (subjects[e.key].patient, subjects[e.key].accession)
        ]
    if date:
        exams = [exam for exam in exams if subjects[exam.key].date == date]
    if not exams:
        raise UserError("No exam there has that patient and date. `bac list` shows them all.")
    if len(women := {exam.patient_key or exam.key for exam in exams}) > 1:
        raise UserError(
            f"These are the exams of {counted(len(women), 'patient')}. Give one exam's folder, or "
            "choose with --patient."
        )
    if len(exams) > 1:
        exams = [exam for exam in exams if exam.role is Role.CURRENT]
    if len(exams) != 1:
        raise UserError(
            "This patient has several exams. Give one exam's folder, or choose with --date "
            "YYYY-MM-DD, or with its accession number as --patient."
        )
    return exams[0]
