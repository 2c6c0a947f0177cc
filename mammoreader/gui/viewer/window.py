"""The window of `mammoreader view`, and what it offers its panels."""

import importlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import (
    QComboBox,
    QDockWidget,
    QFileDialog,
    QMainWindow,
    QSizePolicy,
    QWidget,
)

from mammoreader.collection.patients import Exam
from mammoreader.errors import UserError
from mammoreader.gui.application import show_error
from mammoreader.gui.help import show_help
from mammoreader.gui.keys import KeyFilter
from mammoreader.gui.viewer.commands import PANEL_TITLES, VIEWER_COMMANDS
from mammoreader.gui.viewer.exam_pictures import source_of
from mammoreader.gui.viewer.patient_flow import PatientFlow
from mammoreader.gui.viewer.patient_list import PatientList
from mammoreader.gui.viewer.spacing_dialog import SpacingDialog
from mammoreader.gui.viewer.stage import Shown, Stage, ToolMaker
from mammoreader.gui.viewer.thumbnails import Thumbnails
from mammoreader.gui.viewer.user_overlays import UserOverlays
from mammoreader.gui.widgets import dropped_files
from mammoreader.gui.workstation.monitors import is_portrait, monitor_pair
from mammoreader.gui.workstation.shortcuts import shortcut_sheet
from mammoreader.imaging.annotations import Drawable
from mammoreader.outputs import new_file
from mammoreader.workstation.controls import Control

__all__ = ["Shown", "ViewerWindow"]

_PANELS = {
    "Calcification": ("bac_panel", "BacPanel"),
    "Classifier": ("classifier_panel", "ClassifierPanel"),
    "Histogram": ("histogram_panel", "HistogramPanel"),
}
_LAPTOP_WIDTHS = range(1000, 1600)
_PANEL_WIDTH = 340
_WELCOME = "Drop a folder or images here, or open them from the File menu.\nPress ? for the keys."
_MENUS = ("File", "Patients", "Hanging", "Size", "Image", "Tomosynthesis", "Tools", "Window")
_PANEL_PAGES = {"Calcification": "clinicians", "Classifier": "clinicians#masses"}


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
        if self.screen().availableSize().width() in _LAPTOP_WIDTHS:
            self.setWindowState(Qt.WindowState.WindowMaximized)
        self.panels: dict[str, Any] = {}
        self.stage = Stage()
        store = self.stage.lightbox.feed.store
        self.thumbnails = Thumbnails(self, may_work=lambda: store.idle)
        self.exams = PatientList(self.thumbnails)
        self.flow = PatientFlow(self.exams, self.stage)
        self._overlays = UserOverlays(self.stage, lambda: self.exams.collection)
        if paths:
            self.open(paths, overlay)
        else:
            self.stage.clear(_WELCOME)
        self._build()
        self._connect()
        if (pair := monitor_pair()) and is_portrait(pair):
            QTimer.singleShot(0, self, lambda: self.stage.controls.run("monitors"))

    @property
    def exam(self) -> Exam | None:
        return self.exams.exam

    @property
    def shown(self) -> list[Shown]:
        """The current exam's images that are on screen and fully loaded."""
        return [shown for shown in self.stage.shown if not shown.prior]

    @property
    def active(self) -> Shown | None:
        return next((shown for shown in self.shown if shown.view is self.stage.active), None)

    def open(self, paths: Sequence[str | Path], overlay: Path | None = None) -> None:
        """List these files and folders. `overlay` is one image's mask, or a folder of masks."""
        opened = [Path(path) for path in paths]
        self._overlays.reset(opened, overlay)
        self._forget()
        self.exams.open(opened)
        self.stage.clear("Loading…")
        self.flow.name_patient()

    def set_findings(
        self, shown: Shown, findings: Sequence[Drawable], layer: str, status: str = ""
    ) -> None:
        """Draw a panel's findings and a line of status, unless that image has left the screen."""
        self.stage.set_findings(shown, findings, layer, status)

    def set_tool(self, make_tool: ToolMaker | None) -> None:
        self.stage.set_tool(make_tool)

    def escape(self) -> None:
        was_busy = self.stage.controls.put_down() or self.stage.has_tool
        self._put_panel_tool_down()
        if self.isFullScreen() and not was_busy:
            self.toggle_full_screen()
        self.stage.setFocus()

    def ask_spacing(self, images: Sequence[Shown] = ()) -> None:
        """For these images, or else the shown ones that have none, or else the active one."""
        unknown = [shown for shown in self.shown if not shown.mammogram.spacing_mm]
        if chosen := images or unknown or ([self.active] if self.active else []):
            keys = [it.key for shown in chosen if (it := shown.view.pane.picture)]
            use = partial(self.stage.lightbox.feed.set_spacing, keys)
            SpacingDialog(
                self, len(chosen), min(chosen[0].mammogram.spacing_mm or (0,)), use
            ).open()

    def open_panel(self, name: str) -> None:
        if name not in self.panels:
            module, kind = _PANELS[name]
            panel = getattr(importlib.import_module(f"{__package__}.{module}"), kind)(self)
            title = PANEL_TITLES.get(name, name)
            dock = self._dock(title, panel, Qt.DockWidgetArea.RightDockWidgetArea)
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

    def find_patient(self) -> None:
        self._exam_dock.show()
        self.exams.search.setFocus()
        self.exams.search.selectAll()

    def toggle_full_screen(self) -> None:
        """Full screen leaves only the images, the banner and any open panel."""
        leaving = self.isFullScreen()
        for part in (self.menuBar(), self.stage.toolbar, self._exam_dock):
            part.setVisible(leaving)
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)

    def show_shortcuts(self) -> None:
        own = [command for panel in self._panels_with_keys() for command in panel.commands]
        shortcut_sheet(self, [*self.stage.commands, *own]).open()

    def show_manual(self) -> None:
        """At the page for the panel that is in front, if there is one."""
        seen = (name for name, panel in self.panels.items() if not panel.visibleRegion().isEmpty())
        show_help(self, _PANEL_PAGES.get(next(seen, ""), "viewer"))

    def choose_files(self) -> None:
        if names := QFileDialog.getOpenFileNames(self, "Open images")[0]:
            self.open(names)

    def choose_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Open a folder"):
            self.open([name])

    def choose_from_pacs(self) -> None:
        from mammoreader.gui.pacs.find_dialog import FindDialog  # pynetdicom is slow to import.

        FindDialog(self).retrieved.connect(lambda retrieval: self.open(retrieval.exam_folders))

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
        """Save the images as shown, without the list and the banner, which name patients."""
        self.flow.banner.announce()
        for view in self.stage.views:
            view.pane.settle()
        try:
            with new_file(path, force=True) as scratch:
                if not self.stage.area.grab().save(str(scratch), "PNG"):
                    raise UserError(f"{path} cannot be written.")
        except (UserError, OSError) as error:
            show_error(self, error)
        else:
            self.stage.steps.tell(f"Saved {path.name}")

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if dropped_files(event):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.open(dropped_files(event))
        event.acceptProposedAction()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.exams.stop()
        self._forget()
        super().closeEvent(event)

    def _build(self) -> None:
        self.setCentralWidget(self.stage)
        self._exam_dock = self._dock("Patients", self.exams, Qt.DockWidgetArea.LeftDockWidgetArea)
        self._exam_dock.setTitleBarWidget(QWidget())
        self._exam_dock.hide()
        toolbar = self.stage.toolbar
        self._add_commands()
        for section in (*_MENUS, "Help"):
            self.menuBar().addMenu(toolbar.menus[section])
        self.addToolBar(toolbar)
        self.addToolBarBreak()
        self.addToolBar(self.flow.banner)
        self.stage.steps.add_button(self.stage.buttons["edit_steps"])
        for spare in (toolbar.more, self.stage.buttons["preset"]):  # The menus and presets serve.
            toolbar.removeAction(spare)
        toolbar.put_first(("open_folder", "patients", "identity"))
        self.presets = QComboBox()
        self.presets.setToolTip("The file's windows and tables (P)")
        self.presets.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.presets.setFixedWidth(150)
        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        for widget in (self.presets, gap):
            toolbar.addWidget(widget)
        toolbar.addActions([self.stage.buttons[name] for name in (*_PANELS, "shortcuts")])
        KeyFilter(self, self._press)
        self.stage.setFocus()

    def _add_commands(self) -> None:
        flow = self.flow
        runs: dict[str, Callable[[], object]] = {
            "open_files": self.choose_files,
            "open_folder": self.choose_folder,
            "open_pacs": self.choose_from_pacs,
            "open_overlay": self.choose_overlay,
            "save_view": self.choose_picture_name,
            "close": self.close,
            "next_patient": partial(flow.step_patient, 1),
            "previous_patient": partial(flow.step_patient, -1),
            "find_patient": self.find_patient,
            "patients": self.toggle_exam_list,
            "identity": flow.toggle_details,
            "edit_steps": flow.edit_steps,
            "spacing": self.ask_spacing,
            "escape": self.escape,
            "full_screen": self.toggle_full_screen,
            "shortcuts": self.show_shortcuts,
            "help": self.show_manual,
            **{name: partial(self.open_panel, name) for name in _PANELS},
        }
        switches = {"identity": lambda: flow.hides_details}
        for command in VIEWER_COMMANDS:
            control = Control(runs[command.id], is_on=switches.get(command.id))
            self.stage.add_command(command, control)

    def _connect(self) -> None:
        stage = self.stage
        self.exams.grew.connect(self._reveal_exams)
        self.exams.finished.connect(self._listed)
        self.presets.activated.connect(lambda index: stage.lightbox.active.set_preset(index))
        stage.shown_changed.connect(self.shown_changed)
        stage.active_changed.connect(self.active_changed)
        stage.clicked.connect(self.clicked)
        stage.controls.switched.connect(self._follow_ruler)
        stage.controls.switched.connect(self._refresh)
        for signal in (self.shown_changed, self.active_changed, stage.interacted):
            signal.connect(self._refresh)

    def _press(self, key: str, repeated: bool) -> bool:
        if self.exams.search.hasFocus() and key in ("Return", "Down", "Up"):
            is_open = key == "Return" and self.exams.row in self.exams.listed
            if is_open or self.exams.step(-1 if key == "Up" else 1):
                (self.stage if key == "Return" else self.exams.search).setFocus()
            return True
        if any(panel.press(key, repeated) for panel in self._panels_with_keys()):
            return True
        in_a_panel = any(panel.isAncestorOf(self.focusWidget()) for panel in self.panels.values())
        if in_a_panel and key in ("Up", "Down", "Del"):  # Lists in the panels need these.
            return False
        return self.stage.press(key, repeated)

    def _panels_with_keys(self) -> list[Any]:
        return [panel for panel in self.panels.values() if hasattr(panel, "commands")]

    def _forget(self) -> None:
        self.stage.lightbox.feed.store.forget()
        self.thumbnails.forget()

    def _follow_ruler(self) -> None:
        if self.stage.drawing.measuring and self.stage.has_tool:
            self._put_panel_tool_down()

    def _put_panel_tool_down(self) -> None:
        self.tool_changed.emit()
        self.set_tool(None)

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
            self.stage.clear(f"No images were found there.\n{_WELCOME}")

    def _refresh(self) -> None:
        pane = self.stage.lightbox.active
        mammogram = pane.mammogram
        names = [each.name for each in mammogram.transforms] if mammogram else []
        if names != [self.presets.itemText(row) for row in range(self.presets.count())]:
            self.presets.clear()
            self.presets.addItems(names)
        self.presets.setEnabled(bool(names))
        if mammogram:
            self.presets.setCurrentText(pane.adjustment.transform(mammogram).name)
        source = source_of(pane.picture) if pane.picture else None
        about = f"{source.shape[1]} × {source.shape[0]}" if source else ""
        if source and not self.flow.hides_details:
            about = f"{source.path.name}, {about}"
        self.stage.steps.set_aside(about)
        self.display_changed.emit()
