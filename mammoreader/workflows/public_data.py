"""Fetching openly licensed mammograms from the Imaging Data Commons."""

from dataclasses import dataclass
from pathlib import Path

from mammoreader.collection.data_commons import (
    COLLECTIONS,
    Series,
    choose_series,
    commons_client,
    fetch_series,
)
from mammoreader.errors import UserError
from mammoreader.outputs import write_file
from mammoreader.progress import Progress, silent, tracked


@dataclass(frozen=True)
class Download:
    folder: Path
    series: tuple[Series, ...]
    citation: str


def get_public_images(
    collection: str,
    folder: str | Path | None = None,
    count: int = 40,
    seed: int = 0,
    progress: Progress = silent,
) -> Download:
    """Fetch one series for each of `count` patients. Run again, it fetches only what is missing."""
    if collection not in COLLECTIONS:
        raise UserError(
            f"There is no collection {collection!r}. Choose {' or '.join(COLLECTIONS)}."
        )
    client, folder = commons_client(), Path(folder or collection)
    chosen = choose_series(client, COLLECTIONS[collection], count, seed)
    first = chosen[0]
    citation = f"{COLLECTIONS[collection].citation} https://doi.org/{first.doi} ({first.licence})"
    if not (folder / "CITATION.txt").exists():
        write_file(folder / "CITATION.txt", f"{citation}\n")
    stage = f"Fetching {sum(series.megabytes for series in chosen):.0f} MB"
    for series in tracked(chosen, stage, progress):
        if not (folder / series.name).exists():
            fetch_series(client, series, folder)
    return Download(folder, tuple(chosen), citation)
