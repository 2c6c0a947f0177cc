"""Choosing who settles the disputed cases, and how."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QWidget

from mammoreader.gui.coordinator.dialogs import Prompt
from mammoreader.gui.coordinator.editors import Choice
from mammoreader.phrases import counted

_PURPOSES = {
    "arbitration": "Arbitration: the arbiter, or most arbiters",
    "consensus": "Consensus: all who read it must agree",
}


class RoundPrompt(Prompt):
    """Calls `start(names, purpose)`."""

    def __init__(
        self,
        parent: QWidget,
        disputed: Sequence[int],
        planned: str,
        start: Callable[[str, str], object],
    ) -> None:
        words = (
            f"In dispute: {counted(len(disputed), 'case')}. Whoever you name sees each with the "
            "earlier answers, under pseudonyms, and never the truth. Name a new person or "
            "meeting, or one of the readers, with commas between several."
        )
        purpose = Choice(_PURPOSES)
        super().__init__(
            parent,
            "Start the round",
            words,
            ["Read by"],
            lambda names: start(names, purpose.currentData()),
        )
        purpose.choose(planned or "arbitration")
        self.purpose = purpose
        self.form.addRow("Settled by", purpose)
