"""A 60-frame 2457 x 1996 stack in the viewer at 2048 x 2560, against `stock_viewer`.

Scrolling runs from the first frame to the last and back, and counts only if every frame is painted.
The baseline has pydicom's whole array in memory already. It is timed as it is elsewhere, through
`apply_voi_lut`, and also with the item's own levels alone, which suits only a linear window.
Run it under `xvfb-run -s "-screen 0 4400x2800x24"` to include handing each frame to the X server.
"""

import tempfile
import time
from pathlib import Path

import cv2
import pydicom
from pydicom import uid
from pydicom.encaps import encapsulate
from pydicom.pixels import apply_voi_lut

from mammoreader.gui.application import themed_application
from tests.benchmarks.bench_viewer import open_in, settle, sized_window
from tests.benchmarks.full_size_images import VIEWPORTS, full_size_pixels
from tests.benchmarks.stock_viewer import StockViewer, painted, run_until
from tests.benchmarks.timing import median_seconds, print_ratio
from tests.imaging.dicom_samples import ENCODERS
from tests.imaging.stacks import stack_pixels, write_stack

FRAMES, ROWS, COLUMNS = 60, 2457, 1996
_DIFFERENT_FRAMES = 4


def full_size_frames(side="L"):
    tissue = cv2.resize(full_size_pixels(), (COLUMNS, ROWS), interpolation=cv2.INTER_AREA) >> 2
    return stack_pixels(_DIFFERENT_FRAMES, tissue=tissue if side == "L" else tissue[:, ::-1])


def write_full_stack(path, frames, syntax, side="L", view="MLO", **header):
    """A few frames are repeated, to spare the encoding; each is still decoded by itself."""
    small = stack_pixels(FRAMES, tissue=frames[0, :8, :8])
    dataset = pydicom.dcmread(write_stack(path, small, side, view, syntax, **header))
    dataset.Rows, dataset.Columns = frames.shape[1:]
    if syntax.is_compressed:
        streams = [bytes(ENCODERS[syntax](frame, 10)) for frame in frames]
        dataset.PixelData = encapsulate(streams * (FRAMES // len(frames)))
    else:
        dataset.PixelData = frames.tobytes() * (FRAMES // len(frames))
    dataset.save_as(path)
    return path


def scroll_through(view, direction):
    pane, seen = view.pane, set()
    end = FRAMES - 1 if direction > 0 else 0
    expected = set(range(pane.depth.frame + direction, end + direction, direction))
    pane.scroll(direction * FRAMES)
    painted(view, lambda: seen.add(pane.depth.frame) or pane.depth.frame == end)
    assert seen >= expected, "a frame was skipped"


def scrolling(window, path):
    view = open_in(window, path)
    settle(window)
    scroll_through(view, -1)
    stock, dataset = StockViewer(VIEWPORTS[1]), pydicom.dcmread(path)
    stock.widget.move(window.width() + 10, 0)
    array = dataset.pixel_array
    dataset.update(dataset.SharedFunctionalGroupsSequence[0].FrameVOILUTSequence[0])

    def theirs(shown):
        for frame in (*range(1, FRAMES), *range(FRAMES - 2, -1, -1)):
            stock.item.setImage(shown(array[frame]), levels=(0, 1023))
            painted(stock.widget.viewport())

    times = median_seconds(
        lambda: (scroll_through(view, 1), scroll_through(view, -1)),
        lambda: theirs(lambda frame: apply_voi_lut(frame, dataset)),
        lambda: theirs(lambda frame: frame),
        repeats=1,
    )
    ours, with_window, levels_only = (each / (2 * FRAMES - 2) for each in times)
    print(f"scrolling: {1 / ours:.0f} frames a second (goal 60)")
    print_ratio("a frame", ours, with_window, 3)
    print_ratio("a frame, against the item's levels alone", ours, levels_only, 3)
    stock.widget.close()
    window.stage.press("J")
    settle(window)
    (slab,) = median_seconds(lambda: (scroll_through(view, 1), scroll_through(view, -1)), repeats=1)
    print(f"scrolling a 5 mm slab: {(2 * FRAMES - 2) / slab:.0f} frames a second", flush=True)


def opening(name, window, path):
    start = time.perf_counter()
    view = open_in(window, path)
    first = time.perf_counter() - start
    if view.pane.prepared.is_preview:
        painted(view, lambda: not view.pane.prepared.is_preview)
    whole = time.perf_counter() - start
    scroll_through(view, 1)
    rate = (FRAMES // 2 - 1) / (time.perf_counter() - start - whole)
    print(
        f"{name}: first frame in {first:.2f} s (goal 0.3), at full resolution in {whole:.2f} s; "
        f"{rate:.0f} frames a second while it is still being decoded",
        flush=True,
    )
    window.open([])
    run_until(lambda: not window.exams.scanning)
    time.sleep(1)  # For the frames that were under way.


def main():
    themed_application()
    frames, window = full_size_frames(), sized_window(VIEWPORTS[1])
    syntaxes = {"JPEG Lossless": uid.JPEGLosslessSV1, "JPEG 2000": uid.JPEG2000Lossless}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        scrolling(window, write_full_stack(folder / "plain", frames, uid.ExplicitVRLittleEndian))
        for name, syntax in syntaxes.items():
            opening(name, window, write_full_stack(folder / name, frames, syntax))
        window.close()


if __name__ == "__main__":
    main()
