"""The buttons and menus of a workstation's commands."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QToolBar, QToolButton

from mammoreader.gui.workstation.icons import icon
from mammoreader.gui.workstation.shortcuts import spelled
from mammoreader.workstation.controls import Controls
from mammoreader.workstation.keys import Command

_GROUPS = (
    ("fit", "true_size", "actual_pixels", "next_tile", "zoom_in", "zoom_out"),
    ("solo", "invert", "preset", "reset", "findings"),
    ("magnifier", "ruler", "point", "circle", "box", "outline", "line", "remove", "undo", "redo"),
    ("cine", "slab", "twin", "monitors"),
)
_ONLY_WHERE_THEY_APPLY = {
    *("findings", "point", "circle", "box", "outline", "line"),
    *("cine", "slab", "twin", "monitors"),
}


class ToolBar(QToolBar):
    """Shows the usual commands; the button at its end has a menu of them all."""

    def __init__(self, controls: Controls) -> None:
        super().__init__()
        self.setMovable(False)
        self.setIconSize(QSize(22, 22))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.buttons: dict[str, QAction] = {}
        """For every command, on the bar or not."""
        self.menus: dict[str, QMenu] = {}
        """By section."""
        self._controls = controls
        self._all = QMenu(self)
        for command in controls.commands:
            self.list_command(command)
        self._separated: dict[QAction, list[QAction]] = {}
        for group in _GROUPS:
            self.addActions(actions := [self.buttons[it] for it in group if it in self.buttons])
            self._separated[self.addSeparator()] = actions
        more = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        more.setIcon(icon("more"))
        more.setToolTip("All commands")
        more.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        more.setMenu(self._all)
        self.more = self.addWidget(more)

    def list_command(self, command: Command) -> QAction:
        """Make a command's button, and put it in its section's menu."""
        # Qt's own shortcuts follow the keyboard's layout, so the keys are only written here.
        action = QAction(icon(command.id), f"{command.name}\t{spelled(command.keys)}", self)
        action.setIconText(command.name)
        action.setToolTip(f"{command.name.rstrip('…')} ({spelled(command.keys)})")
        action.setCheckable(self._controls.by_id[command.id].is_on is not None)
        action.triggered.connect(partial(self._run, command.id))
        if command.section not in self.menus:
            self.menus[command.section] = self._all.addMenu(command.section)
        self.menus[command.section].addAction(action)
        self.buttons[command.id] = action
        return action

    def put_first(self, identities: Sequence[str]) -> None:
        first = self.actions()[0]
        self.insertActions(first, [self.buttons[each] for each in identities])
        self.insertSeparator(first)

    def refresh(self) -> None:
        for identity, action in self.buttons.items():
            control = self._controls.by_id[identity]
            applies = bool(control.applies())
            action.setEnabled(applies)
            action.setVisible(applies or identity not in _ONLY_WHERE_THEY_APPLY)
            if control.is_on:
                action.setChecked(control.is_on())
        for separator, actions in self._separated.items():
            separator.setVisible(any(action.isVisible() for action in actions))

    def _run(self, identity: str, _checked: bool = False) -> None:
        self._controls.run(identity)
