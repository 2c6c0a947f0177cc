"""Words that messages, tables and reports all write the same way."""

from collections.abc import Sequence


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def capital(text: str) -> str:
    """Start with a capital, except for names such as wAFROC."""
    return text if text[1:2].isupper() else text[:1].upper() + text[1:]


def sentence(text: str, start: bool = True) -> str:
    """With a full stop, unless it ends in one already; and with `start`, a capital."""
    text = text.strip()
    text = capital(text) if start and "://" not in text.split(" ")[0] else text
    return text if not text or text.rstrip("”\"')]")[-1:] in ".?!。" else f"{text}."
