import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

import mammoreader
from mammoreader.engines.runtime import TorchPredictor, load_predictor, make_predictor
from mammoreader.locations import user_data_folder

SHAPES = [(-1, 1, -16, -16)]
DRAWING = threading.Lock()  # Threads share the one seed of torch.


def small_network():
    with DRAWING:
        torch.manual_seed(0)
        return nn.Sequential(nn.Conv2d(1, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.Conv2d(8, 2, 1))


def test_agrees_with_torch_at_any_size():
    images = np.random.default_rng(0).normal(size=(3, 1, 40, 24))
    (expected,) = TorchPredictor(small_network())(images)
    (found,) = make_predictor(small_network(), SHAPES, exact=True)(images)
    assert found == pytest.approx(expected, abs=1e-4)


@pytest.fixture
def convert(tmp_path, monkeypatch):
    """Runs the network as a new process would; gives its output, and whether it was converted."""
    monkeypatch.setenv("MAMMOREADER_DATA", str(tmp_path))
    monkeypatch.setattr("mammoreader.engines.runtime.has_gpu", lambda: False)

    def run(identity="one"):
        builds = []
        predict = load_predictor(identity, lambda: builds.append(1) or small_network(), SHAPES)
        return predict(np.ones((1, 1, 4, 4)))[0].tobytes(), bool(builds)

    return run


def test_a_conversion_is_reused_until_it_is_damaged_or_the_weights_change(convert):
    fresh, _ = convert()
    assert convert() == (fresh, False)
    (stored,) = user_data_folder().rglob("*.zip")
    whole = stored.read_bytes()
    for damaged in (whole[:100], whole[:500] + b"?" + whole[501:]):
        stored.write_bytes(damaged)
        assert convert() == (fresh, True)
    assert convert("two")[1]


def test_those_who_convert_at_once_spoil_nothing_for_each_other(convert):
    with ThreadPoolExecutor(3) as pool:
        outputs = {output for output, _ in pool.map(convert, ["one"] * 3)}
    assert [convert()] == [(output, False) for output in outputs]
    assert len(list((user_data_folder() / "networks").iterdir())) == 1


def test_two_networks_are_never_built_at_once(convert):
    """Torch imports a module while it makes its first tensor, and a second thread then hangs it."""
    meeting = threading.Barrier(2)

    def build():
        with suppress(threading.BrokenBarrierError):
            meeting.wait(0.5)
        return small_network()

    def run(identity):
        return load_predictor(identity, build, SHAPES)(np.zeros((1, 1, 16, 16)))

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(run, ["one", "two"]))
    assert meeting.broken


def test_a_network_runs_although_its_conversion_cannot_be_stored(convert):
    (user_data_folder() / "networks").write_text("a file is in the way")
    assert convert() == convert()


WATCHED_RUN = """
import sys
attempts = []

def refuse(event, details):
    if event in ("socket.connect", "socket.getaddrinfo", "urllib.Request"):
        attempts.append(event)
        raise OSError("no network")

sys.addaudithook(refuse)
import numpy, torch
from mammoreader.engines.runtime import import_openvino, make_predictor
import_openvino()
make_predictor(torch.nn.Conv2d(1, 1, 1), [(1, 1, 4, 4)])(numpy.zeros((1, 1, 4, 4)))
loaded = [name for name, module in sys.modules.items() if module and "openvino_telemetry" in name]
print(attempts, loaded)
"""


def test_telemetry_is_never_loaded_and_nothing_is_sent():
    run = subprocess.run([sys.executable, "-c", WATCHED_RUN], capture_output=True, text=True)
    assert run.stdout.strip() == "[] []", run.stderr


FIRST_USE_TOGETHER = """
import sys, threading
from concurrent.futures import ThreadPoolExecutor
from mammoreader.engines.runtime import import_openvino

sys.setswitchinterval(1e-6)
together = threading.Barrier(8)

def first_use(_):
    to_dtype = import_openvino().Type.f32.to_dtype
    together.wait()
    return str(to_dtype())

print(*set(ThreadPoolExecutor(8).map(first_use, range(8))))
"""


def test_threads_that_first_use_openvino_together_do_not_hang():
    for _ in range(4):  # A process has one first use, and the threads do not always collide.
        run = subprocess.run(
            [sys.executable, "-c", FIRST_USE_TOGETHER], capture_output=True, text=True, timeout=60
        )
        assert run.stdout.strip() == "float32", run.stderr


def test_only_the_runtime_imports_openvino():
    sources = Path(mammoreader.__file__).parent.rglob("*.py")
    importers = [
        path.name
        for path in sources
        if any(f"{word} openvino" in path.read_text("utf-8") for word in ("import", "from"))
    ]
    assert importers == ["runtime.py"]
