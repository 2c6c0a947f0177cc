"""Fetching a series with C-GET or C-MOVE (PS3.4 C.4.2 and C.4.3), and keeping only that."""

import hashlib
import io
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydicom import dcmread, uid
from pynetdicom import AE, build_context, build_role, evt

from mammoreader.collection.pacs.link import LARGEST_PDU, PENDING, Link, connect, refusal
from mammoreader.collection.pacs.queries import FIND, GET, MOVE, RemoteSeries, identifier
from mammoreader.collection.pacs.server import Server
from mammoreader.errors import UserError
from mammoreader.outputs import new_file

_CLASSES = (
    uid.DigitalMammographyXRayImageStorageForPresentation,
    uid.DigitalMammographyXRayImageStorageForProcessing,
    uid.BreastTomosynthesisImageStorage,
    uid.BreastProjectionXRayImageStorageForPresentation,
    uid.BreastProjectionXRayImageStorageForProcessing,
    uid.SecondaryCaptureImageStorage,
    uid.MultiFrameGrayscaleWordSecondaryCaptureImageStorage,
    uid.ComputedRadiographyImageStorage,
    uid.DigitalXRayImageStorageForPresentation,
    uid.CTImageStorage,  # Some makers store a stack's frames so.
    uid.SegmentationStorage,
)
# Each in a context of its own, so that the server can send a file as it holds it; lossy ones last.
_SYNTAXES = (
    *(uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian, uid.JPEGLosslessSV1),
    *(uid.JPEGLossless, uid.JPEGLSLossless, uid.JPEG2000Lossless, uid.HTJ2KLossless),
    *(uid.RLELossless, uid.JPEG2000, uid.JPEGExtended12Bit, uid.JPEGBaseline8Bit),
)
_NOT_AUTHORISED, _OUT_OF_RESOURCES, _UNKNOWN_DESTINATION = 0x0124, 0xA700, 0xA801


def short_name(identifier: str) -> str:
    """A UID is too long for a path on Windows, and comes from outside."""
    return hashlib.sha256(identifier.encode()).hexdigest()[:12]


def file_name(series_uid: str, instance_uid: str) -> str:
    return f"{short_name(series_uid)}-{short_name(instance_uid)}.dcm"


@dataclass
class _Order:
    study_uid: str
    series: RemoteSeries
    folder: Path
    faults: list[OSError] = field(default_factory=list)


class Receiver:
    link: Link

    def __init__(self) -> None:
        self._order: _Order | None = None

    def fetch(
        self,
        study_uid: str,
        series: RemoteSeries,
        missing: frozenset[str],
        folder: Path,
        on_answer: Callable[[], object],
    ) -> str | None:
        """Gives the server's complaint, if it has one."""
        keys = {"StudyInstanceUID": study_uid, "SeriesInstanceUID": series.uid}
        query = identifier("SERIES", keys)
        if missing != series.instances:
            query = identifier("IMAGE", keys | {"SOPInstanceUID": "\\".join(sorted(missing))})
        server, order = self.link.server, _Order(study_uid, series, folder)
        self._order = order
        try:
            if server.move_port:
                with self.link.request("C-MOVE") as association:
                    responses = association.send_c_move(query, server.our_title, MOVE)
            else:
                with self.link.request(
                    "C-GET. Try C-MOVE, with a port to receive on"
                ) as association:
                    responses = association.send_c_get(query, GET)
            final = None
            for status, _ in responses:
                final = None if self.link.code_of(status) in PENDING else status
                on_answer()
        finally:
            self._order = None
        if order.faults:
            raise order.faults[0]
        if final is None:
            raise self.link.broken()
        if final.Status == _UNKNOWN_DESTINATION:
            raise UserError(f"{server} does not know where {server.our_title} receives.")
        return refusal(final) if final.Status else None

    def store(self, event: evt.Event) -> int:
        order, encoded = self._order, event.encoded_dataset()
        header = dcmread(io.BytesIO(encoded), stop_before_pixels=True)
        series, instance = header.get("SeriesInstanceUID"), str(header.get("SOPInstanceUID"))
        if (
            order is None
            or (header.get("StudyInstanceUID"), series) != (order.study_uid, order.series.uid)
            or instance not in (order.series.instances or {instance})
        ):
            return _NOT_AUTHORISED
        path = order.folder / file_name(order.series.uid, instance)
        try:
            with new_file(path, force=True) as scratch, scratch.open("wb") as file:
                file.write(encoded)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            order.faults.append(error)
            return _OUT_OF_RESOURCES
        return 0


@contextmanager
def receiver_for(server: Server) -> Iterator[Receiver]:
    receiver = Receiver()
    storing = [(evt.EVT_C_STORE, receiver.store)]
    with ExitStack() as stack:
        if server.move_port:
            contexts = [build_context(FIND), build_context(MOVE)]
            receiver.link = stack.enter_context(connect(server, contexts))
            stack.enter_context(_listening(receiver, server.move_port))
        else:
            offered = [build_context(each, syntax) for each in _CLASSES for syntax in _SYNTAXES]
            contexts = [build_context(FIND), build_context(GET), *offered]
            roles = [build_role(each, scp_role=True) for each in _CLASSES]
            receiver.link = stack.enter_context(connect(server, contexts, roles, storing))
        yield receiver


@contextmanager
def _listening(receiver: Receiver, port: int) -> Iterator[None]:
    """Only on the address through which the server was reached."""
    link = receiver.link
    entity, tls = AE(link.server.our_title), link.server.tls_context(listening=True)
    entity.require_called_aet = True
    entity.maximum_pdu_size = LARGEST_PDU
    entity.network_timeout = link.server.timeout_s
    for each in _CLASSES:
        entity.add_supported_context(each, list(_SYNTAXES))
    address = link.association.requestor.address, port

    def limit_silence(event: evt.Event) -> None:
        """pynetdicom's own time-out does not hold halfway through a message."""
        assert event.assoc.dul.socket and event.assoc.dul.socket.socket
        event.assoc.dul.socket.socket.settimeout(link.server.timeout_s)

    handlers: list[Any] = [
        (evt.EVT_CONN_OPEN, limit_silence),
        (evt.EVT_C_STORE, receiver.store),
        *link.activity,
    ]
    try:
        entity.start_server(address, block=False, ssl_context=tls, evt_handlers=handlers)
    except OSError as error:
        raise UserError(f"Port {port} cannot be used to receive: {error.strerror}.") from None
    try:
        yield
    finally:
        entity.shutdown()
