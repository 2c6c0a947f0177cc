"""A built study's fairness audit: reading it, accepting it and running it again."""

import json
from pathlib import Path
from typing import Any

from mammoreader.cases.audit.inputs import AuditImage
from mammoreader.cases.audit.run import run_audit
from mammoreader.errors import UserError
from mammoreader.imaging.harmonise import Harmonising
from mammoreader.study.audit_gate import accept_cues, open_cues
from mammoreader.study.linkage import source_files
from mammoreader.study.pictures import case_images
from mammoreader.study.study_file import StudyFile, open_study_file

_KEPT_CASES = "SELECT case_id FROM truth WHERE case_id NOT IN (SELECT * FROM withdrawn_cases)"


def study_audit(path: str | Path, name_files: bool = False) -> dict[str, Any] | None:
    """The stored audit, or None for a study with no arms to tell apart.

    `blocked` says whether a cue still keeps the study shut. `pictures` shows images of each arm,
    so pass the unblinding step before showing those. `name_files` lists flagged images by their
    source files, if the linkage file is there.
    """
    study = open_study_file(path, "study")
    audit = study.secret("audit")
    if not audit:
        return None
    files = source_files(study.path) if name_files else {}
    for cue in audit["cues"]:
        cue["flagged"] = [files.get(name, name) for name in cue["flagged"]]
    return {**audit, "blocked": bool(open_cues(study))}


def accept_audit(path: str | Path, reason: str) -> None:
    """Let the study open in spite of the audit's cues, on the record."""
    study = open_study_file(path, "study")
    if not open_cues(study):
        raise UserError(f"{study.path} has no cue that keeps it from opening.")
    accept_cues(study, reason)


def audit_again(study: StudyFile) -> None:
    """Audit the images as they are now stored, after one was blacked out or withdrawn."""
    if not study.secret("audit"):
        return
    facts, build = study.secret("image facts"), study.secret("build")
    images = [
        AuditImage(shown=image.mammogram.pixels, **facts[f"{case_id}/{image.slot}"])
        for (case_id,) in study.rows(_KEPT_CASES)
        for image in case_images(study, case_id)
    ]
    images.sort(key=lambda image: image.name)
    options = Harmonising(**build["harmonise"])
    audit = run_audit(images, options, samples_dropped=build["synthetic_dropped"])
    with study.writing() as connection:
        connection.execute(
            "UPDATE secrets SET value = ? WHERE name = 'audit'", (json.dumps(audit),)
        )
