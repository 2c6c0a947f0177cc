"""The text in the corners of an image. It never names a file or a patient."""

from collections.abc import Sequence

from mammoreader.gui.viewer.image_view import ImageView
from mammoreader.imaging.sources import ImageSource


def caption(view: ImageView, source: ImageSource, notes: Sequence[str], measuring: bool) -> None:
    """Say what the image is, how it is shown, and what a reader should be wary of."""
    if view.prepared is None:
        return
    mammogram = view.prepared.mammogram
    top = [source.view_label or "Side and view unknown"]
    if view.pose == view.first_pose and not view.pose.is_as_stored:
        top.append("Reoriented for hanging")
    if source.frames > 1:
        top.append(f"Frame {source.frame + 1} of {source.frames}")
    warnings = {
        "Reduced preview, still loading": view.prepared.is_preview,
        "For Processing: not for reading": source.for_processing,
        "Lossy compression": mammogram.lossy,
        "Flipped or turned by you": view.pose != view.first_pose,
    }
    bottom = [_window(view), _size(view)]
    if measuring:
        basis = mammogram.spacing_basis
        bottom.insert(0, f"Lengths by {basis}" if basis else "No spacing: lengths are in pixels")
    view.set_captions([*top, *notes], bottom, [text for text, holds in warnings.items() if holds])


def _window(view: ImageView) -> str:
    assert view.mammogram
    adjustment = view.adjustment
    center, width = adjustment.center_and_width(view.mammogram)
    name = adjustment.transform(view.mammogram).name
    if adjustment.shift or adjustment.stretch != 1:
        name += ", adjusted"
    if adjustment.inverted:
        name += ", inverted"
    return f"{name} · C {center:.0f} W {width:.0f}"


def _size(view: ImageView) -> str:
    placement, life = view.placement(), view.true_scale()
    assert placement
    if placement.stored_size == placement.shape[::-1]:
        return "Full resolution, 1:1"
    share = f"{placement.scale:.0%} of full resolution"
    if life and abs(placement.scale / life - 1) < 0.005:
        return f"True size · {share}"
    return f"Fit · {share}" if view.camera.zoom == 1 else share
