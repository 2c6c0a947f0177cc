"""The two exceptions that every door shows without a traceback."""


class UserError(Exception):
    """A failure the user can mend. The message names the file, the cause and the way out."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the job that called it."""
