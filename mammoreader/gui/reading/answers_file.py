"""The way for a packet's answers to reach the coordinator."""

import re

from mammoreader.errors import UserError, plain_message
from mammoreader.gui.reading.text_page import TextPage
from mammoreader.gui.saving import choose_output
from mammoreader.phrases import counted
from mammoreader.study.packets import write_answers
from mammoreader.study.sitting import Sitting

_SUFFIX = ".mranswers"


class AnswersFile:
    """Saves the file to send, and knows when the reader has answered more since."""

    def __init__(self, sitting: Sitting) -> None:
        self._sitting = sitting
        self._is_needed = sitting.study.kind == "packet" and not sitting.trial
        self._was_saved = self._is_behind = False

    def note_an_answer(self) -> None:
        self._is_behind = self._was_saved

    def offer(self, page: TextPage) -> None:
        if self._is_needed:
            page.add_action("Save answers to send…", lambda: self._save(page))

    def remind(self, page: TextPage) -> None:
        """For the last page, after which the reader may never open the packet again."""
        if self._is_behind:
            page.alert.setText(
                "The answers file that you saved earlier lacks what you have recorded since. "
                "Save it again, and send the new one."
            )
        elif self._is_needed:
            page.alert.setText(
                "One step remains: save your answers file and send it to the coordinator."
            )

    def _save(self, page: TextPage) -> None:
        study, reader = self._sitting.study, self._sitting.reader
        name = re.sub(r"\W+", "-", f"answers {reader}") + _SUFFIX
        kinds = {f"Answers (*{_SUFFIX})": _SUFFIX}
        if not (choice := choose_output(page, "Save answers to send", study.path, name, kinds)):
            return
        path, _, may_replace = choice
        try:
            count = write_answers(study, path, reader, may_replace)
        except (UserError, OSError) as error:
            page.alert.setText(plain_message(error) or "")
        else:
            self._was_saved, self._is_behind = True, False
            page.alert.setText(
                f"Saved {counted(count, 'answer')} in {path}. Send that file to the coordinator."
            )
