"""How many readers and cases a study needs, from a pilot or from assumptions."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mammoreader.analysis.study_size import SizePlan, size_study
from mammoreader.workflows.analysis import load_reads


def plan_size(
    pilot: str | Path | None = None,
    *,
    positive: str | Sequence[str] = (),
    unblind: bool = False,
    **options: Any,
) -> SizePlan:
    """Size a study of one modality against chance, or of two against each other.

    `options` are those of the `power` command, with `target` for `--power`.
    """
    data = None if pilot is None else load_reads(pilot, unblind=unblind, positive=positive)
    return size_study(data, **options)
