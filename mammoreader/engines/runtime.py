"""Running a trained network fast: OpenVINO on the processor, or torch where there is a GPU.

A converted network is kept in the user's data folder, so later runs never import torch.
"""

import hashlib
import shutil
import sys
import tempfile
import threading
import warnings
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from mammoreader import __version__
from mammoreader.locations import user_data_folder
from mammoreader.outputs import new_file
from mammoreader.parallel import worker_count

if TYPE_CHECKING:
    from torch import nn

Floats = NDArray[np.float32]
Shapes = Sequence[Sequence[int]]
_KEPT_CONVERSIONS = 24
_PARTS = ("graph.xml", "graph.bin")
# Torch cannot trace on two threads at once, and hangs if two make its first tensors together.
_one_at_a_time = threading.Lock()
_first_use = threading.Lock()


class Predictor(Protocol):
    """Takes one array for each input of the network and gives one for each output."""

    def __call__(self, *inputs: NDArray[Any]) -> tuple[Floats, ...]: ...


def load_predictor(
    identity: str,
    build: Callable[[], "nn.Module"],
    shapes: Shapes,
    *,
    exact: bool = False,
    threads: int = 0,
) -> Predictor:
    """A predictor for the network that `build` loads, which is made ready when first called.

    `identity` stands for the network and its weights. `build` is called only if no conversion of
    that is stored, so import torch inside it. `shapes` has an example shape for each float32 input,
    negative where the size may vary: (-1, 1, -256, -256). `exact` keeps to float32 on processors
    that would use bfloat16. `threads` of 0 uses every core.
    """

    def build_alone() -> "nn.Module":
        with _one_at_a_time:
            return build()

    graph, on_gpu = cache(lambda: _stored_graph(identity, build_alone, shapes)), cache(build_alone)
    return _Pool(
        lambda: (
            TorchPredictor(on_gpu(), "cuda") if has_gpu() else _compiled(graph(), exact, threads)
        ),
        threads,
    )


def make_predictor(
    network: "nn.Module", shapes: Shapes, *, exact: bool = False, threads: int = 0
) -> Predictor:
    """As `load_predictor`, for a network in memory and one caller. Converting takes a second."""
    if has_gpu():
        return TorchPredictor(network, "cuda")
    return _compiled(_convert(network, shapes), exact, threads)


def has_gpu() -> bool:
    # Importing torch takes longer than most jobs, so ask it only where a driver is installed.
    if shutil.which("nvidia-smi") is None:
        return False
    import torch

    return torch.cuda.is_available()


def import_openvino() -> ModuleType:
    """The only way this program imports OpenVINO.

    A plain import reports itself to Intel through the `openvino_telemetry` package. With that
    package made unimportable, OpenVINO falls back to its own do-nothing stand-in.
    """
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    # It fills its tables of NumPy's types on first use, and hangs if two threads do so together.
    with _first_use:
        openvino.Tensor(np.zeros(1, np.float32)).element_type.to_dtype()
    module: ModuleType = openvino
    return module


class TorchPredictor:
    """Plain torch: what a GPU runs, and the reference that the fast path is checked against."""

    def __init__(self, network: "nn.Module", device: str = "cpu") -> None:
        self._network = network.eval().to(device)
        self._device = device

    def __call__(self, *inputs: NDArray[Any]) -> tuple[Floats, ...]:
        import torch

        with torch.inference_mode():
            tensors = [torch.tensor(x, dtype=torch.float32, device=self._device) for x in inputs]
            result = self._network(*tensors)
        outputs = (result,) if isinstance(result, torch.Tensor) else result
        return tuple(output.cpu().numpy() for output in outputs)


class _Pool:
    """Serves any thread. Predictors of one thread each run side by side; others take turns."""

    def __init__(self, make: Callable[[], Predictor], threads: int) -> None:
        self._make, self._making = make, threading.Lock()
        self._turns = threading.Semaphore(worker_count() if threads == 1 else 1)
        self._idle: list[Predictor] = []

    def __call__(self, *inputs: NDArray[Any]) -> tuple[Floats, ...]:
        with self._turns:
            with self._making:
                predict = self._idle.pop() if self._idle else self._make()
            outputs = predict(*inputs)
            self._idle.append(predict)
        return outputs


def _compiled(graph: Any, exact: bool, threads: int) -> Predictor:
    precision = {"INFERENCE_PRECISION_HINT": "f32"} if exact else {}
    settings = {"INFERENCE_NUM_THREADS": threads, "ENABLE_CPU_PINNING": False, **precision}
    request = import_openvino().Core().compile_model(graph, "CPU", settings).create_infer_request()

    def predict(*inputs: NDArray[Any]) -> tuple[Floats, ...]:
        arrays = [np.ascontiguousarray(array, dtype=np.float32) for array in inputs]
        return tuple(request.infer(arrays, share_inputs=True).to_tuple())

    return predict


def _convert(network: "nn.Module", shapes: Shapes) -> Any:
    import torch

    openvino = import_openvino()
    examples = tuple(torch.zeros([abs(size) for size in shape]) for shape in shapes)
    free = [openvino.PartialShape([max(size, -1) for size in shape]) for shape in shapes]
    with _one_at_a_time, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Tracing warns of its own deprecation.
        return openvino.convert_model(network.eval(), example_input=examples, input=free)


def _stored_graph(identity: str, build: Callable[[], "nn.Module"], shapes: Shapes) -> Any:
    """A conversion is one file, replaced whole and never kept open, so processes can share it.

    A fresh one is read back too: before it is saved, it rounds a little differently.
    """
    openvino = import_openvino()
    # The graph also depends on the code that builds it, which an editable install can change.
    code = sorted(file.stat().st_mtime for file in Path(__file__).parent.rglob("*.py"))
    facts = ascii((identity, shapes, __version__, openvino.__version__, code))
    path = (
        user_data_folder() / "networks" / f"{hashlib.sha256(facts.encode()).hexdigest()[:32]}.zip"
    )
    try:
        with zipfile.ZipFile(path) as stored:
            parts = [stored.read(name) for name in _PARTS]
    except (OSError, zipfile.BadZipFile, KeyError):  # Absent or damaged: it can be made again.
        with tempfile.TemporaryDirectory() as scratch:
            saved = [Path(scratch, name) for name in _PARTS]
            openvino.save_model(_convert(build(), shapes), saved[0], compress_to_fp16=False)
            parts = [file.read_bytes() for file in saved]
        with suppress(OSError):  # A full or read-only folder costs only time.
            _store(parts, path)
    return openvino.Core().read_model(*parts)


def _store(parts: Sequence[bytes], path: Path) -> None:
    with new_file(path, force=True) as scratch, zipfile.ZipFile(scratch, "w") as stored:
        for name, content in zip(_PARTS, parts, strict=True):
            stored.writestr(name, content)
    by_age = sorted(path.parent.glob("*.zip"), key=lambda file: file.stat().st_mtime)
    for stale in by_age[:-_KEPT_CONVERSIONS]:
        stale.unlink()
