"""A server that falls silent. Windows' sockets end a wait differently from Linux's."""

import socket
import threading

import pytest
from pynetdicom import AE, build_context, evt

from mammoreader import Server, UserError, pacs_find, pacs_get
from mammoreader.collection.pacs.queries import FIND, MOVE
from tests.collection.servers import LOOPBACK, free_port
from tests.imaging.dicom_samples import item

HALF_A_HEADER = b"\2\0\0"


@pytest.fixture
def fall_silent():
    """Fails the test if only the server's hanging up ended the wait."""
    finished, gave_up = threading.Event(), threading.Event()

    def after(last_words, connection):
        with connection:
            connection.sendall(last_words)
            finished.wait(30)
            gave_up.set()

    yield after
    assert not gave_up.is_set()
    finished.set()


@pytest.mark.parametrize("last_words", [b"", HALF_A_HEADER], ids=["nothing", "half a header"])
def test_a_query_times_out(last_words, fall_silent):
    with socket.create_server((LOOPBACK, 0)) as listener:
        threading.Thread(target=lambda: fall_silent(last_words, listener.accept()[0])).start()
        server = Server(f"PACS@{LOOPBACK}:{listener.getsockname()[1]}", timeout_s=0.5)
        with pytest.raises(UserError, match="timed out"):
            pacs_find(server, patient="a")


def test_a_move_times_out_within_a_message(fall_silent, tmp_path):
    our_port, moving = free_port(), threading.Event()

    def find(_):
        names = {"StudyInstanceUID": "1", "SeriesInstanceUID": "1.2", "SOPInstanceUID": "1.2.3"}
        yield 0xFF00, item(PatientID="a", Modality="MG", **names)

    def move(_):
        moving.set()
        fall_silent(HALF_A_HEADER, socket.create_connection((LOOPBACK, our_port)))
        yield None, None

    entity = AE("PACS")
    entity.supported_contexts = [build_context(FIND), build_context(MOVE)]
    handlers = [(evt.EVT_C_FIND, find), (evt.EVT_C_MOVE, move)]
    listener = entity.start_server((LOOPBACK, 0), block=False, evt_handlers=handlers)
    address = f"PACS@{LOOPBACK}:{listener.server_address[1]}"
    try:
        wanted = pacs_find(address, patient="a")
        with pytest.raises(UserError, match="timed out"):
            pacs_get(Server(address, move_port=our_port, timeout_s=3), tmp_path, wanted)
    finally:
        listener.shutdown()
    assert moving.is_set()
