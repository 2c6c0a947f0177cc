"""The window of `mammoreader view`, and what it offers its panels."""

import importlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import (
    QComboBox,
    QDockWidget,
    QFileDialog,
    QInputDialog,
    QMainWindow,
    QSizePolicy,
    QWidget,
)

from mammoreader.collection.account import LeftOut
from mammoreader.collection.patients import Exam
from mammoreader.errors import UserError
from mammoreader.gui.application import show_error
from mammoreader.gui.viewer import commands
from mammoreader.gui.viewer.exam_list import Entry, ExamList, opening_frame, title
from mammoreader.gui.viewer.loader import Loader
from mammoreader.gui.viewer.stage import Shown, Stage, ToolMaker
from mammoreader.gui.viewer.user_overlays import UserOverlays
from mammoreader.gui.widgets import label
from mammoreader.imaging.annotations import (
    Drawable,
)
from mammoreader.imaging.hanging import exam_pages
from mammoreader.imaging.sources import ImageSource
from mammoreader.outputs import new_file

__all__ = ["Shown", "ViewerWindow"]

_PANELS = {
    "Calcification": ("bac_panel", "BacPanel"),
    "Classifier": ("classifier_panel", "ClassifierPanel"),
    "Histogram": ("histogram_panel", "HistogramPanel"),
}
_PANEL_WIDTH = 340
_WELCOME = "Drop mammograms or a folder here, or press Ctrl+O.\nPress ? for the shortcuts."
_STYLE = """
QToolBar { border: none; padding: 3px; spacing: 2px; }
QToolBar QToolButton { padding: 5px 9px; border: none; border-radius: 5px; }
QToolBar QToolButton:hover { background: #2c313a; }
QToolBar QToolButton:checked { background: #2b6485; color: #f2f5f8; }
"""


class ViewerWindow(QMainWindow):
    """A panel is built as `Panel(window)`, and its `activate()` is called on each of its keys."""

    shown_changed = Signal()
    active_changed = Signal()
    display_changed = Signal()
    """The active image's window has changed."""
    tool_changed = Signal()
    clicked = Signal(object, float, float)

    def __init__(self, paths: Sequence[str | Path] = (), overlay: Path | None = None) -> None:
        super().__init__()
        self.setWindowTitle("mammoreader")
        self.setAcceptDrops(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.resize(self.screen().availableSize() * 0.9)
        self.exam: Exam | None = None
        self.panels: dict[str, Any] = {}
        self._pages: list[tuple[ImageSource, ...]] = []
        self._page = 0
        self.loader = Loader(self)
        self.stage = Stage(self.loader)
        self.exams = ExamList(self.loader)
        self._overlays = UserOverlays(self.stage)
        if paths:
            self.open(paths, overlay)
        else:
            self.stage.show_message(_WELCOME)
        self._build()
        self._connect()

    @property
    def shown(self) -> list[Shown]:
        """The images on screen that are fully loaded."""
        return self.stage.shown

    @property
    def active(self) -> Shown | None:
        return self.stage.active_shown

    def open(self, paths: Sequence[str | Path], overlay: Path | None = None) -> None:
        """List these files and folders. `overlay` is one image's mask, or a folder of masks."""
        opened = [Path(path) for path in paths]
        self._overlays.reset(opened, overlay)
        self.loader.forget()
        self.exam, self._pages = None, []
        self.stage.show_message("Loading…")
        self.exams.open(opened)

    def set_findings(
        self, shown: Shown, findings: Sequence[Drawable], layer: str, status: str = ""
    ) -> None:
        """Draw a panel's findings and a line of status, unless that image has left the screen."""
        self.stage.set_findings(shown, findings, layer, status)

    def set_tool(self, make_tool: ToolMaker | None) -> None:
        self.stage.set_tool(make_tool)
        self.commands["Ruler"].setChecked(make_tool == self.stage.ruler)

    def use_ruler(self, on: bool) -> None:
        self.tool_changed.emit()
        self.set_tool(self.stage.ruler if on else None)

    def escape(self) -> None:
        magnifier = self.commands["Magnifier"]
        if self.isFullScreen() and not (self.stage.has_tool or magnifier.isChecked()):
            self.toggle_full_screen()
        if magnifier.isChecked():
            magnifier.trigger()
        self.use_ruler(False)
        self.stage.setFocus()

    def ask_spacing(self) -> None:
        """Set the spacing of the shown images that have none, or else of the active one."""
        unknown = [shown for shown in self.shown if not shown.mammogram.spacing_mm]
        chosen = unknown or ([self.active] if self.active else [])
        if not chosen:
            return
        dialog = QInputDialog(self)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle("Pixel spacing")
        which = f"these {len(chosen)} images" if len(chosen) > 1 else "this image"
        dialog.setLabelText(f"Millimetres from one pixel to the next in {which}:")
        dialog.setDoubleDecimals(4)
        dialog.setDoubleRange(0, 5)
        dialog.setDoubleStep(0.005)
        # No usual value is offered: a hasty Enter would turn it into invented millimetres.
        dialog.setDoubleValue(min(chosen[0].mammogram.spacing_mm or (0,)))
        paths = [shown.source.path for shown in chosen]

        def use(spacing: float) -> None:
            if spacing > 0:
                self.stage.set_spacing(paths, spacing)

        dialog.doubleValueSelected.connect(use)
        dialog.open()

    def show_true_size(self) -> None:
        if self.shown and not self.stage.true_size():
            self.statusBar().showMessage("True size needs the pixel spacing: press Shift+R.", 6000)

    def step_page(self, step: int) -> None:
        """Go through the exam's pages, and on into the next or previous exam."""
        if 0 <= self._page + step < len(self._pages):
            self._show_page(self._page + step)
        elif self.exams.step(step) and step < 0 and len(self._pages) > 1:
            self._show_page(len(self._pages) - 1)

    def step_preset(self) -> None:
        if self.presets.count():
            self._choose_preset((self.presets.currentIndex() + 1) % self.presets.count())

    def open_panel(self, name: str) -> None:
        if name not in self.panels:
            module, kind = _PANELS[name]
            panel = getattr(importlib.import_module(f"{__package__}.{module}"), kind)(self)
            dock = self._dock(name, panel, Qt.DockWidgetArea.RightDockWidgetArea)
            for other in self.panels.values():
                self.tabifyDockWidget(other.parentWidget(), dock)
            self.panels[name] = panel
            self.resizeDocks([dock], [_PANEL_WIDTH], Qt.Orientation.Horizontal)
        dock = self.panels[name].parentWidget()
        dock.show()
        dock.raise_()
        self.panels[name].activate()

    def toggle_exam_list(self) -> None:
        self._exam_dock.setVisible(not self._exam_dock.isVisible())

    def toggle_full_screen(self) -> None:
        """Full screen leaves only the images and any open panel."""
        leaving = self.isFullScreen()
        for part in (self.menuBar(), self._toolbar, self.statusBar(), self._exam_dock):
            part.setVisible(leaving)
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)

    def show_shortcuts(self) -> None:
        commands.shortcut_sheet(self).open()

    def choose_files(self) -> None:
        if names := QFileDialog.getOpenFileNames(self, "Open images")[0]:
            self.open(names)

    def choose_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Open a folder"):
            self.open([name])

    def choose_overlay(self) -> None:
        shown = self.active
        if shown and (name := QFileDialog.getOpenFileName(self, "Open a mask or heat map")[0]):
            self._overlays.add(shown, Path(name))

    def choose_picture_name(self) -> None:
        dialog = QFileDialog(self, "Save the view", "view.png", "PNG picture (*.png)")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix("png")
        dialog.fileSelected.connect(lambda name: self.save_view(Path(name)))
        dialog.open()

    def save_view(self, path: Path) -> None:
        """Save the images as shown, without the exam list and its patient names."""
        for view in self.stage.views:
            view.settle()
        try:
            with new_file(path, force=True) as scratch:
                if not self.stage.grab().save(str(scratch), "PNG"):
                    raise UserError(f"{path} cannot be written.")
        except (UserError, OSError) as error:
            show_error(self, error)
        else:
            self.statusBar().showMessage(f"Saved {path.name}", 4000)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.open([url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()])
        event.acceptProposedAction()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.exams.stop()
        self.loader.forget()
        super().closeEvent(event)

    def _build(self) -> None:
        self.setCentralWidget(self.stage)
        self._exam_dock = self._dock("Exams", self.exams, Qt.DockWidgetArea.LeftDockWidgetArea)
        self._exam_dock.setTitleBarWidget(QWidget())
        self._exam_dock.hide()
        self._toolbar = self.addToolBar("Tools")
        self._toolbar.setMovable(False)
        self._toolbar.setStyleSheet(_STYLE)
        self.commands = commands.install(self, self._toolbar)
        self.presets = QComboBox()
        self.presets.setToolTip("The file's windows and tables (P)")
        self.presets.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.presets.setFixedWidth(180)
        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        for widget in (self.presets, gap):
            self._toolbar.addWidget(widget)
        self._toolbar.addAction(self.commands["Shortcuts"])
        self.whereabouts = label(role="muted")
        self.whereabouts.setWordWrap(False)
        self.whereabouts.setContentsMargins(8, 0, 8, 2)
        self.whereabouts.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.statusBar().addWidget(self.whereabouts, 1)
        self.statusBar().setSizeGripEnabled(False)
        self.stage.setFocus()

    def _connect(self) -> None:
        self.exams.chosen.connect(self._show_entry)
        self.exams.grew.connect(self._reveal_exams)
        self.exams.finished.connect(self._listed)
        self.presets.activated.connect(self._choose_preset)
        self.stage.shown_changed.connect(self.shown_changed)
        self.stage.active_changed.connect(self.active_changed)
        self.stage.clicked.connect(self._pass_click)
        for signal in (self.shown_changed, self.active_changed, self.stage.status_changed):
            signal.connect(self._refresh)

    def _dock(self, name: str, widget: QWidget, area: Qt.DockWidgetArea) -> QDockWidget:
        dock = QDockWidget(name, self)
        dock.setFeatures(QDockWidget.DockWidgetFeature.DockWidgetClosable)
        dock.setWidget(widget)
        self.addDockWidget(area, dock)
        return dock

    def _reveal_exams(self, before: int, now: int) -> None:
        if before <= 1 < now and not self.isFullScreen():
            self._exam_dock.show()

    def _listed(self) -> None:
        if not self.exams.entries:
            self.stage.show_message(f"No images were found there.\n{_WELCOME}")

    def _show_entry(self, entry: Entry) -> None:
        self.setWindowTitle(f"{title(entry)} – mammoreader")
        if isinstance(entry, LeftOut):
            self.exam, self._pages, self._page = None, [], 0
            self.stage.show_message(f"This file cannot be shown: {entry.cause}.")
            return
        on_screen = self._pages[self._page] if self._pages else None
        self.exam, self._pages = entry, exam_pages(entry)
        if on_screen in self._pages:  # The scan has only added other pages.
            self._page = self._pages.index(on_screen)
            self._refresh()
        else:
            self._show_page(0)

    def _show_page(self, page: int) -> None:
        self._page = page
        following = self._pages[page + 1 : page + 2]
        row = self.exams.neighbour(1)
        if not following and row is not None and isinstance(exam := self.exams.entries[row], Exam):
            following = exam_pages(exam)[:1]
        coming = [opening_frame(source) for sources in following for source in sources]
        self.stage.hang([opening_frame(source) for source in self._pages[page]], coming)

    def _choose_preset(self, index: int) -> None:
        if self.stage.active:
            self.stage.active.set_preset(index)

    def _pass_click(self, index: int, x: float, y: float) -> None:
        if self.active:
            self.clicked.emit(self.active, x, y)

    def _refresh(self) -> None:
        view, source, tile = self.stage.active, self.stage.active_source, self.stage.tile
        mammogram = view.mammogram if view else None
        names = [each.name for each in mammogram.transforms] if mammogram else []
        if names != [self.presets.itemText(row) for row in range(self.presets.count())]:
            self.presets.clear()
            self.presets.addItems(names)
        self.presets.setEnabled(bool(names))
        if view and mammogram:
            self.presets.setCurrentText(view.adjustment.transform(mammogram).name)
        facts = [
            f"Page {self._page + 1} of {len(self._pages)}" if len(self._pages) > 1 else "",
            f"Part {tile[0] + 1} of {tile[1]} at full resolution" if tile else "",
            f"{source.path.name}, {source.shape[1]} × {source.shape[0]}" if source else "",
        ]
        self.whereabouts.setText("   ·   ".join(filter(None, facts)))
        self.display_changed.emit()
