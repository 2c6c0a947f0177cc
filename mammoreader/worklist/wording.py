"""The phrases of a confirmed result, which a site may change."""

import shutil
import tomllib
from pathlib import Path
from string import Template

from mammoreader.errors import UserError
from mammoreader.locations import resource_path
from mammoreader.tables.reading import read_text
from mammoreader.worklist.store import results_folder

_NAME = "bac-sentence.toml"
_FIGURES = {"area", "length", "vessels"}
_HEADLINE = {"where", "grade", "meaning", *_FIGURES}
_FIELDS = {
    "absent": _HEADLINE,
    "present": _HEADLINE,
    "breast": {"breast", *_FIGURES},
    "breast_uncounted": {"breast", *_FIGURES},
    "clear_breast": {"breast"},
    "both": _FIGURES,
    "views": {"views"},
    "prior": {"date", "grade", "where", "area", "change"},
    "prior_grade_only": {"date", "grade", "where"},
    "vessels": {"count"},
}


class ReportPhrases:
    """The shipped phrases, under those of the site if `own`. Call it with a phrase's name."""

    def __init__(self, own: bool = True) -> None:
        self._phrases = _read(resource_path(_NAME))
        if own and (path := template_path()).exists():
            for name, phrase in _read(path).items():
                self._check(path, name, phrase)
                self._phrases[name] = phrase

    def __call__(self, name: str, **fields: object) -> str:
        return Template(self._phrases[name]).substitute(fields)

    def _check(self, path: Path, name: str, phrase: object) -> None:
        if name not in self._phrases:
            raise UserError(f"{path}: {name} is none of {', '.join(self._phrases)}.")
        if not isinstance(phrase, str) or not Template(phrase).is_valid():
            raise UserError(f"{path}: {name} must be text in quotes, with $$ for a dollar sign.")
        if not phrase.strip() and name in ("absent", "present"):
            raise UserError(f"{path}: {name} cannot be empty.")
        allowed = _FIELDS.get(name, set())
        if unknown := set(Template(phrase).get_identifiers()) - allowed:
            offered = ", ".join(f"${field}" for field in sorted(allowed)) or "nothing"
            raise UserError(f"{path}: {name} cannot use ${min(unknown)}. It can use {offered}.")


def template_path() -> Path:
    return results_folder().with_name(_NAME)


def sentence_template() -> Path:
    """The site's own template, which is made from the shipped one if there is none yet."""
    if not (path := template_path()).exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(resource_path(_NAME), path)
    return path


def _read(path: Path) -> dict[str, str]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path} cannot be read: {error}.") from None
