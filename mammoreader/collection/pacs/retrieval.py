"""Retrieving exams into a folder, so that none is seen there until it and its priors are whole."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from mammoreader.collection.pacs.link import Link, LinkError
from mammoreader.collection.pacs.queries import RemoteExam, RemoteSeries, priors_of, series_of
from mammoreader.collection.pacs.receiving import Receiver, file_name, receiver_for, short_name
from mammoreader.collection.pacs.server import Server
from mammoreader.errors import UserError
from mammoreader.outputs import move
from mammoreader.progress import Progress

_WAITING = ".incomplete"  # Hidden, so that no listing finds what is in it.

Wanted = Sequence[tuple[str, Callable[[Link], list[RemoteExam]]]]
"""What was asked for, each by its name in messages, with the way to find its exams."""


class PartialExam(UserError):
    """The link holds, but this exam did not arrive whole."""


@dataclass(frozen=True)
class RetrievedExam:
    exam: RemoteExam
    priors: tuple[RemoteExam, ...]
    folders: tuple[Path, ...]
    """Its own, then its priors'."""
    images: int
    """With those of its priors."""
    fetched: int
    """Of those, how many had not arrived before."""


def retrieve_all(
    server: Server,
    out: Path,
    asked: Wanted,
    priors: int | None,
    arrived: dict[str, list[RetrievedExam]],
    progress: Progress,
) -> tuple[list[tuple[str, str]], str]:
    """Fills `arrived`. Gives what failed, and what broke the link if anything did."""
    failed = []
    with receiver_for(server) as receiver:
        for done, (name, find) in enumerate(asked):
            report = partial(progress, "Retrieving exams", done, len(asked))
            report()
            try:
                exams = [
                    retrieve_exam(receiver, e, out, priors, report) for e in find(receiver.link)
                ]
                arrived.setdefault(name, []).extend(exams)
            except PartialExam as error:
                failed.append((name, str(error)))
            except LinkError as error:
                return [*failed, *((each, "not retrieved") for each, _ in asked[done:])], str(error)
    return failed, ""


def retrieve_exam(
    receiver: Receiver,
    exam: RemoteExam,
    out: Path,
    most_priors: int | None,
    on_answer: Callable[[], object],
) -> RetrievedExam:
    priors = priors_of(receiver.link, exam, most_priors)
    images = fetched = 0
    for each in (exam, *priors):
        series, before = series_of(receiver.link, each), len(_held(each, out))
        if not series and each is exam:
            raise PartialExam("it has no mammogram")
        complaints = [_complete(receiver, each, own, out, on_answer) for own in series]
        arrived = len(_held(each, out))
        if any(complaints):
            expected = sum(max(len(own.instances), own.stated_count) for own in series)
            whose = "" if each is exam else f" of its prior of {each.date}"
            cause = next(filter(None, complaints))
            raise PartialExam(f"only {arrived} of the {expected} images{whose} arrived ({cause})")
        images, fetched = images + arrived, fetched + arrived - before
    for each in (exam, *priors):
        _bring_out(each, out)
    folders = tuple(filter(Path.is_dir, (_home(each, out) for each in (exam, *priors))))
    return RetrievedExam(exam, tuple(priors), folders, images, fetched)


def _complete(
    receiver: Receiver,
    exam: RemoteExam,
    series: RemoteSeries,
    out: Path,
    on_answer: Callable[[], object],
) -> str | None:
    """Fetch what a series lacks. Gives the cause if it still does."""

    def lacking() -> tuple[frozenset[str], bool]:
        held = [name for name in _held(exam, out) if name.startswith(short_name(series.uid))]
        missing = frozenset(
            each for each in series.instances if file_name(series.uid, each) not in held
        )
        return missing, bool(missing) or len(held) < max(series.stated_count, 1)

    missing, is_short = lacking()
    is_counted = bool(series.instances or series.stated_count)
    if is_counted and not is_short:
        return None
    asked = missing or series.instances
    complaint = receiver.fetch(exam.study_uid, series, asked, _waiting(exam, out), on_answer)
    if lacking()[1]:
        return complaint or "the server reported no fault"
    return None if is_counted else complaint


def _held(exam: RemoteExam, out: Path) -> set[str]:
    folders: Sequence[Path] = _home(exam, out), _waiting(exam, out)
    return {path.name for folder in folders for path in folder.glob("[!.]*.dcm")}


def _bring_out(exam: RemoteExam, out: Path) -> None:
    waiting, home = _waiting(exam, out), _home(exam, out)
    if not waiting.is_dir():
        return
    if home.is_dir():
        for path in waiting.glob("[!.]*.dcm"):
            move(path, home / path.name)
    else:
        home.parent.mkdir(parents=True, exist_ok=True)
        move(waiting, home)
    for folder in (waiting, waiting.parent):
        with suppress(OSError):
            folder.rmdir()


def _home(exam: RemoteExam, out: Path) -> Path:
    # The prefix keeps an id such as NUL, 1 or test from meaning something to a system or to us.
    patient = re.sub(r"[^\w-]", "_", exam.patient)[:40]
    return out / f"id-{patient}" / f"{exam.date or 'undated'} {short_name(exam.study_uid)}"


def _waiting(exam: RemoteExam, out: Path) -> Path:
    return out / _WAITING / short_name(exam.study_uid)
