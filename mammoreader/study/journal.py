"""One reader's events in a study or a packet: what a sitting reads at its start, and writes."""

import threading
from collections.abc import Sequence
from contextlib import suppress

from filelock import FileLock, Timeout

from mammoreader.errors import UserError, plain_message
from mammoreader.locations import user_data_folder
from mammoreader.seeded_order import draw
from mammoreader.study import recording, second_copy
from mammoreader.study.events import Event, count_answers, next_event, read_events
from mammoreader.study.ledger import take_in
from mammoreader.study.notes import Note
from mammoreader.study.responses import Response
from mammoreader.study.schedule import Presentation
from mammoreader.study.study_file import StudyFile


def schedule_of(study: StudyFile, reader: str) -> list[Presentation]:
    query = "SELECT * FROM kept_presentations WHERE reader = ? ORDER BY position"
    return list(map(Presentation._make, study.rows(query, reader)))


def require_active(study: StudyFile, reader: str) -> None:
    if study.rows("SELECT 1 FROM withdrawn_readers WHERE reader = ?", reader):
        raise UserError(f"{reader} has been withdrawn from {study.path}.")


class Journal:
    """Restores the file, and holds the reader's place in it against a second window."""

    def __init__(self, study: StudyFile, reader: str) -> None:
        self._study, self._reader = study, reader
        self._writing = threading.Lock()
        self._last: Event | None = None
        self._window_lock = _lock_reader(study, reader)
        try:
            self.restored = count_answers(recording.restore(study))
            require_active(study, reader)
            self.schedule = schedule_of(study, reader)
            self.events = read_events(study, "reader = ?", reader)
            # Answers can be restored only with the acts that scheduled them.
            self._uncopied = [*read_events(study, "reader IS NULL"), *self.events]
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._writing:
            self._window_lock.release()

    def append(
        self,
        record: Note | Response,
        presentation_id: str | None = None,
        also_read: Sequence[str] = (),
    ) -> list[Event]:
        """When this returns, the event is on disk. When it raises, nothing was recorded.

        Gives all that is now stored for the presentation and for `also_read`, which shows what the
        reader has answered on another machine meanwhile.
        """
        study, wanted = self._study, [presentation_id, *also_read]
        with self._writing:
            if self.events and not self._is_stored(self.events[-1]):
                recording.store(study, self.events)  # The file has been saved over.
            event = next_event(study.id, self._last, self._reader, record, presentation_id)
            with study.writing() as connection:
                taken = "SELECT 1 FROM events WHERE sitting = ? AND sequence = ?"
                if connection.execute(taken, event[:2]).fetchone():
                    # An earlier attempt reached the disk although it reported failure.
                    event = next_event(study.id, None, self._reader, record, presentation_id)
                if not take_in(connection, study, [event]):
                    raise UserError(
                        f"{study.path} has been replaced by an older copy, which lacks this part "
                        f"of {self._reader}'s schedule. Put the newer file back."
                    )
                places = ", ".join("?" * len(wanted))
                query = f"SELECT * FROM events WHERE presentation_id IN ({places})"
                stored = list(map(Event._make, connection.execute(query, wanted)))
            self._last = event
            self.events.append(event)
            self._uncopied.append(event)
            # The answer is safe in the study; a failed second copy is retried with the next one.
            with suppress(UserError, OSError):
                second_copy.keep(study, self._uncopied)
                self._uncopied.clear()
        return stored

    def _is_stored(self, event: Event) -> bool:
        query = "SELECT 1 FROM events WHERE sitting = ? AND sequence = ?"
        return bool(self._study.rows_on_disk(query, *event[:2]))


def _lock_reader(study: StudyFile, reader: str) -> FileLock:
    name = draw(study.id, reader).hex()[:24]
    try:
        user_data_folder("answers")  # Nobody starts to read without a place for the second copy.
        lock = FileLock(user_data_folder("locks") / f"{name}.lock", thread_local=False)
        lock.acquire(blocking=False)
    except Timeout:
        raise UserError(
            f"{reader} is already reading this study in another window. Go on there, or close it."
        ) from None
    except OSError as error:
        raise UserError(plain_message(error)) from error
    return lock
