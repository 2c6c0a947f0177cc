"""Launch to first picture, against napari, on a 4096 x 3328 uncompressed DICOM file.

Each program starts in a new process and is timed until it has painted the image once. napari
needs OpenGL and an environment of its own, with PySide6 and pydicom:

    python -m tests.benchmarks.bench_viewer_launch NAPARI_PYTHON

Without a screen, put `xvfb-run -s "-screen 0 1920x1080x24"` in front.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from pydicom import uid

from tests.benchmarks.full_size_images import full_size_pixels, write_full_size
from tests.benchmarks.timing import median_seconds, print_ratio

OURS = """
import os, sys
from mammoreader.cli.main import main
from mammoreader.gui.workstation.canvas import Canvas

paint = Canvas.paintEvent

def paint_and_leave(canvas, event):
    paint(canvas, event)
    if canvas.pane.prepared:
        os._exit(0)

Canvas.paintEvent = paint_and_leave
main(["view", sys.argv[1]])
sys.exit("no picture was painted")
"""

NAPARI = """
import os, sys
import napari, pydicom

viewer = napari.Viewer(show=False)
viewer.add_image(pydicom.dcmread(sys.argv[1]).pixel_array, contrast_limits=(100, 3900))
viewer.window._qt_viewer.canvas.events.draw.connect(lambda event: os._exit(0), position="last")
viewer.show()
napari.run()
sys.exit("no picture was painted")
"""


def main():
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "image.dcm"
        write_full_size(path, full_size_pixels(), uid.ExplicitVRLittleEndian)
        ours, theirs = median_seconds(
            lambda: subprocess.run([sys.executable, "-c", OURS, path], check=True),
            lambda: subprocess.run([sys.argv[1], "-c", NAPARI, path], check=True),
            repeats=3,
        )
    print_ratio("launch to first picture, against napari", ours, theirs, 3)


if __name__ == "__main__":
    main()
