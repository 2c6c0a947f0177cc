"""A real PACS on loopback, and a relay to it that breaks as a network does."""

import itertools
import json
import os
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress

import pytest

from mammoreader import Server, pacs_find

LOOPBACK = "127.0.0.1"
# Below the ports that the system hands out, one of which any connection could take before we do.
_PORTS = itertools.count(10_000 + os.getpid() % 400 * 50)


def free_port():
    while True:
        port = next(_PORTS)
        with socket.socket() as probe, suppress(OSError):
            probe.bind((LOOPBACK, port))
            return port


def certificate(folder, name):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    files = folder / f"{name}.pem", folder / f"{name}.key"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    identity = ["-subj", f"/CN={name}", "-addext", f"subjectAltName=IP:{LOOPBACK}"]
    outputs = ["-out", files[0], "-keyout", files[1]]
    subprocess.run([*command.split(), *identity, *outputs], check=True, capture_output=True)
    return tuple(map(str, files))


@contextmanager
def orthanc(folder, ours=None, **settings):
    """Gives a `Server` that knows us, and the port to which it moves our exams."""
    program = shutil.which("Orthanc") or shutil.which("Orthanc", path="/usr/sbin")
    if not program:
        pytest.skip("Orthanc is not installed")
    port, our_port = free_port(), free_port()
    us = {"AET": "MAMMOREADER", "Host": LOOPBACK, "Port": our_port, "UseDicomTls": bool(ours)}
    configuration = {
        "StorageDirectory": str(folder / "storage"),
        "HttpServerEnabled": False,
        "DicomAet": "PACS",
        "DicomPort": port,
        "DicomCheckCalledAet": True,
        "DicomModalities": {"us": us},
        "DefaultEncoding": "Utf8",
        # Orthanc cannot be bound to one address, so it is told to answer only us, from loopback.
        "DicomCheckModalityHost": True,
        "DicomAlwaysAllowEcho": False,
        "DicomAlwaysAllowStore": False,
        "SyncStorageArea": False,
        "MaximumStorageCacheSize": 0,
        **settings,
    }
    (folder / "orthanc.json").write_text(json.dumps(configuration))
    server = Server(f"PACS@{LOOPBACK}:{port}", timeout_s=30, **(ours or {}))
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen([program, folder / "orthanc.json"], stderr=log) as process,
    ):
        try:
            _wait_for(server, process, folder / "log")
            yield server, our_port
        finally:
            process.kill()


def _wait_for(server, process, log):
    deadline = time.monotonic() + 60
    while "Orthanc has started" not in log.read_text("utf-8"):
        assert process.poll() is None and time.monotonic() < deadline, log.read_text("utf-8")
        time.sleep(0.05)
    assert pacs_find(server, patient="nobody") == []


@contextmanager
def relay(server, after_bytes, fault):
    """Passes so many bytes from the server, then does "drop" or "stall". Gives its own address."""
    listener, opened = socket.create_server((LOOPBACK, 0)), []

    def pump(source, sink, left):
        with suppress(OSError):
            while left > 0 and (data := source.recv(min(left, 65536))):
                sink.sendall(data)
                left -= len(data)
            if left > 0 or fault == "drop":
                sink.shutdown(socket.SHUT_RDWR)

    def serve():
        with suppress(OSError):
            client = listener.accept()[0]
            upstream = socket.create_connection(server.place[1:])
            opened.extend((client, upstream))
            threading.Thread(target=pump, args=(client, upstream, 1 << 40), daemon=True).start()
            pump(upstream, client, after_bytes)

    threading.Thread(target=serve, daemon=True).start()
    try:
        yield f"PACS@{LOOPBACK}:{listener.getsockname()[1]}"
    finally:
        for each in (listener, *opened):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()
