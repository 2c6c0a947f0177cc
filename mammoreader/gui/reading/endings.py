"""The pages on which a reader may stop, and the way for the answers to reach the coordinator."""

import re
from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QFileDialog

from mammoreader.errors import UserError, plain_message
from mammoreader.gui.reading.instructions import instructions_label
from mammoreader.gui.reading.text_page import TextPage
from mammoreader.study.interludes import Washout
from mammoreader.study.packets import write_answers
from mammoreader.study.pictures import instruction_pictures
from mammoreader.study.sitting import Sitting


def paused_page(sitting: Sitting, go_on: Callable[[], None]) -> TextPage:
    saved = "" if sitting.trial else " and your answers are saved"
    page = TextPage("Paused", f"The clock is stopped{saved}. You can close this window.")
    pictures = instruction_pictures(sitting.study)
    page.body.addWidget(instructions_label(sitting.script.instructions, pictures))
    page.add_action("Go on", go_on, "P")
    _offer_answers_file(page, sitting)
    return page


def washout_page(sitting: Sitting, washout: Washout, go_on: Callable[[], None]) -> TextPage:
    text = f"Thank you. The next one opens on {washout.until.astimezone():%d %B %Y at %H:%M}."
    page = TextPage("This session is complete", text)
    if sitting.trial:
        page.add_action("Skip the wait, as this is a trial", go_on)
    page.add_action("Close", page.close_window)
    _offer_answers_file(page, sitting)
    return page


def finished_page(
    sitting: Sitting, go_back: Callable[[], None], see_results: Callable[[], None]
) -> TextPage:
    study, text = sitting.study, "Thank you. You have read every case"
    if sitting.trial:
        text += ". This was a trial, so none of your answers was saved."
    else:
        text += ", and all your answers are saved."
        if study.kind == "packet":
            text += "\n\nOne step remains: save your answers file and send it to the coordinator."
    page = TextPage("Finished", text)
    _offer_answers_file(page, sitting)
    if study.kind == "study" and len(study.readers()) == 1 and not sitting.trial:
        page.add_action("See the results", see_results)
    page.add_action("Close", page.close_window)
    if sitting.before(None):
        page.add_action("Reopen the last case  (Backspace)", go_back, "Backspace")
    return page


def _offer_answers_file(page: TextPage, sitting: Sitting) -> None:
    """Only a packet's answers have to travel."""
    if sitting.study.kind == "packet" and not sitting.trial:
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
        page.alert.setText(plain_message(error) or "")
    else:
        page.alert.setText(f"{count} answers are in {chosen}. Send that file to the coordinator.")
