"""The sampler: browse a generator's images by class and seed, save a set, or start a study."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import (
    QComboBox,
    QFileDialog,
    QHBoxLayout,
    QListWidget,
    QListWidgetItem,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from mammoreader.engines.synthesis.gallery import (
    GalleryItem,
    RealLibrary,
    gallery,
    read_real_library,
)
from mammoreader.engines.synthesis.model import open_generator
from mammoreader.engines.synthesis.settings import fresh_seed
from mammoreader.errors import UserError
from mammoreader.gui.application import show_error, show_fitted
from mammoreader.gui.coordinator.sample_close_up import SampleCloseUp
from mammoreader.gui.coordinator.sample_details import SampleDetails, pixmap
from mammoreader.gui.help import HelpButton
from mammoreader.gui.jobs import LatestJob, run_with_progress
from mammoreader.gui.widgets import button, label
from mammoreader.progress import Progress
from mammoreader.workflows.synthesis.sampling import choose_conditions, sample_images

_TILE = 160
_MOST_SHOWN = 600
_FILTERS = {"label": "Class", "view": "View", "technology": "Technology", "source": "Look of"}


class SamplerPage(QWidget):
    """`study_requested` carries the saved set's folder, the real folder or None, and the count."""

    study_requested = Signal(object, object, int)
    gallery_shown = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("Synthetic images")
        self.resize(1280, 720)
        self.generator = open_generator()
        self.items: list[GalleryItem] = []
        self._real: RealLibrary | None = None
        self._saved_in: Path | None = None
        self._job = LatestJob(self)

        self.filters = {name: QComboBox() for name in _FILTERS}
        self.seed = _number(0, 2**31 - 1, fresh_seed())
        self.count = _number(1, _MOST_SHOWN, 40)
        self.tiles = _tile_list()
        self.details = SampleDetails()
        self.status = label(role="muted")
        self._model_name = label(role="muted")
        self._start_study = button("Start a study…", self.start_study, "primary")
        self._lay_out()

        for box in self.filters.values():
            box.activated.connect(self.refresh)
        for spinner in (self.seed, self.count):
            spinner.valueChanged.connect(self.refresh)
        self.tiles.currentRowChanged.connect(self._select)
        self.tiles.itemActivated.connect(self.enlarge)
        self.refresh()

    def _lay_out(self) -> None:
        heading = QHBoxLayout()
        title = label("Synthetic images", "title")
        title.setWordWrap(False)
        heading.addWidget(title)
        heading.addSpacing(12)
        heading.addWidget(self._model_name, 1)
        heading.addWidget(button("Other generator…", self._choose_model, "quiet"))
        heading.addWidget(button("Compare with real images…", self._choose_real))
        heading.addWidget(HelpButton(self, "synthesis"))

        controls = QHBoxLayout()
        named = [(_FILTERS[name], box) for name, box in self.filters.items()]
        for text, control in (*named, ("Seed", self.seed), ("Count", self.count)):
            caption = label(text, "muted")
            caption.setWordWrap(False)
            control.setAccessibleName(text)
            controls.addWidget(caption)
            controls.addWidget(control)
            controls.addSpacing(10)
        controls.addStretch()
        controls.addWidget(button("Next seed", self.seed.stepUp))

        middle = QHBoxLayout()
        middle.addWidget(self.tiles, 1)
        middle.addWidget(self.details)

        actions = QHBoxLayout()
        actions.addWidget(self.status, 1)
        actions.addWidget(button("Enlarge", self.enlarge))
        actions.addWidget(button("Save this set…", lambda: self._choose_output(False)))
        actions.addWidget(self._start_study)

        page = QVBoxLayout(self)
        page.setContentsMargins(20, 14, 20, 14)
        page.setSpacing(10)
        for row in (heading, controls, middle, actions):
            page.addLayout(row)

    def refresh(self) -> None:
        """Draw the gallery that the controls describe. A gallery still being drawn is dropped."""
        self._offer_filters()
        self._saved_in = None
        generator, real = self.generator, self._real
        count, seed = self.count.value(), self.seed.value()
        among = choose_conditions(generator, **self._wanted())
        self._model_name.setText(
            f"{generator.identity}, {generator.size} × {generator.size} pixels"
        )
        self.status.setText("Generating…")
        self._start_study.setEnabled(False)  # Until this set has been checked for copies.
        self.tiles.clear()
        self.items = []
        drawn: list[GalleryItem] = []

        def draw(progress: Progress) -> None:
            for item in gallery(generator, count, seed, among, real, progress):
                drawn.append(item)  # The report of progress that follows brings it on show.

        job = self._job.start(draw, lambda _: self._finish(), self._fail)
        job.progressed.connect(partial(self._advance, drawn))

    def _advance(self, drawn: list[GalleryItem], stage: str, done: int, total: int) -> None:
        self.status.setText(f"{stage}: {done} of {total}")
        for item in drawn[len(self.items) : done]:
            picture = pixmap(item.sample.image, _TILE, self.devicePixelRatioF())
            icon = QIcon(picture)
            icon.addPixmap(picture, QIcon.Mode.Selected)  # A tint would change its grey levels.
            text = f"{item.sample.condition.label} · {item.similarity:.2f}"
            self.items.append(item)
            self.tiles.addItem(QListWidgetItem(icon, "near copy" if _is_copy(item) else text))
        if self.tiles.currentRow() < 0:
            self.tiles.setCurrentRow(0)

    def _offer_filters(self) -> None:
        """Each box offers only what the generator learnt together with the choices to its left."""
        remaining = set(self.generator.conditions)
        for name, box in self.filters.items():
            chosen = box.currentData()
            box.clear()
            box.addItem("Any", None)
            for value in sorted({getattr(condition, name) for condition in remaining}):
                box.addItem(value, value)
            box.setCurrentIndex(max(0, box.findData(chosen)))
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
            remaining = {c for c in remaining if box.currentData() in (None, getattr(c, name))}

    def _wanted(self) -> dict[str, str | None]:
        return {name: box.currentData() for name, box in self.filters.items()}

    def _finish(self) -> None:
        self._start_study.setEnabled(True)
        words = ["The number under a sample is its similarity to its class's mean image."]
        if self._real:
            words.append(f"Compared with {len(self._real.names)} real images.")
            if self._real.notes:
                words.append(f"Point here for {len(self._real.notes)} notes on that folder.")
            self.status.setToolTip("\n".join(self._real.notes[:20]))
        self.status.setText(" ".join(words))
        self.gallery_shown.emit()

    def _fail(self, error: Exception) -> None:
        self.status.setText("No images could be made.")
        show_error(self, error)

    def _select(self, row: int) -> None:
        if row >= 0:
            self.details.show_item(self.items[row])
        else:
            self.details.clear()

    def enlarge(self) -> None:
        if self.items:
            show_fitted(SampleCloseUp(self.items[self.tiles.currentRow()].sample, self))

    def use_model(self, path: Path) -> None:
        try:
            self.generator = open_generator(path)
        except UserError as error:
            show_error(self, error)
            return
        real, self._real = self._real, None
        self.refresh()
        if real:
            self.compare_with(real.path)

    def compare_with(self, folder: Path) -> None:
        def use(library: RealLibrary) -> None:
            self._real = library
            self.refresh()

        generator = self.generator
        run_with_progress(
            self, "Reading real images", lambda p: read_real_library(folder, generator, p), use
        )

    def save_set(self, folder: Path, then_study: bool = False) -> None:
        if then_study and any(map(_is_copy, self.items)):
            show_error(self, UserError("This set holds a near copy. Choose another seed."))
            return
        count, seed, wanted = self.count.value(), self.seed.value(), self._wanted()
        model = self.generator.folder.path

        def save(progress: Progress) -> list[Path]:
            return sample_images(folder, count, seed, model=model, progress=progress, **wanted)  # type: ignore[arg-type]

        def saved(files: list[Path]) -> None:
            self._saved_in = folder
            self.status.setText(f"Saved {len(files)} images, marked as synthetic, in {folder}.")
            if then_study:
                self._request_study(folder)

        run_with_progress(self, "Saving the set", save, saved)

    def start_study(self) -> None:
        """From the set on show, which is saved first unless it has been."""
        if self._saved_in and self._saved_in.is_dir() and not any(map(_is_copy, self.items)):
            self._request_study(self._saved_in)
        else:
            self._choose_output(True)

    def _request_study(self, folder: Path) -> None:
        real = self._real.path if self._real else None
        self.study_requested.emit(folder, real, self.count.value())

    def _choose_model(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "A generator's model folder"):
            self.use_model(Path(folder))

    def _choose_real(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "A folder of real mammograms"):
            self.compare_with(Path(folder))

    def _choose_output(self, then_study: bool) -> None:
        suggestion = f"synthetic-seed-{self.seed.value()}"
        folder, _ = QFileDialog.getSaveFileName(self, "Name a new folder for this set", suggestion)
        if folder:
            self.save_set(Path(folder), then_study)


def _is_copy(item: GalleryItem) -> bool:
    return item.copies_training or bool(item.neighbour and item.neighbour.copied)


def _number(least: int, most: int, value: int) -> QSpinBox:
    spinner = QSpinBox()
    spinner.setRange(least, most)
    spinner.setValue(value)
    spinner.setKeyboardTracking(False)
    return spinner


def _tile_list() -> QListWidget:
    tiles = QListWidget()
    tiles.setAccessibleName("Samples")
    tiles.setViewMode(QListWidget.ViewMode.IconMode)
    tiles.setResizeMode(QListWidget.ResizeMode.Adjust)
    tiles.setMovement(QListWidget.Movement.Static)
    tiles.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
    tiles.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    tiles.setIconSize(QSize(_TILE, _TILE))
    tiles.setGridSize(QSize(_TILE + 14, _TILE + 32))
    return tiles
