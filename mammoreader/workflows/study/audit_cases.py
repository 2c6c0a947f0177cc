"""Which case each of the audit's images belongs to."""

from pathlib import Path

from mammoreader.study.study_file import open_study_file


def cases_of_images(path: str | Path) -> dict[str, int]:
    """Case numbers by the audit's image names. Beside a cue's flags, they tell of the truth."""
    study = open_study_file(path, "study")
    numbers = dict(study.rows("SELECT case_id, number FROM truth"))
    facts = study.secret("image facts") or {}
    return {each["name"]: numbers[place.rpartition("/")[0]] for place, each in facts.items()}
