"""The home page."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import (
    QFileDialog,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from mammoreader.errors import UserError
from mammoreader.gui.application import show_error
from mammoreader.gui.help import HelpButton
from mammoreader.gui.jobs import run_with_progress
from mammoreader.gui.opening import open_results, reading_window, window_for
from mammoreader.gui.recent import recent_files
from mammoreader.gui.widgets import button, dropped_files, label
from mammoreader.gui.windows import open_window
from mammoreader.locations import is_reader_bundle
from mammoreader.progress import Progress

_STUDIES = "Studies and packets (*.mrstudy *.mrpacket *.sqlite *.db);;All files (*)"
_OWN_STUDIES = "Studies (*.mrstudy *.sqlite *.db);;All files (*)"
_TRAIN = "A generator or a classifier, on your images"
_READS = "Studies and tables of reads (*.mrstudy *.csv *.tsv *.xlsx *.imrmc *.lrc);;All files (*)"


class HomeWindow(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("mammoreader")
        self.setAcceptDrops(True)
        self.tiles: dict[str, QPushButton] = {}
        self.captions: dict[str, QLabel] = {}
        self.recent = QListWidget()
        self.recent.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.recent.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.recent.setSpacing(2)
        self.recent.itemActivated.connect(lambda item: self.open_file(_path_of(item)))
        self._recent_heading = label("Recent", "heading")

        full = not is_reader_bundle()
        tiles = [
            ("New study", "Build a blinded study from your images", self._new_study, full),
            ("Open a study", "Send packets, merge answers and follow the readers", self._run, full),
            ("Results", "Of a study, or of any table of reads", self._results, full),
            ("Continue reading", "Open a study or a packet and read on", self._read, True),
            ("Open images", "View mammograms, with the models' findings", self._view, True),
            ("Try the demo", "Practise the 80-image study on phantoms", self._demo, full),
            ("Synthetic images", "Sample the generator and save a set", self._sampler, full),
            ("Train a model", _TRAIN, self._train, full),
            ("Assess a model", "Measure a generator or a classifier", self._assess, full),
        ]
        grid = QGridLayout()
        grid.setSpacing(12)
        for index, (title, text, action, _) in enumerate(tile for tile in tiles if tile[3]):
            grid.addWidget(self._tile(title, text, action), *divmod(index, 3))
        card = QWidget()
        card.setMaximumWidth(820)
        column = QVBoxLayout(card)
        column.setContentsMargins(0, 20, 0, 8)
        column.setSpacing(12)
        column.addStretch()
        column.addWidget(label("mammoreader", "title"))
        column.addWidget(label("Design, run and analyse blinded mammography reader studies."))
        column.addSpacing(8)
        column.addLayout(grid)
        column.addWidget(self._recent_heading)
        column.addWidget(self.recent, 2)
        column.addStretch()
        foot = QHBoxLayout()
        foot.addWidget(
            label("Research software, not a medical device. It works offline.", "muted"), 1
        )
        foot.addWidget(HelpButton(self, "coordinators" if full else "readers"))
        column.addLayout(foot)
        QHBoxLayout(self).addWidget(card)
        self._refresh()
        self.resize(900, 700)

    def open_file(self, path: Path) -> None:
        self._guarded(lambda: open_window(window_for(path)))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self._refresh()
        super().changeEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(dropped_files(event)))

    def dropEvent(self, event: QDropEvent) -> None:
        self.open_file(Path(dropped_files(event)[0]))

    def _tile(self, title: str, text: str, action: Callable[[], object]) -> QPushButton:
        tile = self.tiles[title] = button("", partial(self._guarded, action))
        tile.setAccessibleName(title)
        tile.setAutoDefault(True)
        tile.setMinimumHeight(92)
        column = QVBoxLayout(tile)
        column.setContentsMargins(16, 12, 16, 12)
        self.captions[title] = label(text, "muted")
        for words in (label(title, "heading"), self.captions[title]):
            words.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
            column.addWidget(words)
        column.addStretch()
        return tile

    def _refresh(self) -> None:
        self._list_recent()
        if caption := self.captions.get("Train a model"):
            from mammoreader.workflows.models.requests import unfinished_training

            names = [f"“{Path(run.out).name[:30]}” is unfinished" for run in unfinished_training()]
            caption.setText(next(iter(names), _TRAIN))

    def _list_recent(self) -> None:
        self.recent.clear()
        for path in recent_files():
            item = QListWidgetItem(f"{path.name}    in {path.parent}", self.recent)
            item.setData(Qt.ItemDataRole.UserRole, str(path))
        for widget in (self._recent_heading, self.recent):
            widget.setVisible(self.recent.count() > 0)

    def _guarded(self, action: Callable[[], object]) -> None:
        try:
            action()
        except (UserError, OSError) as error:
            show_error(self, error)

    def _choose_study(self, title: str, kinds: str = _STUDIES) -> Path | None:
        """The recent file that is selected, or else one from a dialog."""
        if selected := self.recent.selectedItems():
            return _path_of(selected[0])
        last = next(iter(recent_files()), None)
        start = str(last if f"*{last.suffix}" in kinds else last.parent) if last else ""
        chosen, _ = QFileDialog.getOpenFileName(self, title, start, kinds)
        return Path(chosen) if chosen else None

    def _new_study(
        self, synthetic: Path | None = None, real: Path | None = None, samples: int | None = None
    ) -> None:
        from mammoreader.gui.coordinator.wizard import NewStudyWizard

        wizard = NewStudyWizard(real=real, synthetic=synthetic, samples=samples)
        open_window(wizard).created.connect(self.open_file)

    def _run(self) -> None:
        if path := self._choose_study("Open a study", _OWN_STUDIES):
            open_window(window_for(path))

    def _read(self) -> None:
        if path := self._choose_study("Continue reading"):
            open_window(reading_window(path))

    def _results(self) -> None:
        if path := self._choose_study("Results", _READS):
            open_results(path)

    def _view(self) -> None:
        from mammoreader.gui.viewer.window import ViewerWindow

        open_window(ViewerWindow())

    def _demo(self) -> None:
        def build(progress: Progress) -> Path:
            from mammoreader.workflows.study.demo import create_demo

            return create_demo(progress=progress).path

        run_with_progress(
            self, "Building the demo", build, lambda path: open_window(reading_window(path))
        )

    def _sampler(self) -> None:
        from mammoreader.gui.coordinator.sampler_page import SamplerPage

        open_window(SamplerPage()).study_requested.connect(self._new_study)

    def _train(self) -> None:
        from mammoreader.gui.models.window import open_training

        open_training()

    def _assess(self) -> None:
        from mammoreader.gui.models.window import open_assessing

        open_assessing()


def _path_of(item: QListWidgetItem) -> Path:
    return Path(item.data(Qt.ItemDataRole.UserRole))
