"""Which case each image that the build or the audit speaks of belongs to."""

from pathlib import Path
from typing import Any

from mammoreader.study.study_file import StudyFile, open_study_file


def image_facts(study: StudyFile) -> list[tuple[int, dict[str, Any]]]:
    """What the build noted of each image, with its case's number."""
    numbers = dict(study.rows("SELECT case_id, number FROM truth"))
    noted = study.secret("image facts") or {}
    return [(numbers[place.rpartition("/")[0]], facts) for place, facts in noted.items()]


def cases_of_images(path: str | Path) -> dict[str, int]:
    """Case numbers by the audit's image names. Beside a cue's flags, they tell of the truth."""
    return {facts["name"]: number for number, facts in image_facts(open_study_file(path, "study"))}
