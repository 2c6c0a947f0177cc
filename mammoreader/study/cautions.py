"""What is known of a diagnostic study only once its images have been opened and stored."""

from collections.abc import Iterator

from mammoreader.study.audit_record import noted_images
from mammoreader.study.study_file import StudyFile

_CASES_SHARING_AN_IMAGE = """
SELECT DISTINCT group_concat(DISTINCT number) FROM case_images NATURAL JOIN truth
GROUP BY image_id HAVING count(DISTINCT number) > 1
"""


def cautions(study: StudyFile) -> Iterator[str]:
    ((seen,),) = study.rows("SELECT count(*) FROM truth WHERE seen_in_training AND NOT warm_up")
    if seen:
        yield f"The model was trained on {seen} of the cases, which flatters it."
    if written := sorted({each.case for each in noted_images(study) if each.facts.blacked_out}):
        listed = ", ".join(map(str, written[:20])) + (" and more" if len(written) > 20 else "")
        yield (
            f"Text over the breast was blacked out in case{'s' * (len(written) > 1)} {listed}. "
            "Check that no finding is hidden."
        )
    if shared := study.rows(_CASES_SHARING_AN_IMAGE):
        groups = "; ".join(numbers[:60] for (numbers,) in shared[:10])
        yield (
            f"Some cases hold the very same image, so they are not independent (cases {groups}). "
            "The linkage file names their sources; withdraw the repeats."
        )
