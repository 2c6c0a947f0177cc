"""The texts that only the authors can give, in the wizard and again once the study is built."""

from functools import partial

from PySide6.QtWidgets import QPlainTextEdit

from mammoreader.errors import UserError
from mammoreader.gui.coordinator import editors
from mammoreader.gui.coordinator.settings_form import FormValues, SettingsForm
from mammoreader.gui.widgets import label
from mammoreader.phrases import capital
from mammoreader.study.description import topics_of
from mammoreader.study.protocol_file import make_protocol
from mammoreader.study.report_topics import TOPICS


class ReportingForm(SettingsForm):
    def __init__(self, introduction: str) -> None:
        super().__init__()
        self._topics = list(TOPICS)
        self.add_widget(label(introduction, "muted"))
        for name, topic in TOPICS.items():
            editor = editors.paragraphs(88)
            assert isinstance(editor.widget, QPlainTextEdit)
            editor.widget.setPlaceholderText(capital(topic.asks))
            editor.widget.setToolTip(capital(topic.asks))
            self.add(f"reporting.{name}", topic.title, editor, partial(self._applies, name))

    def load(self, settings: FormValues) -> None:
        """Rows come and go only here, so none moves while the user types."""
        try:
            wanted = topics_of(make_protocol(settings))
        except UserError:
            wanted = self._topics
        self._topics = [name for name in TOPICS if name in wanted or settings["reporting"][name]]
        super().load(settings)

    def _applies(self, name: str, settings: FormValues) -> bool:
        return name in self._topics
