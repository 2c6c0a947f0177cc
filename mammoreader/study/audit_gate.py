"""A study whose audit found a cue of format stays shut until that is fixed or accepted."""

from mammoreader.cases.audit.summary import blocking_cues
from mammoreader.errors import UserError
from mammoreader.study.events import log
from mammoreader.study.status import coordinator_log
from mammoreader.study.study_file import StudyFile


def open_cues(study: StudyFile) -> tuple[str, ...]:
    """The titles of the blocking cues that the coordinator has not accepted."""
    audit = study.secret("audit") if study.kind == "study" else None
    blocking = [cue["title"] for cue in blocking_cues(audit)] if audit else []
    if not blocking:
        return ()
    acceptances = [entry for entry in coordinator_log(study) if entry.kind == "audit accepted"]
    accepted = {title for entry in acceptances for title in entry.detail["cues"]}
    return tuple(title for title in dict.fromkeys(blocking) if title not in accepted)


def require_fair(study: StudyFile) -> None:
    if cues := open_cues(study):
        raise UserError(
            f"{study.path} cannot open: the fairness audit found a cue other than anatomy "
            f"({', '.join(cues)}).\n`mammoreader study audit` gives the remedy; "
            "to open it as it is, add --accept REASON."
        )


def accept_cues(study: StudyFile, reason: str) -> None:
    if not reason.strip():
        raise UserError("Give a reason for accepting the cues. It appears in the report.")
    if cues := open_cues(study):
        with study.writing() as connection:
            log(connection, study, "audit accepted", cues=cues, reason=reason.strip())
