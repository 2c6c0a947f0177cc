"""Running a trained network fast: OpenVINO on the processor, or torch where there is a GPU.

A converted network is kept in the user's data folder, so later runs never import torch.
"""

import hashlib
import inspect
import shutil
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from mammoreader import __version__
from mammoreader.locations import user_data_folder

if TYPE_CHECKING:
    from torch import nn

Floats = NDArray[np.float32]
Shapes = Sequence[Sequence[int]]
_KEPT_CONVERSIONS = 24
_tracing = threading.Lock()  # Torch cannot trace on two threads at once.


class Predictor(Protocol):
    """Takes one array for each input of the network and gives one for each output."""

    def __call__(self, *inputs: NDArray[Any]) -> tuple[Floats, ...]: ...


def load_predictor(
    weights: Path,
    build: Callable[[], "nn.Module"],
    shapes: Shapes,
    *,
    variant: str = "",
    exact: bool = False,
    threads: int = 0,
) -> Predictor:
    """A predictor for the network that `build` loads from `weights`.

    `build` is called only the first time, so import torch inside it. `shapes` has an example shape
    for each float32 input, negative where the size may vary: (-1, 1, -256, -256). `variant` tells
    apart different networks built from one weights file. `exact` keeps to float32 on processors
    that would use bfloat16. `threads` of 0 uses every core.
    """
    if has_gpu():
        return TorchPredictor(build(), "cuda")
    openvino = import_openvino()
    stored = _conversion_path(weights, build, f"{variant} {shapes} {openvino.__version__}")
    try:
        graph = openvino.Core().read_model(stored)
    except RuntimeError:  # Not converted yet, or damaged: either way it can be made again.
        graph = _convert(build(), shapes)
        _store(graph, stored)
    return _OpenVinoPredictor(graph, exact, threads)


def make_predictor(
    network: "nn.Module", shapes: Shapes, *, exact: bool = False, threads: int = 0
) -> Predictor:
    """As `load_predictor`, for a network in memory. Converting takes a second or two."""
    if has_gpu():
        return TorchPredictor(network, "cuda")
    return _OpenVinoPredictor(_convert(network, shapes), exact, threads)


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


class _OpenVinoPredictor:
    def __init__(self, graph: Any, exact: bool, threads: int) -> None:
        settings = {"INFERENCE_NUM_THREADS": threads, "ENABLE_CPU_PINNING": False}
        if exact:
            settings["INFERENCE_PRECISION_HINT"] = "f32"  # type: ignore[assignment]
        compiled = import_openvino().Core().compile_model(graph, "CPU", settings)
        self._request = compiled.create_infer_request()
        self._lock = threading.Lock()

    def __call__(self, *inputs: NDArray[Any]) -> tuple[Floats, ...]:
        arrays = [np.ascontiguousarray(array, dtype=np.float32) for array in inputs]
        with self._lock:
            return tuple(self._request.infer(arrays, share_inputs=True).to_tuple())


def _convert(network: "nn.Module", shapes: Shapes) -> Any:
    import torch

    openvino = import_openvino()
    examples = tuple(torch.zeros([abs(size) for size in shape]) for shape in shapes)
    free = [openvino.PartialShape([max(size, -1) for size in shape]) for shape in shapes]
    with _tracing, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Tracing warns of its own deprecation.
        return openvino.convert_model(network.eval(), example_input=examples, input=free)


def _conversion_path(weights: Path, build: Callable[[], object], details: str) -> Path:
    with weights.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    # The graph also depends on the code that builds it, which an editable install can change.
    code = sorted(Path(inspect.getfile(build)).parent.glob("*.py"))
    digest.update(f"{__version__} {details} {[file.stat().st_mtime for file in code]}".encode())
    return user_data_folder() / "networks" / digest.hexdigest()[:32] / "graph.xml"


def _store(graph: Any, path: Path) -> None:
    cache = path.parent.parent
    cache.mkdir(exist_ok=True)
    by_age = sorted(cache.iterdir(), key=lambda folder: folder.stat().st_mtime)
    for stale in [path.parent, *by_age[:-_KEPT_CONVERSIONS]]:
        shutil.rmtree(stale, ignore_errors=True)
    scratch = Path(tempfile.mkdtemp(dir=cache))
    import_openvino().save_model(graph, scratch / path.name, compress_to_fp16=False)
    try:
        scratch.rename(path.parent)
    except OSError:  # Another process stored the same conversion first.
        shutil.rmtree(scratch)
