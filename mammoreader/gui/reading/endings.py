"""The end of a reading: thanks, and the way for the answers to reach the coordinator."""

import re
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QWidget

from mammoreader.errors import UserError
from mammoreader.gui.reading.text_page import TextPage
from mammoreader.gui.windows import open_results
from mammoreader.study.packets import write_answers
from mammoreader.study.sitting import Sitting


def finished_page(window: QWidget, sitting: Sitting, go_back: Callable[[], None]) -> TextPage:
    text = "Thank you. You have read every case, and all your answers are saved."
    if sitting.study.kind == "packet":
        text += "\n\nOne step remains: save your answers file and send it to the coordinator."
    page = TextPage("Finished", text)
    offer_answers_file(page, sitting)

    def see_results() -> None:
        open_results(sitting.study.path)
        window.close()

    if sitting.study.kind == "study" and len(sitting.study.readers()) == 1:
        page.add_action("See the results", see_results)
    page.add_action("Close", window.close)
    if sitting.before(None):
        page.add_action("Reopen the last case  (Backspace)", go_back, Qt.Key.Key_Backspace)
    return page


def offer_answers_file(page: TextPage, sitting: Sitting) -> None:
    """Only a packet's answers have to travel."""
    if sitting.study.kind == "packet":
        page.add_action("Save answers to send…", lambda: _save_answers(page, sitting))


def _save_answers(page: TextPage, sitting: Sitting) -> None:
    name = re.sub(r"\W+", "-", sitting.reader)
    suggested = sitting.study.path.with_name(f"answers-{name}.mranswers")
    chosen, _ = QFileDialog.getSaveFileName(
        page, "Save answers to send", str(suggested), "Answers (*.mranswers)"
    )
    if not chosen:
        return
    try:
        count = write_answers(sitting.study, Path(chosen), sitting.reader, force=True)
    except (UserError, OSError) as error:
        page.alert.setText(str(error))
    else:
        page.alert.setText(f"{count} answers are in {chosen}. Send that file to the coordinator.")
