"""A case as a figure: its views as they hang, cut to the breast, with what was drawn on them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mammoreader.imaging.annotations import Annotation, Drawable, HeatMap
from mammoreader.imaging.breast import extent, find_breast, shrink
from mammoreader.imaging.display import display_bytes
from mammoreader.imaging.hanging import Pose, hanging_slots, standard_pose
from mammoreader.imaging.shapes import Shape
from mammoreader.report.style import styled_figure
from mammoreader.study.pictures import CaseImage
from mammoreader.study.review_layers import Layer, drawn_on

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

_WIDTH, _TALLEST_ROW, _ABREAST = 6.5, 3.6, 4
_MARGIN = 0.03
_BOXED_AT = 1024  # pixels a side: enough to place a box
_LINES = ("-", "--", "-.")
_POINTS = {"-": "+", "--": "x", "-.": "1", ":": "."}


class Panel(NamedTuple):
    """One view, on one frame if it is a stack."""

    image: CaseImage
    frame: int = 0

    @property
    def title(self) -> str:
        image = self.image
        depth = f"\nframe {self.frame + 1}" if image.stack else ""
        return " ".join(filter(None, (image.caption, image.mammogram.view_label))) + depth


def panels_of(images: Sequence[CaseImage], layers: Sequence[Layer]) -> list[Panel]:
    """In hanging order. A stack shows the frame of the first thing that is drawn on it."""
    panels = []
    for index in hanging_slots([image.mammogram for image in images]):
        if index is not None:
            image = images[index]
            drawn = drawn_on(image.slot, layers)
            frames = (each.shape.frame for each in drawn if isinstance(each, Annotation))
            panels.append(Panel(image, next(frames, image.stack.middle if image.stack else 0)))
    return panels


def case_figure(panels: Sequence[Panel], layers: Sequence[Layer], dpi: float = 300) -> "Figure":
    """The only words in it are the views' names, the layers' titles and their scores."""
    shown = {panel.image.slot for panel in panels}
    layers = [layer for layer in layers if shown & {slot for slot, _ in layer.drawn}]
    lines = [
        _LINES[[each.colour for each in layers[:place]].count(layer.colour) % len(_LINES)]
        for place, layer in enumerate(layers)
    ]
    views = [_View(panel, drawn_on(panel.image.slot, layers)) for panel in panels]
    abreast = min(len(views), _ABREAST)
    rows, key_rows = math.ceil(len(views) / abreast), math.ceil(len(layers) / abreast)
    spans = _spans(views)
    aspects = [view.size[0] / span for view, span in zip(views, spans, strict=True)]
    widths = [max(aspects[column::abreast]) for column in range(abreast)]
    height = min(_WIDTH / sum(widths), _TALLEST_ROW)
    size = max(height * sum(widths), 2), rows * (height + 0.25) + 0.2 * key_rows
    with styled_figure(*size, "".join(layer.title for layer in layers)) as figure:
        figure.set_facecolor("black")
        grid = figure.add_gridspec(rows, abreast, width_ratios=widths)
        for place, view in enumerate(views):
            axes = figure.add_subplot(grid[divmod(place, abreast)])
            view.show(axes, spans[place], widths[place % abreast], height * dpi)
            for layer, line in zip(layers, lines, strict=True):
                for drawable in drawn_on(view.panel.image.slot, [layer]):
                    view.draw(axes, drawable, line)
        if layers:
            keys = list(map(_key, layers, lines))
            titles = [layer.title for layer in layers]
            figure.legend(keys, titles, loc="outside lower center", ncols=abreast, labelcolor="w")
    return figure


def _spans(views: Sequence["_View"]) -> list[float]:
    """How many of its pixels each panel is tall, so that a breast has one scale beside its pair."""
    mammograms = [view.panel.image.mammogram for view in views]
    pitches = [each.spacing_mm[0] for each in mammograms if each.spacing_mm]
    if len(pitches) < len(views):
        pitches = [1 / max(each.shape) for each in mammograms]
    tallest = max(view.size[1] * pitch for view, pitch in zip(views, pitches, strict=True))
    return [tallest / pitch for pitch in pitches]


def _key(layer: Layer, line: str) -> "Line2D":
    from matplotlib.lines import Line2D

    kinds = {each.shape.kind if isinstance(each, Annotation) else "" for _, each in layer.drawn}
    marker = _POINTS[line] if "point" in kinds else ""
    return Line2D([], [], color=layer.colour, marker=marker, ls=line if kinds - {"point"} else "")


class _View:
    """Its axes count stored pixels, with x and y exchanged if the view hangs on its side."""

    def __init__(self, panel: Panel, drawn: Sequence[Drawable]) -> None:
        self.panel, (image, frame) = panel, panel
        self._pose: Pose = standard_pose(image.mammogram)
        pixels = image.stack.frame(frame) if image.stack else image.mammogram.pixels
        self._grey = display_bytes(replace(image.mammogram, pixels=pixels))
        shapes = [each.shape for each in drawn if isinstance(each, Annotation)]
        self._corners = _worth_showing(self._grey, shapes)
        self.size = self._posed(np.ptp(self._corners, axis=0))

    def show(self, axes: "Axes", span: float, aspect: float, dots: float) -> None:
        """In a panel that is `span` stored pixels tall, and `dots` on the page."""
        (left, top), (right, bottom) = self._corners
        crop = self._grey[top:bottom, left:right]
        reach = math.ceil(dots * self.size.max() / span)
        self._spread(axes, shrink(crop, reach), self._corners, cmap="gray", vmin=0, vmax=255)
        middle = self._posed(self._corners - 0.5).mean(axis=0)
        across, down = (middle + np.outer((-0.5, 0.5), (span * aspect, span))).T
        axes.set_xlim(*across[:: -1 if self._pose.mirrored else 1])
        axes.set_ylim(*down[:: 1 if self._pose.upended else -1])
        axes.set_autoscale_on(False)
        axes.set_axis_off()
        axes.set_title(self.panel.title, color="white")

    def draw(self, axes: "Axes", drawable: Drawable, line: str) -> None:
        from matplotlib.patheffects import withStroke

        if isinstance(drawable, HeatMap):
            values = drawable.values / (255 if drawable.values.dtype == np.uint8 else 1)
            heat = shrink(values.astype(np.float32), 512).clip(0, 1)
            whole = np.array([(0, 0), self._grey.shape[::-1]])
            alpha = drawable.opacity * np.minimum(2 * heat, 1)
            alpha = alpha.T if self._pose.transposed else alpha
            self._spread(axes, heat, whole, cmap="inferno", vmin=-0.4, vmax=1, alpha=alpha)
            return
        shape, casing = drawable.shape, [withStroke(linewidth=1.8, foreground="#00000099")]
        if shape.frame != self.panel.frame:
            line = ":"
        for path in shape.paths():
            marker = _POINTS[line] if len(path) == 1 else ""
            x, y = self._posed(path).T
            axes.plot(x, y, c=drawable.colour, ls=line, lw=0.9, marker=marker, path_effects=casing)
        if drawable.score is not None:
            corner = self._posed(np.array(shape.extent[:2]))
            axes.annotate(
                *(f"{drawable.score:.3g}", tuple(corner), (0, 3)),
                textcoords="offset points",
                color=drawable.colour,
                fontsize=7,
                path_effects=casing,
            )

    def _posed(self, points: NDArray[np.generic]) -> NDArray[np.float64]:
        return np.asarray(points[..., ::-1] if self._pose.transposed else points, float)

    def _spread(
        self, axes: "Axes", values: NDArray[np.generic], corners: NDArray[np.intp], **look: object
    ) -> None:
        (left, top), (right, bottom) = self._posed(corners - 0.5)
        values = values.T if self._pose.transposed else values
        axes.imshow(values, extent=(left, right, bottom, top), **look)  # type: ignore[arg-type]


def _worth_showing(grey: NDArray[np.uint8], shapes: Sequence[Shape]) -> NDArray[np.intp]:
    """The two corners of a box around the breast and the shapes."""
    step = max(1, max(grey.shape) // _BOXED_AT)
    breast = find_breast(shrink(grey[::step, ::step]) / 255).mask
    top, bottom, left, right = extent(breast if breast.any() else ~breast)
    size = np.array(grey.shape[::-1])
    points = np.array([(left, top), (right, bottom)]) * size / breast.shape[::-1]
    points = np.vstack([points, *(np.reshape(shape.extent, (2, 2)) for shape in shapes)])
    margin = _MARGIN * size.max()
    corners = np.array([points.min(axis=0) - margin, points.max(axis=0) + margin + 1])
    return np.asarray(np.clip(corners, 0, size), np.intp)
