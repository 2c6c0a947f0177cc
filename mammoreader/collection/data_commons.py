"""Choosing and fetching series of the Imaging Data Commons."""

import locale
import logging
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mammoreader.errors import UserError
from mammoreader.outputs import move
from mammoreader.seeded_order import draw


@dataclass(frozen=True)
class PublicCollection:
    identifier: str
    description: str | None
    """Of the series that are whole mammograms, where the collection also has crops and masks."""
    patient_pattern: str
    citation: str


COLLECTIONS = {
    "cmmd": PublicCollection(
        "cmmd",
        None,
        r"D\d-\d+",
        "Cui C, Li L, Cai H, Fan Z, Zhang L, Dan T, Li J, Wang J (2021). The Chinese Mammography "
        "Database (CMMD). The Cancer Imaging Archive.",
    ),
    "cbis-ddsm": PublicCollection(
        "cbis_ddsm",
        "full mammogram images",
        r"P_\d+",  # its patient ids also name the view, so one woman has several
        "Sawyer-Lee R, Gimenez F, Hoogi A, Rubin D (2016). Curated Breast Imaging Subset of DDSM "
        "(CBIS-DDSM). The Cancer Imaging Archive.",
    ),
}


@dataclass(frozen=True)
class Series:
    patient: str
    name: str
    uid: str
    files: int
    megabytes: float
    licence: str
    doi: str


def choose_series(client: Any, collection: PublicCollection, count: int, seed: int) -> list[Series]:
    """From the index that the client ships, so this needs no network."""
    index = client.index
    rows = index[(index.collection_id == collection.identifier) & (index.Modality == "MG")]
    if collection.description:
        rows = rows[rows.SeriesDescription == collection.description]
    by_patient: dict[str, Series] = {}
    for row in sorted(rows.itertuples(), key=lambda row: draw(seed, row.SeriesInstanceUID)):
        if patient := re.search(collection.patient_pattern, row.PatientID):
            series = Series(
                patient=patient[0],
                name=re.sub(r"[^\w-]", "_", row.PatientID),
                uid=row.SeriesInstanceUID,
                files=int(row.instanceCount),
                megabytes=float(row.series_size_MB),
                licence=row.license_short_name,
                doi=row.source_DOI,
            )
            by_patient.setdefault(series.patient, series)
    if not 0 < count <= len(by_patient):
        raise UserError(f"--count must be from 1 to {len(by_patient)}, the number of patients.")
    return list(by_patient.values())[:count]


def commons_client() -> Any:
    try:
        from idc_index import IDCClient
    except ModuleNotFoundError:
        raise UserError(
            "This needs the Imaging Data Commons' client: pip install idc-index"
        ) from None
    logging.getLogger("idc_index").setLevel(logging.CRITICAL)
    return IDCClient.client()


def client_can_name(folder: Path) -> bool:
    """It lists what to fetch in Windows' code page, for a program that reads the list as UTF-8."""
    is_utf8 = locale.getpreferredencoding(False).lower() in ("utf-8", "cp65001")
    return is_utf8 or str(folder.absolute()).isascii()


def fetch_series(client: Any, series: Series, folder: Path) -> None:
    if not client_can_name(folder):
        raise UserError(
            f"The Imaging Data Commons' client cannot write to {folder.absolute()}, whose path has "
            "letters beyond A to Z. Give --out a folder without them, or set PYTHONUTF8=1."
        )
    with tempfile.TemporaryDirectory(prefix=".part", dir=folder) as scratch:
        arriving = Path(scratch, series.name)
        arriving.mkdir()
        client.download_from_selection(
            str(arriving), seriesInstanceUID=series.uid, dirTemplate=None, show_progress_bar=False
        )
        # The client only logs a failure, so count what came.
        if len(list(arriving.glob("*.dcm"))) != series.files:
            raise UserError(
                f"{series.name} could not be fetched from the Imaging Data Commons. Check the "
                f"connection and run this again; what is already in {folder} is kept."
            )
        move(arriving, folder / series.name)
