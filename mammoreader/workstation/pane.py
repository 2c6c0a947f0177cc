"""One image's place on the screen: its zoom, pan, window and frame, and what lies over it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Protocol

import numpy as np

from mammoreader.imaging.annotations import Drawable, check_fit
from mammoreader.imaging.display import UNADJUSTED, Adjustment
from mammoreader.imaging.hanging import Pose
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.imaging.shapes import Point
from mammoreader.workstation.camera import (
    WHOLE,
    Camera,
    Framing,
    Placement,
    Region,
    Size,
    fit_scales,
    levelled,
    posed,
)
from mammoreader.workstation.depth import Depth
from mammoreader.workstation.notice import Notice
from mammoreader.workstation.pictures import Picture
from mammoreader.workstation.pyramid import Prepared

Interaction = Literal["zoom", "pan", "window", "invert", "frame"]

_LARGEST_SCALE = 32


class PointerTool(Protocol):
    """Takes over the left button. Places are in stored pixels, and may lie outside the image."""

    def press(self, x: float, y: float) -> None: ...
    def drag(self, x: float, y: float) -> None: ...
    def release(self, x: float, y: float) -> None: ...


@dataclass(frozen=True)
class Look:
    """All that the user has done to a pane's view."""

    camera: Camera
    pinned_scale: float | None
    adjustment: Adjustment
    frame: int
    slab_mm: float


class Pane:
    """Lengths on the screen are device pixels."""

    def __init__(self) -> None:
        self.changed: Notice[[]] = Notice()
        """It must be drawn again."""
        self.drawn: Notice[[]] = Notice()
        self.pressed: Notice[[]] = Notice()
        self.clicked: Notice[[float, float]] = Notice()
        self.double_clicked: Notice[[]] = Notice()
        self.interacted: Notice[[Interaction]] = Notice()
        """The user changed the view."""
        self.viewport: Size = (1, 1)
        self.pixels_per_mm = 1.0
        """Of the monitor, as it reports itself."""
        self.companions: Sequence[Pane] = ()
        """The panes, this one among them, that are fitted at one scale."""
        self.fits_breast = True
        self.draws = False
        """Whether the left button draws."""
        self.grasp: Callable[[float, float], PointerTool | None] = lambda x, y: None
        """What a press at a place would draw or move, when there is no `tool`."""
        self.assign(None)

    def assign(self, picture: Picture | None, message: str = "") -> None:
        """Start afresh for a picture whose pixels are yet to come, or with none."""
        self.picture, self.message = picture, message
        self.prepared: Prepared | None = None
        self.pose = self.first_pose = Pose()
        self.region: Region | None = None
        """The part of the stored image that is fitted. It stays as frames come and go."""
        self._levelled: Region = WHOLE
        self.camera, self.adjustment = Camera(), UNADJUSTED
        self.depth = Depth(picture.frames, picture.frame_mm) if picture else Depth()
        self.layers: dict[str, tuple[Drawable, ...]] = {}
        self.notes: dict[str, str] = {}
        """A line of text for each layer."""
        self.handles: Sequence[Point] = ()
        """Where the selected shape can be reshaped; the keys move the first."""
        self.tool: PointerTool | None = None
        self.lens: Point | None = None
        self.in_motion = False
        """Being zoomed or scrolled, and so drawn as a draft until `settle`."""
        self._pinned_scale: float | None = None
        self._replaced: Framing | None = None
        self.changed()

    def show(self, prepared: Prepared | None) -> None:
        """Show these pixels, such as the next frame, through the same zoom, pan and window."""
        self.prepared = prepared
        if prepared and self.region is None:
            self.pose = self.first_pose = prepared.pose
            self.region = self._levelled = framing_of(prepared, self.fits_breast).region
        if prepared and self._replaced:
            self._take_region_of(self._replaced)
        self.message = "" if prepared else self.message
        refit(self.companions or (self,))

    def stand_in_for(self, other: "Pane") -> None:
        """When next shown, show the place that another image of the same view does."""
        self._replaced = other.framing
        self.jump(other.camera)

    @property
    def mammogram(self) -> Mammogram | None:
        return self.prepared.mammogram if self.prepared else None

    @property
    def framing(self) -> Framing | None:
        return Framing(self.mammogram, self.pose, self._levelled) if self.mammogram else None

    @property
    def look(self) -> Look:
        depth = self.depth
        return Look(self.camera, self._pinned_scale, self.adjustment, depth.goal, depth.slab_mm)

    def restore(self, look: Look) -> None:
        self.adjustment, self.depth.slab_mm = look.adjustment, look.slab_mm
        self.depth.leap(look.frame)
        self.jump(look.camera, look.pinned_scale)

    def set_findings(self, findings: Sequence[Drawable], layer: str = "", note: str = "") -> None:
        """Replace one layer. All layers go when the picture does."""
        if self.mammogram:
            for finding in findings:
                check_fit(finding, self.mammogram.shape)
        self.layers[layer], self.notes[layer] = tuple(findings), note
        self.changed()

    def findings(self, layer: str = "") -> tuple[Drawable, ...]:
        return self.layers.get(layer, ())

    def resize(self, viewport: Size) -> None:
        self.viewport = viewport
        self._update()

    def fit_scale(self) -> float:
        """Device pixels to an image pixel when the zoom is 1."""
        framings = {each: it for each in self.companions or (self,) if (it := each.framing)}
        scales = fit_scales(list(framings.values()), self.viewport) if framings else []
        return dict(zip(framings, scales, strict=True)).get(self, 1.0)

    def true_scale(self) -> float | None:
        """The scale at which a millimetre is one, if the monitor reports its size truly."""
        spacing_mm = self.mammogram.spacing_mm if self.mammogram else None
        return min(spacing_mm) * self.pixels_per_mm if spacing_mm else None

    def placement(self) -> Placement | None:
        framing = self.framing
        return framing.placed(self.fit_scale(), self.camera, self.viewport) if framing else None

    def fitted(self, part: Region = WHOLE) -> Region:
        """Where a part of the stored image lies in the viewport when the zoom is 1."""
        framing = self.framing
        return framing.fitted(self.fit_scale(), self.viewport, part) if framing else WHOLE

    def set_pose(self, pose: Pose) -> None:
        if replace(pose, wall=self.first_pose.wall) == self.first_pose:
            pose = self.first_pose  # Turning forgets where the chest wall is.
        if pose.wall != self.pose.wall:
            self.camera = self.camera.mirrored()
        self.pose = pose
        refit(self.companions or (self,))

    def set_camera(self, camera: Camera) -> None:
        if camera.zoom != self.camera.zoom:
            self._pinned_scale, self.in_motion = None, True
        self.camera = camera
        self._update()

    def jump(self, camera: Camera, pinned_scale: float | None = None) -> None:
        """Go to a camera at full quality. A pinned scale, such as 1:1, outlasts resizing."""
        self.camera, self._pinned_scale, self.in_motion = camera, pinned_scale, False
        self._update()

    def settle(self) -> None:
        self.in_motion = False
        self.changed()

    def fit(self) -> None:
        self.jump(Camera())

    def reset(self) -> None:
        """Back to how it was first shown. Findings stay."""
        self.set_pose(self.first_pose)
        self.adjustment = UNADJUSTED
        self.fit()

    def zoom_by(self, factor: float, about: Point | None = None) -> None:
        """Zoom, holding still a place in the viewport (by default its centre)."""
        fit, before = self.fit_scale(), self.camera.zoom
        left, top, right, bottom = self.fitted()
        all_in_view = 1 / max(right - left, 2 * bottom - 1, 1 - 2 * top, 1)
        least = 1 if before > 1.001 else min(all_in_view, 1 / fit, before)
        zoom = min(max(before * factor, least), max(_LARGEST_SCALE / fit, 1))
        if about:
            held = about[0] / self.viewport[0], about[1] / self.viewport[1]
        else:
            # On a fitted image the centre of the viewport may be air; the breast's own is not.
            held = self._fitted_centre() if self.camera == Camera() else (0.5, 0.5)
        camera = self.camera.zoomed(zoom, held)
        self._move(camera.tidied(self.pose.wall) if zoom < before else camera, "zoom")

    def pan_by(self, right: float, down: float) -> None:
        zoom, (width, height) = self.camera.zoom, self.viewport
        x, y = self.camera.x - right / width / zoom, self.camera.y - down / height / zoom
        self._move(Camera(zoom, x, y), "pan")

    def zoom_to(self, extent: tuple[float, float, float, float]) -> None:
        """Fill the view with (left, top, right, bottom) in stored pixels, with some room around."""
        left, top, right, bottom = extent
        width, height = max(abs(right - left), 1), max(abs(bottom - top), 1)
        if self.pose.transposed:
            width, height = height, width
        across, down = self.viewport
        fit = self.fit_scale()
        scale = max(min(0.7 * across / width, 0.7 * down / height, max(3, 2 * fit)), fit)
        self.look_at((left + right) / 2, (top + bottom) / 2, scale)

    def look_at(self, x: float, y: float, scale: float) -> None:
        """Centre a stored pixel at `scale` device pixels to an image pixel."""
        if self.mammogram:
            rows, columns = self.mammogram.shape
            across, down, _, _ = self.fitted(((x + 0.5) / columns, (y + 0.5) / rows) * 2)
            self.jump(Camera(scale / self.fit_scale(), across, down), scale)

    def middle(self) -> Point:
        """The stored pixel in the middle of as much of the breast as is in view."""
        placement, (width, height) = self.placement(), self.viewport
        assert placement
        rows, columns = placement.shape
        left, top, right, bottom = self.region or WHOLE
        corners = [(left * columns, top * rows), (right * columns, bottom * rows)]
        shown = np.clip([placement.to_viewport(*each) for each in corners], 0, (width, height))
        return placement.to_stored(*shown.mean(axis=0))

    def keep_in_view(self, x: float, y: float) -> None:
        """Pan just enough that a stored pixel is on screen."""
        if placement := self.placement():
            place = np.array(placement.to_viewport(x, y))
            right, down = np.clip(place, 0, self.viewport) - place
            if right or down:
                self.pan_by(float(right), float(down))

    def set_scale(self, scale: float) -> None:
        """Show `scale` device pixels to an image pixel; 1 is full resolution."""
        camera = self.camera
        if camera == Camera():
            x = {"left": 0.0, "right": 1.0, None: self._fitted_centre()[0]}[self.pose.wall]
            camera = replace(camera, x=x)
        self.jump(replace(camera, zoom=scale / self.fit_scale()).tidied(self.pose.wall), scale)

    def adjust_window(self, wider: float, darker: float) -> None:
        """Widen the window by a factor of 2**wider, and move its centre by `darker` widths."""
        self._adjust(self.adjustment.dragged(wider, darker), "window")

    def set_preset(self, index: int) -> None:
        """Apply one of the mammogram's transforms, unchanged. After the last comes the first."""
        offered = len(self.mammogram.transforms) if self.mammogram else 1
        self._adjust(Adjustment(index % offered, inverted=self.adjustment.inverted), "window")

    def toggle_invert(self) -> None:
        self._adjust(replace(self.adjustment, inverted=not self.adjustment.inverted), "invert")

    def scroll(self, frames: int) -> None:
        """Go on or back through a stack, showing every frame on the way."""
        self.depth.scroll(frames)
        self.changed()
        self.interacted("frame")

    def show_frame(self, frame: int) -> None:
        self.depth.leap(frame)
        self.changed()
        self.interacted("frame")

    def _take_region_of(self, other: Framing) -> None:
        """Images of one detector's field line up exactly; others line up by the breast."""
        self._replaced, own = None, self.framing
        assert own
        proportions = [width / height for width, height in (own.size, other.size)]
        upright = not (own.pose.transposed or other.pose.transposed)
        if upright and math.isclose(*proportions, rel_tol=0.01):
            self.region = posed(posed(other.region, other.pose), own.pose)

    def _fitted_centre(self) -> Point:
        left, top, right, bottom = self.fitted(self.region or WHOLE)
        return (left + right) / 2, (top + bottom) / 2

    def _update(self) -> None:
        if self._pinned_scale and self.prepared:
            self.camera = replace(self.camera, zoom=self._pinned_scale / self.fit_scale())
        self.changed()

    def _move(self, camera: Camera, kind: Interaction) -> None:
        """Take a camera from the user, but never one that loses the image from the viewport."""
        if self.prepared:
            left, top, right, bottom = self.fitted()
            slack = 0.5 / camera.zoom - min(0.1 / camera.zoom, right - left, bottom - top)
            x = min(max(camera.x, left - slack), right + slack)
            y = min(max(camera.y, top - slack), bottom + slack)
            self.set_camera(Camera(camera.zoom, x, y))
            self.interacted(kind)

    def _adjust(self, adjustment: Adjustment, kind: Interaction) -> None:
        if self.prepared:
            self.adjustment = adjustment
            self.changed()
            self.interacted(kind)


def refit(panes: Sequence[Pane]) -> None:
    """Each pane's size and region count towards its companions' scale and height."""
    own = {it: Framing(it.mammogram, it.pose, it.region or WHOLE) for it in panes if it.mammogram}
    for pane, framing in own.items():
        pane._levelled = levelled(framing, list(own.values()))
    for pane in panes:
        pane._update()


def framing_of(prepared: Prepared, fits_breast: bool) -> Framing:
    """With no known chest wall only pure black is left out, so that all of an arm's look alike."""
    region = WHOLE
    if fits_breast:
        region = prepared.tissue if prepared.pose.wall else prepared.unpadded
    return Framing(prepared.mammogram, prepared.pose, region)


def reduce_to_fit(frames: Sequence[Prepared], viewport: Size, fits_breasts: bool) -> None:
    """Do now the averaging that these will need when they hang together."""
    own = [framing_of(each, fits_breasts) for each in frames]
    framings = [replace(each, region=levelled(each, own)) for each in own]
    scales = fit_scales(framings, viewport)
    for prepared, framing, scale in zip(frames, framings, scales, strict=True):
        prepared.reduce_for(framing.placed(scale, Camera(), viewport))
