"""A study whose audit found a cue of format stays shut until that is fixed or accepted.

So does one whose text queue is not clear.
"""

from mammoreader.errors import UserError
from mammoreader.study.acts import AuditAccepted, acts_of
from mammoreader.study.audit_record import CueKey, stored_audit
from mammoreader.study.recording import log
from mammoreader.study.study_file import StudyFile
from mammoreader.study.text_queue import require_cleared

# Format 1 named an accepted cue only by the title that it then had.
_FORMAT_1_KEYS = {
    "Size": "size",
    "Framing": "framing",
    "Orientation": "orientation",
    "Background level": "background",
    "Grey levels in use": "grey_levels",
    "Compression blocks": "compression",
    "Resampling blur": "resampling",
    "Default window": "window",
    "Burned-in text": "text",
    "Borders": "borders",
    "Duplicates": "duplicates",
    "A sample beside its source": "source",
}


def open_cues(study: StudyFile) -> dict[CueKey, str]:
    """The blocking cues that the coordinator has not accepted, each with its title."""
    audit = stored_audit(study)
    if not audit or not audit.blocking:
        return {}
    accepted: set[str | None] = set()
    for act in acts_of(study, AuditAccepted):
        accepted.update(act.keys or map(_FORMAT_1_KEYS.get, act.cues))
    return {cue.key: cue.title for cue in audit.blocking if cue.key not in accepted}


def require_fair(study: StudyFile) -> None:
    require_cleared(study)
    if cues := open_cues(study):
        raise UserError(
            f"{study.path} cannot open: the fairness audit found a cue other than anatomy "
            f"({', '.join(cues.values())}).\n`mammoreader study audit` gives the remedy; "
            "to open it as it is, add --accept REASON."
        )


def accept_cues(study: StudyFile, reason: str) -> None:
    if not (cues := open_cues(study)):
        raise UserError(f"{study.path} has no cue that keeps it from opening.")
    if not reason.strip():
        raise UserError("Give a reason for accepting the cues. It appears in the report.")
    log(study, AuditAccepted(tuple(cues.values()), reason.strip(), tuple(cues)))
