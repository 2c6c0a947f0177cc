"""Drives the real reading window as a reader would: by keys and clicks."""

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from mammoreader.gui.reading.introduction import DisplayCheckPage
from mammoreader.gui.reading.window import ReadingWindow

NAMED_KEYS = {
    "\n": Qt.Key.Key_Return,
    "\b": Qt.Key.Key_Backspace,
    "\t": Qt.Key.Key_Tab,
    "\x1b": Qt.Key.Key_Escape,
}


class Reader:
    def __init__(self, qtbot, path, name=None):
        self.window = ReadingWindow(path, name)
        self.page = self.window.case_page
        qtbot.addWidget(self.window)
        self.window.resize(1366, 768)
        self.window.show()
        self.window.activateWindow()
        qtbot.waitUntil(self.window.isActiveWindow)

    @property
    def current(self):
        return self.window.runner.current

    @property
    def title(self):
        return self.window.text_page and self.window.text_page.title.text()

    @property
    def mammograms(self):
        return [
            view.pane.prepared.mammogram
            for view in self.page.workstation.views
            if view.pane.prepared
        ]

    def press(self, keys):
        """Each key goes to the widget that has the focus, with no wait in between."""
        for key in keys:
            QTest.keyClick(self.window.focusWidget() or self.window, NAMED_KEYS.get(key, key))

    def keys(self, *names):
        """By their names in the table of commands."""
        for name in names:
            QTest.keySequence(self.window.focusWidget(), QKeySequence(name))

    def click(self, widget, point=None):
        where = () if point is None else (Qt.KeyboardModifier.NoModifier, point)
        QTest.mouseClick(widget, Qt.MouseButton.LeftButton, *where)

    def settle(self):
        """Wait until a case or a page of words is on show."""
        deadline = QTimer(singleShot=True, interval=20_000)
        deadline.start()
        while not (self.window.text_page or self.current):
            assert deadline.isActive(), "the window stayed blank"
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        QApplication.processEvents()

    def answer(self, keys):
        self.press(keys + "\n")
        self.settle()

    def start(self):
        """Pass the introductory pages."""
        for _ in range(3):
            if page := self.window.text_page:
                self.answer(page.digits if isinstance(page, DisplayCheckPage) else "")
        return self
