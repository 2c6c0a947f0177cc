"""The step between a coordinator and the truth while any reader is unfinished."""

import hashlib
import secrets
import unicodedata
from collections.abc import Sequence

from mammoreader.errors import UserError
from mammoreader.study.acts import RoundAdded, Unblinded
from mammoreader.study.events import kind_of
from mammoreader.study.recording import log
from mammoreader.study.status import has_opened
from mammoreader.study.study_file import StudyFile

_UNFINISHED = """
SELECT name FROM readers WHERE name NOT IN (SELECT reader FROM withdrawn_readers) AND EXISTS (
    SELECT 1 FROM kept_presentations AS shown WHERE reader = name AND NOT EXISTS (
        SELECT 1 FROM events WHERE presentation_id = shown.id AND kind = 'answer'
    )
) ORDER BY rowid
"""


class Blinded(UserError):
    """Truth or results were asked for too early, or with the wrong passphrase."""


def passphrase_record(passphrase: str) -> dict[str, str]:
    salt = secrets.token_hex(16)
    return {"salt": salt, "scrypt": _stretched(passphrase, salt)}


def unfinished_readers(study: StudyFile) -> list[str]:
    return [name for (name,) in study.rows(_UNFINISHED)]


def still_blind(study: StudyFile) -> list[str]:
    """The unfinished readers, and then whoever is to read a planned round: it could be anyone."""
    if unfinished := unfinished_readers(study):
        return unfinished
    planned = study.protocol().disputes if study.has_secrets else "stand"
    query = "SELECT 1 FROM events WHERE reader IS NULL AND kind = ?"
    if planned == "stand" or study.rows(query, kind_of(RoundAdded)):
        return []
    return [f"whoever is to read the planned {planned} round"]


def listed(names: Sequence[str]) -> str:
    return ", ".join(names[:5]) + (" and others" if len(names) > 5 else "")


def require_unblinded(
    study: StudyFile, what: str, unblind: bool = False, passphrase: str | None = None
) -> None:
    """Pass if everyone has finished. Otherwise take `unblind` or the passphrase, and log it."""
    unfinished = still_blind(study)
    if not unfinished:
        return
    if passphrase is not None:
        record = study.secret("passphrase")
        if not record or _stretched(passphrase, record["salt"]) != record["scrypt"]:
            raise Blinded("That is not the coordinator's passphrase.")
    elif not unblind:
        raise Blinded(
            f"{study.path} is still blinded; not finished: {listed(unfinished)}. "
            f"To see the {what} now, add --unblind. That is logged and appears in the report."
        )
    log(study, Unblinded(what, len(unfinished), has_opened(study)))


def _stretched(passphrase: str, salt: str) -> str:
    typed = unicodedata.normalize("NFKC", passphrase).encode()
    return hashlib.scrypt(typed, salt=bytes.fromhex(salt), n=2**14, r=8, p=1).hex()
