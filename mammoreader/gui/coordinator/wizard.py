"""The new-study wizard. A folder and the readers' names are enough; all else has a default."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import (
    QFileDialog,
    QHBoxLayout,
    QLineEdit,
    QScrollArea,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from mammoreader.errors import UserError
from mammoreader.gui.application import room_for, show_error
from mammoreader.gui.coordinator import wizard_pages
from mammoreader.gui.coordinator.dialogs import Prompt
from mammoreader.gui.coordinator.editors import Choice, PathLine
from mammoreader.gui.coordinator.endpoint_form import EndpointForm
from mammoreader.gui.coordinator.item_pages import ItemPage, ModalitiesPage, QuestionsPage
from mammoreader.gui.coordinator.preview_pane import PreviewPane, steady_label
from mammoreader.gui.coordinator.reporting_form import ReportingForm
from mammoreader.gui.coordinator.settings_form import FormValues, SettingsForm
from mammoreader.gui.help import HelpButton
from mammoreader.gui.jobs import run_with_progress
from mammoreader.gui.saving import documents_folder, free_path
from mammoreader.gui.widgets import button, label
from mammoreader.study.protocol import Protocol
from mammoreader.study.protocol_file import (
    load_protocol,
    make_protocol,
    protocol_settings,
    save_protocol,
)
from mammoreader.study.reporting import Reporting
from mammoreader.workflows.study.creation import CreatedStudy, create_study

if TYPE_CHECKING:
    from mammoreader.workflows.pacs import Retrieval

TEMPLATE_NAMES = {
    "real-or-synthetic": "Real or synthetic: the 80-image study",
    "forced-choice": "Forced choice: which of two is synthetic",
    "panel-review": "Expert panel review, beside real references",
    "diagnostic": "Diagnostic accuracy: BI-RADS, recall and marks",
    "ai-aided": "AI-aided: unaided first, then the model's findings",
    "crossover": "Crossover: each modality, with a washout",
    "tomosynthesis": "2D against 2D plus tomosynthesis",
    "bac-grading": "Arterial calcification grading",
    "double-reading": "Double reading, with arbitration",
    "reference-standard": "Reference standard: experts set the truth",
}
_HELP = {
    "Study": "coordinators#build-the-study",
    "Cases": "choosing-cases",
    "Modalities": "protocol#modalities",
    "Questions": "protocol#questions",
    "Reading": "protocol#reading",
    "Endpoint": "protocol#endpoint",
    "Report": "report#what-only-you-know",
}
_PROTOCOLS = "Protocols (*.toml)"
_LINKAGE = "A linkage file is saved beside the study. It names patients, so keep it on site."
_SUFFIX = ".mrstudy"
_TYPING_PAUSE_MS = 200
_USUAL_ARM = 40


class NewStudyWizard(QWidget):
    created = Signal(Path)

    def __init__(
        self,
        real: Path | None = None,
        synthetic: Path | None = None,
        protocol: Protocol | None = None,
        samples: int | None = None,
    ) -> None:
        """`samples` is how many the folder `synthetic` holds."""
        super().__init__()
        self.setWindowTitle("New study – mammoreader")
        self.settings: FormValues = {}
        self.template = Choice(TEMPLATE_NAMES)
        self.template.setPlaceholderText("From a protocol file")
        self.found, self.problem = steady_label(3, "muted"), steady_label(2, "alert")
        self.chosen = steady_label(3, "muted")
        self._pacs_folder: Path | None = None
        self.destination = PathLine()
        self.passphrase, self.passphrase_again = (
            QLineEdit(placeholderText=hint, echoMode=QLineEdit.EchoMode.Password)
            for hint in ("Optional: guards results", "Once more")
        )
        self.preview = PreviewPane()
        self.build_button = button("Build study", self.build, "primary")
        self.study, self.cases = (
            wizard_pages.study_form(self.found),
            wizard_pages.cases_form(self.chosen),
        )
        self.questions, self.modalities = QuestionsPage(), ModalitiesPage()
        self.reading, self.endpoint = wizard_pages.reading_form(), EndpointForm()
        self.report = ReportingForm("All optional, and you can write them after the build too.")
        self._pages: dict[str, SettingsForm | ItemPage] = {
            "Study": self.study,
            "Cases": self.cases,
            "Modalities": self.modalities,
            "Questions": self.questions,
            "Reading": self.reading,
            "Endpoint": self.endpoint,
            "Report": self.report,
        }
        self.tabs = QTabWidget()
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._lay_out()

        self._pause.timeout.connect(self._review)
        self.template.activated.connect(self._change_template)
        self.preview.surveyed.connect(self._show_found)
        for page in self._pages.values():
            page.edited.connect(self._edited)
        cases: dict[str, object] = {"real": str(real or ""), "synthetic": str(synthetic or "")}
        if samples and samples < _USUAL_ARM:
            cases |= {"real_count": samples, "synthetic_count": samples}
        self._load(protocol or make_protocol({"template": "real-or-synthetic", "cases": cases}))
        self.study.rows["cases.real"].editor.widget.setFocus()
        self.resize(room_for(self).boundedTo(QSize(1500, 900)))

    def protocol(self) -> Protocol:
        return make_protocol(self.settings)

    def build(self) -> None:
        try:
            protocol = self.protocol()
            self._require_complete(protocol)
        except UserError as error:
            self._pause.stop()
            self.problem.setText(self._reworded(str(error)))
            return
        path, passphrase = self._study_path(), self.passphrase.text() or None
        run_with_progress(
            self,
            "Building the study",
            lambda progress: create_study(path, protocol, passphrase=passphrase, progress=progress),
            self._built,
        )

    def open_protocol(self) -> None:
        if chosen := QFileDialog.getOpenFileName(self, "Open a protocol", "", _PROTOCOLS)[0]:
            try:
                self._load(load_protocol(chosen))
            except (UserError, OSError) as error:
                show_error(self, error)

    def save_protocol(self) -> None:
        try:
            protocol, start = self.protocol(), str(self._study_path().with_suffix(".toml"))
            chosen, _ = QFileDialog.getSaveFileName(self, "Save the protocol", start, _PROTOCOLS)
            if chosen:
                save_protocol(protocol, chosen, force=True)  # the dialog has asked already
        except (UserError, OSError) as error:
            show_error(self, error)

    def choose_from_pacs(self) -> None:
        # Only now, as pynetdicom is slow to import.
        from mammoreader.gui.pacs.find_dialog import FindDialog, retrievals_folder

        key = "cases.real" if wizard_pages.has_arms(self.settings) else "cases.source"

        def take(retrieval: "Retrieval") -> None:
            self._pacs_folder = retrieval.folder
            self.study.rows[key].editor.show(str(retrieval.folder))
            self.preview.look_again()

        # A folder of its own, or the study would take in all that was ever retrieved.
        fresh = free_path(retrievals_folder(), self.settings["title"], "")
        self._pacs_folder = self._pacs_folder or fresh
        FindDialog(self, self._pacs_folder).retrieved.connect(take)

    def closeEvent(self, event: QCloseEvent) -> None:
        self._pause.stop()
        self.preview.stop()
        super().closeEvent(event)

    def _lay_out(self) -> None:
        self.study.add_widget(
            _side_by_side(self.destination, button("Choose…", self._choose_destination)), "Save as"
        )
        self.study.add_widget(label(_LINKAGE, "muted"))
        self.study.add_widget(_side_by_side(self.passphrase, self.passphrase_again), "Passphrase")
        for tabs in (self.tabs, self.preview.tabs):
            tabs.tabBar().setStyleSheet("QTabBar::tab { padding: 8px 7px; }")
        for title, page in self._pages.items():
            scroll = QScrollArea(widgetResizable=True)
            scroll.setWidget(page)
            self.tabs.addTab(scroll, title)
        left = QWidget()
        left.setFixedWidth(520)
        column = QVBoxLayout(left)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(label("New study", "title"))
        column.addWidget(self.template)
        column.addWidget(self.tabs, 1)
        body = QHBoxLayout()
        body.setSpacing(18)
        body.addWidget(left)
        body.addWidget(self.preview, 1)
        foot = QHBoxLayout()
        foot.addWidget(button("Open protocol…", self.open_protocol, "quiet"))
        foot.addWidget(button("Save protocol…", self.save_protocol, "quiet"))
        foot.addWidget(button("From a PACS…", self.choose_from_pacs, "quiet"))
        foot.addWidget(HelpButton(self, self._help_topic))
        foot.addWidget(self.problem, 1)
        foot.addWidget(self.build_button)
        self.problem.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        whole = QVBoxLayout(self)
        whole.setContentsMargins(18, 12, 18, 12)
        whole.addLayout(body, 1)
        whole.addWidget(self.preview.power)
        whole.addLayout(foot)

    def _help_topic(self) -> str:
        tab = self.tabs.tabText(self.tabs.currentIndex())
        if tab == "Cases" and wizard_pages.has_arms(self.settings):
            return "protocol#cases-with-a-synthetic-arm"
        return _HELP[tab]

    def _load(self, protocol: Protocol) -> None:
        options = asdict(protocol.harmonising())
        self.settings = protocol_settings(protocol) | {"harmonise": options}
        self.template.choose(protocol.template)
        for page in self._pages.values():
            page.load(self.settings)
        has_modalities = not protocol.study_design.has_arms
        self.tabs.setTabVisible(list(self._pages).index("Modalities"), has_modalities)
        self._review()

    def _change_template(self) -> None:
        """Start from another template, keeping the folders and the readers."""
        if self.template.currentData() == self.settings["template"]:
            return
        fresh = make_protocol({"template": self.template.currentData()})
        cases, readers = self.settings["cases"], self.settings["readers"]
        source = cases["real"] or cases["source"]
        kept = {"source": source, "positive": cases["positive"], "negative": cases["negative"]}
        if fresh.study_design.has_arms:
            kept = {"real": source, "synthetic": cases["synthetic"]}
        self._load(replace(fresh, reporting=Reporting(**self.settings["reporting"])))
        self.settings["cases"] |= kept
        self.settings["readers"] = readers
        for form in (self.study, self.cases):
            form.load(self.settings)
        self._review()

    def _edited(self, key: str) -> None:
        if key.endswith("_count") and wizard_pages.design_of(self.settings).is_paired:
            pairs = self.cases.rows[key].editor.value()
            for arm in ("real", "synthetic"):
                self.cases.rows[f"cases.{arm}_count"].editor.show(pairs)
        if key in ("questions", "modalities"):
            self.endpoint.load(self.settings)
            self.report.load(self.settings)
            self.reading.show_what_applies()
        self._pause.start()

    def _review(self) -> None:
        self.destination.setPlaceholderText(str(self._usual_path()))
        try:
            self.preview.show_protocol(self.protocol())
        except UserError as error:
            self.problem.setText(self._reworded(str(error)))
        else:
            self.problem.clear()

    def _reworded(self, message: str) -> str:
        for form in (self.study, self.cases, self.reading, self.endpoint):
            message = form.reworded(message)
        return message

    def _show_found(self, words: str, is_problem: bool) -> None:
        for each in (self.found, self.chosen):
            each.setText(self._reworded(words))
            each.setProperty("role", "alert" if is_problem else "muted")
            each.style().polish(each)
            each.setMaximumHeight(self.maximumHeight() if is_problem else each.minimumHeight())
        if is_problem and self.preview.account.toPlainText() == words:
            self.preview.account.setPlainText(self._reworded(words))

    def _require_complete(self, protocol: Protocol) -> None:
        path, phantoms = self._study_path(), protocol.practice and protocol.study_design.has_arms
        checks = {
            "Choose the images first.": protocol.source or phantoms,
            "Name at least one reader.": protocol.readers,
            "The two passphrases differ.": self.passphrase.text() == self.passphrase_again.text(),
            f"{path.name} already exists there. Choose another name.": not path.exists(),
        }
        for complaint, holds in checks.items():
            if not holds:
                self.tabs.setCurrentIndex(0)
                raise UserError(complaint)

    def _usual_path(self, folder: Path | None = None) -> Path:
        folder = folder or documents_folder()
        return free_path(folder, self.settings["title"], _SUFFIX, ".linkage.csv")

    def _study_path(self) -> Path:
        if not self.destination.path():
            return self._usual_path()
        path = self._usual_path().parent / self.destination.path()
        if path.is_dir():
            return self._usual_path(path)
        return path if path.suffix == _SUFFIX else path.with_name(path.name + _SUFFIX)

    def _choose_destination(self) -> None:
        start, kinds = str(self._study_path()), f"Studies (*{_SUFFIX})"
        never_replaces = QFileDialog.Option.DontConfirmOverwrite
        if chosen := QFileDialog.getSaveFileName(
            self, "Save as", start, kinds, options=never_replaces
        )[0]:
            self.destination.setText(chosen)

    def _built(self, study: CreatedStudy) -> None:
        if not (study.left_out or study.caution):
            self._finish(study.path)
            return
        left_out = f"Files that were left out: {len(study.left_out):,}." if study.left_out else ""
        words = " ".join(filter(None, ("The study is built.", study.caution, left_out)))
        notice = Prompt(self, "Open the study", words, [], lambda: None, study.left_out, False)
        notice.finished.connect(partial(self._finish, study.path))

    def _finish(self, path: Path, *signalled: object) -> None:
        self.created.emit(path)
        self.close()


def _side_by_side(first: QWidget, second: QWidget) -> QWidget:
    holder = QWidget()
    row = QHBoxLayout(holder)
    row.setContentsMargins(0, 0, 0, 0)
    row.addWidget(first)
    row.addWidget(second)
    return holder
