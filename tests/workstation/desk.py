"""A workstation with no window: pictures in memory, and a stand-in for painting."""

import time
from dataclasses import replace

import numpy as np

from mammoreader.imaging.mammogram import Mammogram
from mammoreader.workstation.controls import Controls
from mammoreader.workstation.layout import Room
from mammoreader.workstation.pictures import Picture
from tests.imaging.dicom_samples import breast

VIEWS = ("R CC", "L CC", "R MLO", "L MLO")


def picture(name, pixels=None, mm=0.1, **facts):
    """Three dimensions are a stack's frames."""
    side, view = name.split()
    pixels = breast(wall="left" if side == "L" else "right") if pixels is None else pixels
    frames = np.reshape(pixels, (-1, *pixels.shape[-2:]))
    orientation = ("A", "F") if side == "L" else ("P", "F")
    windows = Mammogram.from_display(np.uint8([[0]])).transforms
    known = {"laterality": side, "view": view}

    def read(frame):
        return Mammogram(
            frames[frame], windows, spacing_mm=(mm, mm), orientation=orientation, **known
        )

    return Picture(read=read, frames=len(frames), **known, **facts)


class Desk(Controls):
    def __init__(self, pictures, user="reader", room=None):
        super().__init__(user)
        self.frames_drawn = []
        self.lightbox.resize(room or Room(1000, 800))
        self.lightbox.hang([replace(it, slot=slot) for slot, it in enumerate(pictures)])
        self.paint()

    def paint(self):
        """Draw each pane until it has all that it asked for."""
        lightbox, deadline = self.lightbox, time.monotonic() + 20
        while True:
            assert time.monotonic() < deadline
            for pane in lightbox.cells:
                pane.drawn()
            self.frames_drawn.append(lightbox.active.depth.frame)
            if not lightbox.feed.loading:
                return
            time.sleep(0.001)
            lightbox.feed.advance()

    def keys(self, names):
        for name in names.split():
            assert self.press(name), f"{name} did nothing"
            self.paint()

    def stroke(self, *places):
        tool = self.lightbox.active.grasp(*places[0])
        tool.press(*places[0])
        for place in places[1:]:
            tool.drag(*place)
        tool.release(*places[-1])

    @property
    def titles(self):
        """From the left of the screen to its right."""
        cells = self.lightbox.cells
        return [pane.picture.title for pane in sorted(cells, key=cells.get)]

    @property
    def text(self):
        return " | ".join(line for corner in self.captions(self.lightbox.active) for line in corner)
