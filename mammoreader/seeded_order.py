"""A random order that is the same on every machine and in every release."""

import hashlib


def draw(*parts: object) -> bytes:
    """A sort key that is random, yet fixed by the seed and the other parts."""
    return hashlib.sha256("/".join(map(str, parts)).encode(errors="surrogateescape")).digest()
