"""Auditing a built study again, after an image was blacked out or a case withdrawn."""

from mammoreader.cases.audit.inputs import AuditImage
from mammoreader.imaging.harmonise import DEFAULT
from mammoreader.study.audit_record import noted_images, replace_audit, stored_audit
from mammoreader.study.build_record import stored_build
from mammoreader.study.pictures import case_images
from mammoreader.study.study_file import StudyFile


def audit_again(study: StudyFile) -> None:
    if not stored_audit(study):
        return
    from mammoreader.cases.audit.run import run_audit  # A reader's machine has no detector.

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
    replace_audit(study, run_audit(images, options, samples_dropped=build.synthetic_dropped))
