"""Storing DICOM files on the server with C-STORE (PS3.4 B)."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydicom import dcmread, uid
from pydicom.errors import InvalidDicomError
from pynetdicom import build_context

from mammoreader.collection.files import walk
from mammoreader.collection.pacs.link import Link, connect, refusal
from mammoreader.collection.pacs.server import Server
from mammoreader.errors import UserError
from mammoreader.progress import Progress, tracked

_PLAIN = (uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian)
_MOST_CONTEXTS = 128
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
            elif file == path or file.suffix.lower() == ".dcm":
                raise UserError(f"{file} is not a DICOM file that can be sent. Nothing was sent.")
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
    try:
        header = dcmread(path, stop_before_pixels=True)
        if header.SOPInstanceUID and header.StudyInstanceUID:
            return header.SOPClassUID, header.file_meta.TransferSyntaxUID
    except (InvalidDicomError, AttributeError, EOFError, ValueError):
        pass
    return None
