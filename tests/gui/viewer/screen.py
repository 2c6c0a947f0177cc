"""Reading back what a widget paints, and moving the mouse over it."""

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QImage, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QApplication

from mammoreader.gui.workstation.image_view import ImageView
from mammoreader.workstation.pane import Pane
from mammoreader.workstation.pyramid import prepare

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
PLAIN = Qt.KeyboardModifier.NoModifier


def colours(widget):
    image = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGBA8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3]


def greys(widget):
    return colours(widget)[..., 1]


def centre_of(weights):
    """The (x, y) centroid, where the first pixel spans 0 to 1."""
    y, x = np.indices(weights.shape) + 0.5
    return np.average(x, weights=weights), np.average(y, weights=weights)


def drag(widget, start, end, button=LEFT):
    steps = [
        (QEvent.Type.MouseButtonPress, start, button, button),
        (QEvent.Type.MouseMove, end, Qt.MouseButton.NoButton, button),
        (QEvent.Type.MouseButtonRelease, end, button, Qt.MouseButton.NoButton),
    ]
    for kind, place, changed, held in steps:
        point = place if isinstance(place, QPointF) else QPointF(*place)
        QApplication.sendEvent(widget, QMouseEvent(kind, point, point, changed, held, PLAIN))


def wheel(widget, place, notches, modifiers=PLAIN):
    point, turn = QPointF(*place), QPoint(0, round(120 * notches))
    none, phase = Qt.MouseButton.NoButton, Qt.ScrollPhase.NoScrollPhase
    event = QWheelEvent(point, point, QPoint(), turn, none, modifiers, phase, False)
    QApplication.sendEvent(widget, event)


def lone_view(qtbot, image, size):
    """One pane with no workstation around it, and so with no text."""
    view = ImageView(Pane())
    if qtbot:
        qtbot.addWidget(view)
    view.resize(*size)
    view.show()
    show_afresh(view, image)
    return view


def show_afresh(view, image):
    view.pane.assign(None)
    view.pane.show(prepare(image))


def text(view):
    return "\n".join(line for corner in view.captions() for line in corner)
