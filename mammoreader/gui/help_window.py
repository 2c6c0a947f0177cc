"""The manual in a window: contents or search results on the left, and a page on the right."""

import re
from html import unescape

from PySide6.QtCore import QSignalBlocker, QSize, Qt, QUrl
from PySide6.QtGui import QImage, QKeySequence, QShortcut, QTextDocument
from PySide6.QtWidgets import (
    QHBoxLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QTextBrowser,
    QWidget,
)

from mammoreader.gui.application import room_for
from mammoreader.gui.widgets import button, stacked
from mammoreader.locations import manual_folder
from mammoreader.manual import READER_PAGES, Manual, topic_of

_SIZE, _LIST_WIDTH, _MARGIN = QSize(1180, 860), 290, 20
_MOST_FOUND = 60
_TOPIC = Qt.ItemDataRole.UserRole
_STYLE = """
h1, h2, h3, strong, th { color: #e4e8ee; }
h2, h3 { margin-top: 22px; }
p, li { line-height: 122%; }
a { color: #6cb4dc; }
code { color: #e8d5a8; }
pre { background: #1a1d22; white-space: pre-wrap; }
table { border-collapse: collapse; margin: 8px 0; }
th, td { border: 1px solid #333944; padding: 5px 8px; }
th { background: #1c1f24; text-align: left; }
"""


class HelpWindow(QWidget):
    def __init__(self, parent: QWidget, for_reader: bool) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.manual = Manual(for_reader)
        self.page = ""
        self._visited: list[tuple[str, int]] = []
        self.search = QLineEdit(placeholderText="Search the manual", clearButtonEnabled=True)
        self.entries = QListWidget()
        self.entries.setWordWrap(True)
        self.entries.setSpacing(2)
        self.entries.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.text = QTextBrowser(openLinks=False)
        self.text.setStyleSheet("QTextBrowser { font-size: 15px }")
        self.text.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.text.document().setDefaultStyleSheet(_STYLE)
        self.text.document().setDocumentMargin(_MARGIN)
        self.back = button("Back", self.go_back)
        self._lay_out()

        self.search.textChanged.connect(self._list)
        self.search.returnPressed.connect(self._next_found)
        self.entries.currentItemChanged.connect(self._choose)
        self.text.anchorClicked.connect(self._follow)
        keys = {"Esc": self.close, "Ctrl+F": self.search.setFocus, "Alt+Left": self.go_back}
        for key, act in keys.items():
            QShortcut(QKeySequence(key), self).activated.connect(act)
        self._list()
        self.text.setFocus()

    def go_to(self, topic: str) -> None:
        page, _, anchor = topic.partition("#")
        if self.page:
            self._visited.append((self.page, self.text.verticalScrollBar().value()))
        self._show(page if page in self.manual else READER_PAGES[0])
        if anchor:
            self.text.scrollToAnchor(anchor)

    def go_back(self) -> None:
        if self._visited:
            page, position = self._visited.pop()
            self._show(page)
            self.text.verticalScrollBar().setValue(position)

    def _lay_out(self) -> None:
        side = QWidget()
        side.setFixedWidth(_LIST_WIDTH)
        rows: list[list[QWidget]] = [[self.search], [self.entries]]
        side.setLayout(stacked([*rows, [self.back, button("Close", self.close)]], self.entries))
        row = QHBoxLayout(self)
        row.addWidget(side)
        row.addWidget(self.text, 1)
        self.resize(room_for(self).boundedTo(_SIZE))

    def _show(self, page: str) -> None:
        self.page, html = page, self.manual.html(page)
        self.text.clear()
        for source in re.findall(r'<img src="([^"]+)"', html):
            self._add_picture(unescape(source))
        html = html.replace("\n</code></pre>", "</code></pre>")
        # Qt would stretch a picture's line as it does a line of words.
        self.text.setHtml(html.replace("<p><img", '<p style="line-height: 100%"><img'))
        # Qt lays a long page out bit by bit, and until then would not scroll to its end.
        height = round(self.text.document().size().height())
        self.text.verticalScrollBar().setMaximum(max(0, height - self.text.viewport().height()))
        self.setWindowTitle(f"{self.manual.title(page)} – mammoreader Help")
        self.back.setEnabled(bool(self._visited))
        self._mark_words()
        if not self.search.text().strip():
            self._point_to(page)

    def _add_picture(self, source: str) -> None:
        """Qt would show it at full width, or else reduce it without smoothing."""
        picture, scaling = QImage(str(manual_folder() / source)), self.devicePixelRatioF()
        width = min(picture.width(), self.text.width() - 3 * _MARGIN)
        smoothly = Qt.TransformationMode.SmoothTransformation
        picture = picture.scaledToWidth(round(width * scaling), smoothly)
        picture.setDevicePixelRatio(scaling)
        self.text.document().addResource(
            QTextDocument.ResourceType.ImageResource, QUrl(source), picture
        )

    def _mark_words(self) -> None:
        marks, document = [], self.text.document()
        for word in self.search.text().split():
            cursor = document.find(word)
            while not cursor.isNull():
                marks.append(mark := QTextBrowser.ExtraSelection())
                mark.cursor = cursor
                mark.format.setBackground(self.palette().highlight())
                cursor = document.find(word, cursor)
        self.text.setExtraSelections(marks)

    def _list(self) -> None:
        with QSignalBlocker(self.entries):
            self.entries.clear()
        if words := self.search.text().split():
            self._list_found(words)
        else:
            self.text.setExtraSelections([])
            self._list_contents()

    def _list_contents(self) -> None:
        for chapter, pages in self.manual.chapters().items():
            self._add_entry(chapter.upper())
            for page in pages:
                self._add_entry(self.manual.title(page), page)
        self._point_to(self.page)

    def _point_to(self, page: str) -> None:
        with QSignalBlocker(self.entries):
            for row in range(self.entries.count()):
                if page and self.entries.item(row).data(_TOPIC) == page:
                    self.entries.setCurrentRow(row)

    def _list_found(self, words: list[str]) -> None:
        found = self.manual.search(" ".join(words))[:_MOST_FOUND]
        for passage in found:
            place = ": ".join(dict.fromkeys((passage.page_title, passage.heading)))
            self._add_entry(place, passage.topic).setToolTip(passage.excerpt(words[0]))
        if not found:
            self._add_entry("No section has all these words.")

    def _add_entry(self, words: str, topic: str = "") -> QListWidgetItem:
        entry = QListWidgetItem(words, self.entries)
        entry.setData(_TOPIC, topic)
        if not topic:
            entry.setFlags(Qt.ItemFlag.NoItemFlags)
            entry.setForeground(self.palette().placeholderText())
        return entry

    def _choose(self, entry: QListWidgetItem | None) -> None:
        if entry and (topic := entry.data(_TOPIC)):
            self.go_to(topic)

    def _next_found(self) -> None:
        if self.search.text().strip():
            self.entries.setCurrentRow((self.entries.currentRow() + 1) % self.entries.count())

    def _follow(self, link: QUrl) -> None:
        self.go_to(topic_of(link.toString(), self.page))
