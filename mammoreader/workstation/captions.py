"""The text in the corners of an image. It never names a file or a patient."""

from typing import NamedTuple

from mammoreader.workstation.depth import Depth
from mammoreader.workstation.pane import Pane

_BARS_MM = (50, 20, 10, 5, 2, 1)
_BAR_SHARE = 0.25


class Captions(NamedTuple):
    top: tuple[str, ...] = ()
    """The first line is the title."""
    bottom: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def captions(pane: Pane, blinded: bool, text: bool = True, findings: bool = True) -> Captions:
    """What the image is, how it is shown, and what to be wary of, which alone outlasts `text`.

    Someone `blinded` is told nothing of how the file was stored, which could betray its source.
    """
    picture, prepared = pane.picture, pane.prepared
    if picture is None or prepared is None:
        return Captions()
    signs = {
        "Reduced preview, still loading": prepared.is_preview,
        "For Processing: not for reading": picture.group == "raw",
        "Lossy compression": prepared.mammogram.lossy,
        "Flipped or turned by you": pane.pose != pane.first_pose,
    }
    warnings = tuple(words for words, holds in signs.items() if holds)
    if not text:
        return Captions(warnings=warnings)
    reoriented = not blinded and pane.pose == pane.first_pose and not pane.pose.is_as_stored
    top = [
        picture.title or ("" if blinded else "Side and view unknown"),
        picture.age,
        picture.label if picture.group != "raw" else "",
        _depth(pane.depth) if picture.frames > 1 else "",
        "Reoriented for hanging" if reoriented else "",
        *(pane.notes.values() if findings else ["Findings hidden"]),
    ]
    bottom = [_basis(pane) if pane.findings("ruler") else "", "" if blinded else _window(pane)]
    return Captions(tuple(filter(None, top)), (*filter(None, bottom), _size(pane)), warnings)


def scale_bar(pane: Pane) -> tuple[float, str] | None:
    """A round length to draw beside the image: its device pixels, and its words."""
    placement = pane.placement()
    if not (placement and pane.mammogram and pane.mammogram.spacing_mm):
        return None
    per_mm = placement.scale / min(pane.mammogram.spacing_mm)
    fitting = (mm for mm in _BARS_MM if mm * per_mm <= _BAR_SHARE * min(pane.viewport))
    mm = next(fitting, _BARS_MM[-1])
    return mm * per_mm, f"{mm // 10} cm" if mm >= 10 else f"{mm} mm"


def _depth(depth: Depth) -> str:
    """Millimetres are counted from the first frame."""
    frames = depth.shown or [depth.frame]  # None is shown in full while a preview stands in.
    first, last = frames[0], frames[-1]
    if first == last:
        place = f" · {first * depth.frame_mm:.1f} mm" if depth.frame_mm else ""
        return f"Frame {first + 1} of {depth.frames}{place}"
    place = (
        f" · {first * depth.frame_mm:.1f}–{last * depth.frame_mm:.1f} mm" if depth.frame_mm else ""
    )
    return f"Slab, frames {first + 1}–{last + 1} of {depth.frames}{place}"


def _basis(pane: Pane) -> str:
    assert pane.mammogram
    if not pane.mammogram.spacing_mm:
        return "No spacing: lengths are in pixels"
    return f"Lengths by {pane.mammogram.spacing_basis or 'the pixel spacing'}"


def _window(pane: Pane) -> str:
    assert pane.mammogram
    adjustment = pane.adjustment
    center, width = adjustment.center_and_width(pane.mammogram)
    name = adjustment.transform(pane.mammogram).name
    if adjustment.shift or adjustment.stretch != 1:
        name += ", adjusted"
    if adjustment.inverted:
        name += ", inverted"
    return f"{name} · C {center:.0f} W {width:.0f}"


def _size(pane: Pane) -> str:
    placement, life = pane.placement(), pane.true_scale()
    assert placement
    if placement.stored_size == placement.shape[::-1]:
        return "Full resolution, 1:1"
    share = f"{placement.scale:.0%} of full resolution"
    if life and abs(placement.scale / life - 1) < 0.005:
        return f"True size · {share}"
    return f"Fit · {share}" if pane.camera.zoom == 1 else share
