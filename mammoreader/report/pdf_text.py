"""Plain text as ReportLab markup, each character in a font that has it."""

from itertools import groupby
from pathlib import Path
from xml.sax.saxutils import escape

from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.ttfonts import TTFError, TTFont

from mammoreader.report.fonts import base_font, fallback_fonts

REGULAR, BOLD = "Report", "Report-Bold"

# Where no installed font can be embedded, PDF viewers supply these three themselves.
_VIEWER_FONTS = {"gbk": "STSong-Light", "shift_jis": "HeiseiKakuGo-W5", "euc_kr": "HYGothic-Medium"}


class Typesetter:
    def __init__(self, all_text: str) -> None:
        _embedded(REGULAR, base_font())
        _embedded(BOLD, base_font(bold=True))
        pdfmetrics.registerFontFamily(REGULAR, normal=REGULAR, bold=BOLD)
        covered = pdfmetrics.getFont(REGULAR).face.charToGlyph
        lacking = "".join(letter for letter in set(all_text) if ord(letter) not in covered)
        installed = fallback_fonts(lacking)
        usable = {path: _embedded(path.stem, path) for _, path in set(installed.values())}
        self._fonts = {
            letter: (letter in installed and usable[installed[letter][1]]) or _viewer_font(letter)
            for letter in lacking
            if letter.isprintable()
        }

    def markup(self, text: str) -> str:
        runs = (
            f'<font name="{font}">{escape(run)}</font>' if font else escape(run)
            for font, run in self._runs(text)
        )
        return "".join(runs).replace("\n", "<br/>")

    def width(self, text: str, size: float, bold: bool = False) -> float:
        base = BOLD if bold else REGULAR
        return sum(
            pdfmetrics.stringWidth(run, font or base, size) for font, run in self._runs(text)
        )

    def _runs(self, text: str) -> list[tuple[str, str]]:
        if text.isascii() and text.isprintable():
            return [("", text)]
        letters = (letter if letter.isprintable() or letter == "\n" else " " for letter in text)
        runs = []
        for font, run in groupby(letters, self._fonts.get):
            if font == "":
                # No font has these, so their code points keep the text recoverable.
                runs.append(("", "".join(f"[U+{ord(letter):04X}]" for letter in run)))
            else:
                runs.append((font or "", "".join(run)))
        return runs


def _embedded(name: str, path: Path) -> str:
    if name not in pdfmetrics.getRegisteredFontNames():
        try:
            pdfmetrics.registerFont(TTFont(name, str(path)))
        except TTFError:
            return ""
    return name


def _viewer_font(letter: str) -> str:
    for encoding, name in _VIEWER_FONTS.items():
        if letter.encode(encoding, "ignore"):
            if name not in pdfmetrics.getRegisteredFontNames():
                pdfmetrics.registerFont(UnicodeCIDFont(name))
            return name
    return ""
