"""Names and truth words as people type them, in a table of reads or of cases."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from difflib import SequenceMatcher

from mammoreader.phrases import listed

# Not "none" or "-", which can name the negative class.
_NOT_KNOWN = frozenset({"na", "n/a", "#n/a", "nan", "null", "?", "unknown", "pending", "missing"})
# 3.0 is case 3, and a full stop after a name makes no new name.
_IDLE_ENDING = re.compile(r"(?<=\d)[.,]0+$|(?<=.)\.$")
_MISSPELT_ABOVE = 0.82


def word_key(cell: str) -> str:
    """What is left of a cell without letter case, odd spaces and idle endings."""
    words = unicodedata.normalize("NFKC", cell).casefold().split()
    return _IDLE_ENDING.sub("", "".join(filter(str.isprintable, " ".join(words))))


def spelt_alike(cells: Sequence[str]) -> list[str]:
    """Each cell as it was first spelt, whatever its letter case or spacing elsewhere."""
    first: dict[str, str] = {}
    spelling = {cell: first.setdefault(word_key(cell), cell) for cell in dict.fromkeys(cells)}
    return [spelling[cell] for cell in cells]


def known_values(cells: Sequence[str]) -> list[str]:
    """Like `spelt_alike`, with NA and its kin made empty: they are no patient and no subgroup."""
    # Beside "+", as for a receptor's status, a dash means negative.
    unknown = _NOT_KNOWN if "+" in cells else _NOT_KNOWN | {"-", "–"}
    blank = {cell for cell in set(cells) if word_key(cell) in unknown}
    return spelt_alike(["" if cell in blank else cell for cell in cells])


def truth_word_fault(word: str, positive: Collection[str]) -> str | None:
    """Why a word that is not among the positive ones cannot be taken as negative either."""
    if word in positive:
        return None
    if word in _NOT_KNOWN:
        return f"truth is {word!r}, which is neither positive nor negative"
    for meant in sorted(positive):
        # A prefix makes the opposite (abnormal), and a digit or a second word another class.
        comparable = (word + meant).isalpha() and word[:1] == meant[:1]
        if comparable and SequenceMatcher(None, word, meant).ratio() > _MISSPELT_ABOVE:
            return (
                f"truth is {word!r}, which looks like {meant!r} but would count as negative. "
                "Correct it, or give that class a distinct name"
            )
    return None


def truth_note(present: Iterable[str], positive: Collection[str]) -> str:
    negative = sorted(set(present).difference(positive))
    more = [f"{len(negative) - 8} more"] if len(negative) > 8 else []
    return (
        f"Truth: positive is {listed(sorted(positive))}; "
        f"negative is {listed(negative[:8] + more) or 'absent'}."
    )
