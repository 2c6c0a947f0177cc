"""Names and truth words as people type them, in a table of reads or of cases."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from difflib import SequenceMatcher

from mammoreader.errors import UserError
from mammoreader.phrases import first_few, listed

CLASSES = ("normal", "benign", "malignant")

# Not "none" or "-", which can name the negative class.
_NOT_KNOWN = frozenset({"na", "n/a", "#n/a", "nan", "null", "?", "unknown", "pending", "missing"})
# 3.0 is case 3, and a full stop after a name makes no new name.
_IDLE_ENDING = re.compile(r"(?<=\d)[.,]0+$|(?<=.)\.$")
_MISSPELT_ABOVE = 0.82
_NO_TRUTH_YET = re.compile(
    r"none|[-–?]+|tb[adc]|#.+|(awaiting|pending|not (yet|known|available))\b.*|.*\bpending"
)
_CLASS_SPELLINGS = {
    **dict.fromkeys(("n", "norm", "normals"), "normal"),
    **dict.fromkeys(("b", "benigns", "benign without callback"), "benign"),
    **dict.fromkeys(("m", "cancer", "cancers"), "malignant"),
}
_PLAIN_NEGATIVE = frozenset(
    {"normal", "benign", "negative", "neg", "0", "no", "false", "bi-rads 1", "bi-rads 2"}
)
_DENIAL = re.compile(r"(?:non|not|no)[- ]?(.+)")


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


def class_name(text: str) -> str:
    """A class in its usual spelling: M and Cancer are malignant."""
    word = word_key(text.replace("_", " "))
    return _CLASS_SPELLINGS.get(word, word)


def is_plain_negative(word: str) -> bool:
    return class_name(word) in _PLAIN_NEGATIVE


def is_not_known(word: str) -> bool:
    """Whether a truth word only says that there is no truth, as NA and "awaiting biopsy" do."""
    return word in _NOT_KNOWN or bool(_NO_TRUTH_YET.fullmatch(word))


def truth_word_fault(
    word: str, positive: Collection[str], negative: Collection[str] = ()
) -> str | None:
    """Why a word is neither positive nor negative. All are as `word_key` gives them."""
    if word in positive and word in negative:
        return f"{word!r} is named as both positive and negative"
    denied = _DENIAL.fullmatch(word)
    opposite = (denied and denied[1] in positive) or {word, *positive} == {"real", "synthetic"}
    if word in positive or word in negative or opposite or is_plain_negative(word):
        return None
    neither = f"truth is {word!r}, which is neither positive nor negative"
    for meant in sorted(positive):
        # A prefix makes the opposite (abnormal), and a digit or a second word another class.
        comparable = (word + meant).isalpha() and word[:1] == meant[:1]
        if comparable and SequenceMatcher(None, word, meant).ratio() > _MISSPELT_ABOVE:
            neither += f", and looks like {meant!r}"
    return f"{neither}. Correct it, or name it among the positive or the negative words"


def truth_meanings(
    places: Mapping[str, str], positive: Iterable[str], negative: Iterable[str] = ()
) -> dict[str, int]:
    """1 or 0 for each word, or an error at the place where it stands. 1 is positive by default."""
    yes, no = set(map(word_key, positive)) or {"1"}, set(map(word_key, negative))
    for word, place in places.items():
        if fault := truth_word_fault(word, yes, no):
            raise UserError(f"{place}: {fault}.")
    return {word: int(word in yes) for word in places}


def truth_note(present: Iterable[str], positive: Collection[str]) -> str:
    negative = sorted(set(present).difference(positive))
    return (
        f"Truth: positive is {listed(sorted(positive))}; "
        f"negative is {listed(first_few(negative, 8)) or 'absent'}."
    )
