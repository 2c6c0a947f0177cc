"""Whatever shows a study's truth, behind the unblinding step."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from mammoreader.study.blinding import require_unblinded
from mammoreader.study.protocol import Protocol
from mammoreader.study.recording import open_restored
from mammoreader.study.results import StudyResults
from mammoreader.study.scoring import case_counts, collect_results
from mammoreader.study.study_file import StudyFile


def _study(path: str | Path) -> StudyFile:
    return open_restored(path, "study", "backup")


def has_passphrase(path: str | Path) -> bool:
    return _study(path).secret("passphrase") is not None


def unblind_study(
    path: str | Path, what: str, *, unblind: bool = False, passphrase: str | None = None
) -> None:
    """Pass the unblinding step for something the caller is about to show, or raise `Blinded`."""
    require_unblinded(_study(path), what, unblind, passphrase)


def study_results(
    path: str | Path, *, unblind: bool = False, passphrase: str | None = None
) -> StudyResults:
    """Every analysed read beside its truth. While a reader is unfinished this raises `Blinded`,
    unless `unblind` or the passphrase is given, which is logged."""
    study = _study(path)
    require_unblinded(study, "results", unblind, passphrase)
    return collect_results(study)


def case_pictures(path: str | Path, numbers: Iterable[int]) -> dict[int, list[Any]]:
    """The 8-bit pictures of some cases. Pictures alone tell no more than a reader sees."""
    from mammoreader.imaging.display import display_bytes
    from mammoreader.study.pictures import case_images, case_numbered

    study = _study(path)
    if study.kind == "backup":
        return {}
    return {
        number: [
            display_bytes(image.mammogram)
            for image in case_images(study, case_numbered(study, number))
        ]
        for number in numbers
    }


def planned_cases(path: str | Path) -> tuple[Protocol, int, int]:
    """The protocol, and the numbers of cases and of positive ones, which the build showed too."""
    study = _study(path)
    return study.protocol(), *case_counts(study)
