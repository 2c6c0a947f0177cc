"""A reader's journal that starts empty and is kept only in memory."""

from collections.abc import Sequence

from mammoreader.errors import UserError
from mammoreader.study.events import Event, next_event
from mammoreader.study.journal import schedule_of
from mammoreader.study.notes import Note
from mammoreader.study.responses import Response
from mammoreader.study.study_file import StudyFile


class TrialJournal:
    """It takes no lock, restores nothing, and makes no second copy."""

    restored = 0

    def __init__(self, study: StudyFile, reader: str) -> None:
        if study.kind == "packet":
            raise UserError(
                f"{study.path.name} is a reader's packet, and a trial would show its cases before "
                "they are read. The coordinator can try the study file instead."
            )
        self._study_id, self._reader = study.id, reader
        self.schedule = schedule_of(study, reader)
        self.events: list[Event] = []

    def close(self) -> None:
        pass

    def append(
        self,
        record: Note | Response,
        presentation_id: str | None = None,
        also_read: Sequence[str] = (),
    ) -> list[Event]:
        self.events.append(next_event(self._study_id, None, self._reader, record, presentation_id))
        return [event for event in self.events if event.presentation_id == presentation_id]
