"""Which case each real image of a two-arm study became. That tells the truth, so it unblinds."""

from pathlib import Path

from mammoreader.errors import UserError
from mammoreader.study.linkage import linkage_path, source_files
from mammoreader.workflows.study.audit import cases_of_images
from mammoreader.workflows.study.results import unblind_study


def case_sources(
    path: str | Path, *, unblind: bool = False, passphrase: str | None = None
) -> dict[str, int]:
    """The case number of each real file, as when a patient withdraws her consent."""
    linkage = linkage_path(Path(path))
    files = source_files(Path(path))
    if not any(files):
        there = "lists this study's cases itself" if linkage.is_file() else "is missing"
        raise UserError(f"{linkage} {there}.")
    unblind_study(path, "sources of the cases", unblind=unblind, passphrase=passphrase)
    cases = cases_of_images(path)
    return {file: cases[name] for name, file in files.items() if name in cases}
