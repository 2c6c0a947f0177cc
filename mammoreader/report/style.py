"""The one look of every figure, and saving a figure as SVG or 300 dpi PNG."""

import io
import logging
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mammoreader.outputs import write_file
from mammoreader.report.fonts import BASE_FAMILY, fallback_fonts

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
SKY, PURPLE, GREY = "#56B4E9", "#CC79A7", "#8A8F98"
COLOURS = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY)
INK = "#22262B"

_SETTINGS: dict[Any, Any] = {
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.edgecolor": INK,
    "axes.linewidth": 0.7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.constrained_layout.use": True,
    "figure.constrained_layout.h_pad": 0.07,
    "figure.constrained_layout.w_pad": 0.07,
    "legend.frameon": False,
    "lines.linewidth": 1.5,
    "svg.hashsalt": "mammoreader",
    # A user's "$" is a dollar sign, not the start of a formula.
    "text.parse_math": False,
}
_LEFT_OUT = {"png": ["Software"], "svg": ["Date", "Creator"], "pdf": ["CreationDate", "Creator"]}
# Matplotlib's settings are global, and the window draws figures on worker threads.
_DRAWING = threading.RLock()
# A fallback font often has no bold, and matplotlib would say so for every label.
logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)


@contextmanager
def figure_style(text: str = "") -> Iterator[None]:
    from cycler import cycler
    from matplotlib import rc_context

    families = dict.fromkeys([BASE_FAMILY, *(name for name, _ in fallback_fonts(text).values())])
    settings = {**_SETTINGS, "axes.prop_cycle": cycler(color=COLOURS), "font.family": [*families]}
    with _DRAWING, rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


@contextmanager
def styled_figure(width: float = 6.5, height: float = 3.5, text: str = "") -> Iterator["Figure"]:
    """A new figure, sized in inches. Draw on it inside the block.

    `text` holds any names it will show, so that fonts for their script can be found.
    """
    from matplotlib.figure import Figure

    with figure_style(text):
        yield Figure(figsize=(width, height))


def figure_bytes(figure: "Figure", kind: str = "png", dpi: float = 300) -> bytes:
    buffer = io.BytesIO()
    with figure_style():
        figure.savefig(buffer, format=kind, dpi=dpi, metadata=dict.fromkeys(_LEFT_OUT[kind]))
    return buffer.getvalue()


def save_figure(figure: "Figure", path: Path, force: bool = False) -> list[Path]:
    """Write a `.png` or `.svg`; a path with neither suffix gets both."""
    kinds = (".png", ".svg")
    targets = [path] if path.suffix in kinds else [path.with_name(path.name + s) for s in kinds]
    for target in targets:
        write_file(target, figure_bytes(figure, target.suffix[1:]), force)
    return targets
