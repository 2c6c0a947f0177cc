"""An association with the server, and the true cause when there is none or it breaks."""

import logging
import queue
import socket
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from pydicom.dataset import Dataset
from pynetdicom import AE, _config, evt
from pynetdicom.association import Association
from pynetdicom.presentation import PresentationContext

from mammoreader.collection.pacs.server import Server
from mammoreader.errors import UserError

# pynetdicom would write each query and answer, with the patient's name, to the log.
_config.LOG_HANDLER_LEVEL = "none"
_config.LOG_REQUEST_IDENTIFIERS = _config.LOG_RESPONSE_IDENTIFIERS = False

LARGEST_PDU = 1 << 20
PENDING = (0xFF00, 0xFF01)
_WATCH_S = 0.1


class LinkError(UserError):
    """The server cannot be reached, refuses us, fell silent or hung up."""


class Link:
    """It times out on silence, not on duration: one stack may take many minutes to arrive."""

    association: Association

    def __init__(self, server: Server) -> None:
        self.server = server
        self._socket: socket.socket | None = None
        self._last_heard = time.monotonic()
        self._timed_out = False
        self._ended = threading.Event()

    @property
    def activity(self) -> list[Any]:
        """The handlers that keep it from timing out, for a listener that receives on its behalf."""
        return [(evt.EVT_DATA_RECV, self._heard), (evt.EVT_DATA_SENT, self._heard)]

    def code_of(self, status: Dataset) -> int:
        """pynetdicom gives an empty status when the association has ended."""
        if "Status" not in status:
            raise self.broken()
        return int(status.Status)

    @contextmanager
    def request(self, purpose: str) -> Iterator[Association]:
        """Names what pynetdicom raises as a request starts."""
        if not self.association.is_established:
            raise self.broken()
        self._heard()
        try:
            yield self.association
        except RuntimeError:
            raise self.broken() from None
        except ValueError:
            raise UserError(f"{self.server} does not accept {purpose}.") from None

    def broken(self) -> LinkError:
        if self._timed_out:
            seconds = self.server.timeout_s
            return LinkError(f"{self.server} timed out: it sent nothing for {seconds:g} seconds.")
        return LinkError(
            f"The link to {self.server} was dropped. The network may have failed, or the server "
            f"may not let {self.server.our_title} do this; its administrator can tell."
        )

    def _heard(self, event: evt.Event | None = None) -> None:
        self._last_heard = time.monotonic()
        if event:
            _acknowledge_at_once(event.assoc)

    def _connected(self, event: evt.Event) -> None:
        assert event.assoc.dul.socket and event.assoc.dul.socket.socket
        self._socket = event.assoc.dul.socket.socket
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        event.assoc.dimse.get_msg = partial(_next_answer, event.assoc)  # type: ignore[method-assign]
        self._heard()
        threading.Thread(target=self._watch, name="PACS time-out", daemon=True).start()

    def _watch(self) -> None:
        while not self._ended.wait(_WATCH_S):
            if time.monotonic() - self._last_heard > self.server.timeout_s:
                self._timed_out = True
                self._hang_up()

    def _hang_up(self) -> None:
        """Closing the socket wakes whatever waits on it, even halfway through a message."""
        self._ended.set()
        if self._socket:
            with suppress(OSError):
                socket.socket.shutdown(self._socket, socket.SHUT_RDWR)
            if sys.platform == "win32":  # There, shutting it down wakes nobody.
                self._socket.close()

    def _open(
        self, contexts: Sequence[PresentationContext], roles: Sequence[Any], handlers: Sequence[Any]
    ) -> None:
        server, (title, host, port) = self.server, self.server.place
        entity, tls = AE(server.our_title), server.tls_context()
        entity.connection_timeout = server.timeout_s
        entity.acse_timeout = entity.dimse_timeout = entity.network_timeout = None
        with _connection_faults() as faults:
            try:
                self.association = entity.associate(
                    *(host, port, list(contexts), title, LARGEST_PDU, list(roles)),
                    tls_args=(tls, host) if tls else None,
                    evt_handlers=[(evt.EVT_CONN_OPEN, self._connected), *self.activity, *handlers],
                )
            except (OSError, UnicodeError):
                raise LinkError(f"No computer named {host} can be found.") from None
        if self._socket is None:
            raise LinkError(f"{server} cannot be reached: {''.join(faults[:1]) or 'no answer'}.")
        if not self.association.is_established:
            raise self._refusal()

    def _refusal(self) -> LinkError:
        server, answer = self.server, self.association.acceptor.primitive
        if self._timed_out:
            return self.broken()
        if answer and self.association.is_rejected:
            return LinkError(
                f"{server} refused the association: {answer.reason_str}. Check its AE title, and "
                f"that it knows this computer as {server.our_title}."
            )
        if self.association.rejected_contexts:
            return LinkError(f"{server} refused the association: it offers nothing that we asked.")
        hint = "our certificate" if server.is_encrypted else "TLS"
        return LinkError(f"{server} hung up at once. Check the port, and whether it needs {hint}.")


@contextmanager
def connect(
    server: Server,
    contexts: Sequence[PresentationContext],
    roles: Sequence[Any] = (),
    handlers: Sequence[Any] = (),
) -> Iterator[Link]:
    link = Link(server)
    try:
        link._open(contexts, roles, handlers)
        yield link
        # The news of a hang-up may be gone by now, so this wait needs an end of its own.
        link.association.acse_timeout = server.timeout_s
        link.association.release()
    finally:
        link._hang_up()


def refusal(status: Dataset) -> str:
    comment = f": {status.ErrorComment}" if status.get("ErrorComment") else ""
    return f"status {status.Status:04X}{comment}"


def _acknowledge_at_once(association: Association) -> None:
    """A server that writes a message in parts holds the rest until the first is acknowledged, which
    Linux puts off for 40 ms. It forgets this option each time that we send."""
    connection = association.dul.socket and association.dul.socket.socket
    if sys.platform == "linux" and connection:
        with suppress(OSError):  # It may have just been closed.
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)


def _next_answer(association: Association, block: bool = False) -> tuple[Any, Any]:
    """Only the caller that waits for an answer gets it, and it waits no longer than the link lasts.

    pynetdicom's own thread, which does not block, may take one more turn after a request has paused
    it. It would throw away an exam that was found, or the news that the link has ended.
    """
    while block:
        block = association.dul.is_alive()
        with suppress(queue.Empty):
            return association.dimse.msg_queue.get(timeout=_WATCH_S)
    return None, None


@contextmanager
def _connection_faults() -> Iterator[list[str]]:
    """pynetdicom only logs why it could not connect."""
    faults: list[str] = []

    def note(record: logging.LogRecord) -> bool:
        _, found, cause = record.getMessage().partition("TCP Initialisation Error: ")
        if found:
            words = cause.rpartition("] ")[2].partition(" (_ssl")[0].rstrip(".")
            faults.append(f"TLS failed, as {words}" if "SSL" in cause else words.lower())
        return False

    logger = logging.getLogger("pynetdicom.transport")
    logger.addFilter(note)
    try:
        yield faults
    finally:
        logger.removeFilter(note)
