"""The one server that the user names, and how to reach it."""

import re
import ssl

from msgspec import Struct

from mammoreader.errors import UserError

OUR_TITLE = "MAMMOREADER"
TIMEOUT_S = 60.0

_TITLE = r"[ -\[\]-~]{1,16}"  # PS3.5 6.2: sixteen characters, and no backslash
_ADDRESS = re.compile(rf"({_TITLE})@(?:\[([\da-fA-F:.]+)\]|([\w.-]+)):(\d{{1,5}})")
_HIGHEST_PORT = 65_535


class Server(Struct, frozen=True, omit_defaults=True):
    """`address` is AET@HOST:PORT. The certificates are PEM files, and naming one turns TLS on."""

    address: str
    our_title: str = OUR_TITLE
    move_port: int | None = None
    """Where the server sends to us with C-MOVE. Without it, we retrieve with C-GET."""
    timeout_s: float = TIMEOUT_S
    tls: bool = False
    authority: str = ""
    certificate: str = ""
    key: str = ""

    def __post_init__(self) -> None:
        found = _ADDRESS.fullmatch(self.address.strip())
        if not found or not 0 < int(found[4]) <= _HIGHEST_PORT:
            raise UserError(
                f"{self.address!r} is not a server. Write AET@HOST:PORT, as in PACS@10.0.0.5:104."
            )
        if not (re.fullmatch(_TITLE, self.our_title) and self.our_title.strip()):
            raise UserError(f"{self.our_title!r} is not an AE title of 1 to 16 plain characters.")
        if self.move_port is not None and not 0 < self.move_port <= _HIGHEST_PORT:
            raise UserError(f"{self.move_port} is not a port to receive on.")
        if not self.timeout_s > 0:
            raise UserError("The time-out must be above 0 seconds.")

    def __str__(self) -> str:
        return self.address.strip()

    @property
    def place(self) -> tuple[str, str, int]:
        """Its AE title, host and port."""
        found = _ADDRESS.fullmatch(str(self))
        assert found
        return found[1], found[2] or found[3], int(found[4])

    @property
    def is_encrypted(self) -> bool:
        return bool(self.tls or self.authority or self.certificate or self.key)

    def tls_context(self, listening: bool = False) -> ssl.SSLContext | None:
        """The other side's certificate is always checked."""
        if not self.is_encrypted:
            return None
        if listening and not self.certificate:
            raise UserError("To receive over TLS with C-MOVE, name this computer's certificate.")
        purpose = ssl.Purpose.CLIENT_AUTH if listening else ssl.Purpose.SERVER_AUTH
        try:
            context = ssl.create_default_context(purpose, cafile=self.authority or None)
            context.verify_mode = ssl.CERT_REQUIRED
            if not self.authority:
                context.load_default_certs(purpose)
            if self.certificate:
                # Without a password given, OpenSSL would wait for one at a terminal.
                context.load_cert_chain(self.certificate, self.key or None, password="")
        except OSError as error:
            files = ", ".join(filter(None, (self.authority, self.certificate, self.key)))
            raise UserError(
                f"TLS cannot use {files}: {error.strerror}. They must be PEM files, and the key "
                "must have no password."
            ) from None
        return context
