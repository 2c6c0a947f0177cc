"""Auditing a built study again, after an image was blacked out or a case withdrawn."""

from mammoreader.cases.audit.inputs import AuditImage
from mammoreader.imaging.harmonise import DEFAULT
from mammoreader.study.audit_record import (
    noted_images,
    replace_audit,
    stored_audit,
    stored_examinations,
)
from mammoreader.study.build_record import stored_build
from mammoreader.study.pictures import case_images
from mammoreader.study.study_file import StudyFile


def audit_again(study: StudyFile) -> None:
    if not stored_audit(study):
        return
    # Only now, as a reader's machine has no detector.
    from mammoreader.cases.audit.examining import examinations_of
    from mammoreader.cases.audit.run import run_audit

    kept = [each for each in noted_images(study) if not each.withdrawn]
    facts = {(each.case_id, each.slot): each.facts for each in kept}
    images = [
        AuditImage.stored(image.mammogram.pixels, facts[case_id, image.slot])
        for case_id in {each.case_id for each in kept}
        for image in case_images(study, case_id)
    ]
    images.sort(key=lambda image: image.name)
    build = stored_build(study)
    options = build.harmonise or DEFAULT
    known = examinations_of(images, options, stored_examinations(study))
    audit = run_audit(images, options, samples_dropped=build.synthetic_dropped, known=known)
    replace_audit(study, audit, known)
