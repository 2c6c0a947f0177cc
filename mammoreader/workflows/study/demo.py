"""The 80-image study for one reader, ready at once."""

from datetime import datetime
from pathlib import Path
from typing import Any

from mammoreader.locations import user_data_folder
from mammoreader.progress import Progress, silent
from mammoreader.workflows.study.creation import CreatedStudy, create_study

DEMO_READER = "Demo reader"
_PRACTICE_INSTRUCTIONS = """
This is practice, and no image here is a real mammogram. Drawn phantoms stand in for the real \
ones; the others come from the generator.

Answer "real" for a phantom and "synthetic" for a generated image, and say how confident you are. \
You will not be told whether you were right until the end.
"""


def create_demo(
    images: str | Path | None = None,
    path: str | Path | None = None,
    *,
    force: bool = False,
    progress: Progress = silent,
) -> CreatedStudy:
    """With no images, phantoms stand in for the real arm and the study is marked as practice."""
    settings: dict[str, Any] = {
        "template": "real-or-synthetic",
        "reading": {"ask_experience": False, "display_check": "off"},
    }
    if images is None:
        settings |= {"practice": True, "instructions": _PRACTICE_INSTRUCTIONS}
    path = path or user_data_folder() / "demos" / f"demo-{datetime.now():%Y%m%d-%H%M%S}.mrstudy"
    return create_study(
        path, settings, real=images, readers=[DEMO_READER], force=force, progress=progress
    )
