"""Words that messages, tables and reports all write the same way."""

from collections.abc import Mapping, Sequence


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def first_few(items: Sequence[str], most: int, rest: str = "{} more") -> list[str]:
    """Up to `most` of the items, and then `rest` with the number of the others."""
    others = [rest.format(f"{len(items) - most:,}")] if len(items) > most else []
    return [*items[:most], *others]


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


def called(modality: str) -> str:
    return f"modality {modality}" if modality.isdigit() else f"“{modality}”"


def itemised(facts: Mapping[str, object]) -> str:
    """Such as "reader: ana; results open: no"."""
    return "; ".join(f"{key.replace('_', ' ')}: {_worded(value)}" for key, value in facts.items())


def _worded(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
