"""Storing DICOM files on the server with C-STORE (PS3.4 B)."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydicom import dcmread, uid
from pydicom.dataelem import RawDataElement
from pydicom.dataset import Dataset
from pynetdicom import build_context

from mammoreader.collection.files import walk
from mammoreader.collection.pacs.link import Link, connect, refusal
from mammoreader.collection.pacs.server import Server
from mammoreader.collection.screening import may_have_been_dicom
from mammoreader.errors import UserError
from mammoreader.imaging.file_kinds import ImageError, file_kind, reading
from mammoreader.progress import Progress, tracked

_PLAIN = (uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian)
_MOST_CONTEXTS = 128
_LARGEST_READ = 1024
_UNDEFINED_LENGTH = 0xFFFFFFFF
_WARNINGS = range(0xB000, 0xC000)

Encoding = tuple[uid.UID, uid.UID]
"""A SOP class and a transfer syntax."""


@dataclass(frozen=True)
class Sent:
    stored: tuple[Path, ...]
    failed: dict[Path, str]
    """Each file that the server has not confirmed, and why."""


def dicom_files(paths: Sequence[Path]) -> dict[Path, Encoding]:
    """Those named, and those in the folders. A file that is named must be DICOM."""
    found = {}
    for path in paths:
        if not path.exists():
            raise UserError(f"{path} does not exist.")
        for file in walk(path) if path.is_dir() else [path]:
            if encoding := _encoding(file):
                found[file] = encoding
            elif file == path or _was_dicom(file):
                raise UserError(f"{file} is not a whole DICOM file. Nothing was sent.")
    if not found:
        raise UserError(f"There is no DICOM file in {', '.join(map(str, paths))}.")
    return found


def send_files(server: Server, files: dict[Path, Encoding], progress: Progress) -> Sent:
    contexts = [
        build_context(kind, list(_PLAIN) if syntax in _PLAIN else syntax)
        for kind, syntax in list(dict.fromkeys(files.values()))[:_MOST_CONTEXTS]
    ]
    stored, failed = [], {}
    with connect(server, contexts) as link:
        for path in tracked(list(files), "Sending", progress):
            try:
                _store(link, path, files[path])
                stored.append(path)
            except UserError as error:
                failed[path] = str(error)
    return Sent(tuple(stored), failed)


def _store(link: Link, path: Path, encoding: Encoding) -> None:
    dataset = dcmread(path)
    with link.request(f"{encoding[0].name} in {encoding[1].name}") as association:
        status = association.send_c_store(dataset)
    if (code := link.code_of(status)) and code not in _WARNINGS:
        raise UserError(f"{link.server} refused it ({refusal(status)}).")


def _encoding(path: Path) -> Encoding | None:
    with suppress(ImageError), reading(path), path.open("rb") as file:
        header = dcmread(file, defer_size=_LARGEST_READ)
        if _is_whole(header, path) and header.SOPInstanceUID and header.StudyInstanceUID:
            return header.SOPClassUID, header.file_meta.TransferSyntaxUID
    return None


def _is_whole(header: Dataset, path: Path) -> bool:
    """pydicom would mend the lengths of a file that is cut short, and the server then keep it for
    good, in the place of the whole one with that UID."""
    if "Rows" in header and "PixelData" not in header:
        return False
    last = header.get_item(max(header.keys()), keep_deferred=True)
    is_deflated = header.file_meta.TransferSyntaxUID == uid.DeflatedExplicitVRLittleEndian
    if is_deflated or not isinstance(last, RawDataElement) or last.length == _UNDEFINED_LENGTH:
        return True  # Reading it has found its end.
    return last.value_tell + last.length <= path.stat().st_size


def _was_dicom(path: Path) -> bool:
    with suppress(ImageError), reading(path):
        return file_kind(path) == "DICOM"
    return path.suffix.lower() == ".dcm" or may_have_been_dicom(path)
