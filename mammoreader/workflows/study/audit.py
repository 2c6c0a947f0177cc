"""A built study's fairness audit: reading it and accepting it."""

from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from mammoreader.study.audit_gate import accept_cues, open_cues
from mammoreader.study.audit_record import Audit, CueKey, noted_images, stored_audit
from mammoreader.study.linkage import source_files
from mammoreader.study.recording import open_restored


class AuditState(NamedTuple):
    audit: Audit
    unaccepted: frozenset[CueKey]
    """The cues that still keep the study shut."""

    def as_json(self) -> dict[str, Any]:
        return {
            "blocked": bool(self.unaccepted),
            **msgspec.json.decode(msgspec.json.encode(self.audit)),
        }


def audit_state(path: str | Path, name_files: bool = False) -> AuditState | None:
    """None for a study with no arms to tell apart."""
    study = open_restored(path, "study")
    if not (audit := stored_audit(study)):
        return None
    files = source_files(study.path) if name_files else {}
    cues = tuple(
        replace(cue, flagged=tuple(files.get(name, name) for name in cue.flagged))
        for cue in audit.cues
    )
    return AuditState(replace(audit, cues=cues), frozenset(open_cues(study)))


def study_audit(path: str | Path, name_files: bool = False) -> dict[str, Any] | None:
    """The stored audit, as JSON would hold it, or None for a study with no arms to tell apart.

    `blocked` says whether a cue still keeps the study shut. `pictures` shows images of each arm,
    so pass the unblinding step before showing those. `name_files` lists flagged images by their
    source files, if the linkage file is there.
    """
    state = audit_state(path, name_files)
    return state.as_json() if state else None


def accept_audit(path: str | Path, reason: str) -> None:
    """Let the study open in spite of the audit's cues, on the record."""
    accept_cues(open_restored(path, "study"), reason)


def cases_of_images(path: str | Path) -> dict[str, int]:
    """Case numbers by the audit's image names. Beside a cue's flags, they tell of the truth."""
    return {each.facts.name: each.case for each in noted_images(open_restored(path, "study"))}
