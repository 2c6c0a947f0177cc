"""The exceptions that every door shows without a traceback."""

import sys

from mammoreader.locations import is_reader_bundle

LONGEST_WINDOWS_PATH = 259
"""Unless an administrator has allowed long paths. A new folder's path must be 12 shorter."""


class UserError(Exception):
    """A failure the user can mend. The message names the file, the cause and the way out."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the job that called it."""


def plain_message(error: BaseException) -> str | None:
    """What to tell the user, or None if the error is a defect of ours."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        if isinstance(error, FileNotFoundError) and _is_too_long(str(error.filename)):
            return (
                f"{place}Windows cannot find this, and its path may be too long. Use a folder "
                "with a shorter path, nearer the top of the drive."
            )
        return f"{place}{error.strerror or error}"
    if isinstance(error, MemoryError):
        return "There is not enough memory for this. Close other programs, or use fewer images."
    if isinstance(error, ImportError) and is_reader_bundle():
        return "This needs the full application. The reader's bundle only reads and views."
    return None


def _is_too_long(path: str) -> bool:
    return sys.platform == "win32" and len(path) > LONGEST_WINDOWS_PATH - 12
