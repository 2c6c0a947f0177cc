"""The patients of earlier studies, known from their linkage files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mammoreader.collection.identity import joining_key
from mammoreader.collection.label_tables import COLUMNS
from mammoreader.collection.layouts import is_table
from mammoreader.collection.patients import CollectedImage
from mammoreader.errors import UserError
from mammoreader.study.linkage import linkage_path
from mammoreader.tables.reading import read_table

_PATIENT = {"source patient": ["patient", *COLUMNS["patient"]]}
_TRACES = ("source file", "study instance uid", "sop instance uid")


@dataclass(frozen=True)
class EarlierPatients:
    ids: frozenset[str]
    traces: frozenset[str]
    """Files and UIDs, which still tell her if she has since been given another id."""

    def shown_in(self, images: Sequence[CollectedImage]) -> set[str]:
        """The `owner` of each of these images that is of an earlier patient."""
        return {image.owner for image in images if self._knows(image)}

    def _knows(self, image: CollectedImage) -> bool:
        source = image.source
        if image.patient and joining_key(image.patient) in self.ids:
            return True
        # An image of no known patient has only its name, and its set may have been moved.
        file = str(image.path.absolute()) if image.patient else _last_parts(str(image.path))
        return not self.traces.isdisjoint((file, source.study_uid, source.instance_uid))


def read_earlier_patients(places: Sequence[str]) -> EarlierPatients:
    """Each place is a study with its linkage file beside it, or any table of patients."""
    ids: set[str] = set()
    traces: set[str] = set()
    for place in map(Path, places):
        file = place if is_table(place) else linkage_path(place)
        if not file.is_file():
            raise UserError(
                f"cases.without: {file} is missing. A study names no patient, so keep its linkage "
                "file beside it, or name a table with a patient column."
            )
        table = read_table(file, _PATIENT, _TRACES)
        ids.update(map(joining_key, table.texts("source patient")))
        traces.update(cell for name in _TRACES for cell in table.texts(name))
        traces.update(map(_last_parts, table.texts("source file")))
    return EarlierPatients(frozenset(ids - {""}), frozenset(traces - {""}))


def _last_parts(path: str) -> str:
    return "/".join(path.replace("\\", "/").split("/")[-2:])
