"""An exam's result as one A4 page."""

import io
from pathlib import Path
from typing import Any

import cv2
from reportlab import platypus
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle

from mammoreader import __version__
from mammoreader.engines.bac.grading import GRADES
from mammoreader.outputs import new_file
from mammoreader.parallel import in_parallel
from mammoreader.report.pdf_text import BOLD, REGULAR, Typesetter
from mammoreader.worklist.change import Prior
from mammoreader.worklist.figures import HEADINGS
from mammoreader.worklist.pictures import outlined
from mammoreader.worklist.records import ExamResult
from mammoreader.worklist.sentences import status_line, summary

_MARGIN = 42
_WIDTH, _HEIGHT = (side - 2 * _MARGIN - 12 for side in A4)
_PICTURES_HIGH, _PICTURES_A_ROW = 300, 4
_INK, _MUTED, _RULE = "#16191d", "#555c66", "#c5cad1"
_NOTE = (
    "Amber lines surround the calcification that is counted{doubts}. A breast has the largest of "
    "each figure over its views; the patient has the sum of her breasts, and the worse one's "
    "grade. A dash stands where there is no measurement. Only arterial calcification was assessed: "
    "this page says nothing of any other finding. Made with mammoreader {version}, research "
    "software that is not a medical device."
)


def write_page(result: ExamResult, prior: Prior | None, path: Path, force: bool = False) -> None:
    page = _Page(result)
    grade = f"Grade {result.grade} of {len(GRADES) - 1}"
    if not result.confirmation:
        grade = f"Suggested grade {result.grade}" if result.whole else "No grade"
    change = prior.lines(result.breasts, result.grade) if prior and result.whole else []
    doubts = ", and violet ones the doubtful segments, which are not" if result.doubts else ""
    story = [
        page.text("Breast arterial calcification", 17, bold=True, spaceAfter=8),
        page.patient(),
        page.status(),
        page.text(grade, 12, bold=True, spaceAfter=3),
        page.text(summary(result, warn=False), 10, spaceAfter=10),
        *page.pictures(),
        platypus.Spacer(0, 10),
        page.figures(),
        *([page.text(" ".join(change), 9, spaceBefore=8)] if change else []),
        page.text(_NOTE.format(doubts=doubts, version=__version__), 7.5, _MUTED, spaceBefore=10),
    ]
    margins = {f"{side}Margin": _MARGIN for side in ("left", "right", "top", "bottom")}
    with new_file(path, force) as scratch, scratch.open("wb") as stream:
        platypus.SimpleDocTemplate(
            stream,
            pagesize=A4,
            title="Breast arterial calcification",
            author="",
            creator="mammoreader",
            initialFontName=REGULAR,
            **margins,
        ).build([platypus.KeepInFrame(_WIDTH, _HEIGHT, story, mode="shrink")])


class _Page:
    def __init__(self, result: ExamResult) -> None:
        self._result, subject = result, result.subject
        self._facts = {
            "Patient": subject.name,
            "Patient ID" if subject.in_header else "Filed as": subject.patient,
            "Born": subject.birth_date,
            "Exam date": subject.date,
            "Accession number": subject.accession,
        }
        words = *self._facts.values(), summary(result), status_line(result)
        self._type = Typesetter("".join(filter(None, (*words, *(v.name for v in result.views)))))

    def text(
        self, text: str, size: float, colour: str = _INK, bold: bool = False, **style: Any
    ) -> Any:
        font = {"fontName": BOLD if bold else REGULAR, "fontSize": size, "leading": 1.35 * size}
        look = ParagraphStyle("", textColor=colour, **font, **style)
        return platypus.Paragraph(self._type.markup(text), look)

    def patient(self) -> Any:
        facts = {name: value for name, value in self._facts.items() if value}
        needs = [
            max(self._type.width(name, 7.5), self._type.width(value, 10, bold=True)) + 14
            for name, value in facts.items()
        ]
        cells = [
            [self.text(name, 7.5, _MUTED), self.text(value, 10, bold=True)]
            for name, value in facts.items()
        ]
        widths = [need * _WIDTH / sum(needs) for need in needs]
        return _table([cells], widths, ("LEFTPADDING", (0, 0), (-1, -1), 0))

    def status(self) -> Any:
        confirmed = self._result.status == "confirmed"
        ink, ground = ("#14532d", "#e3f3e8") if confirmed else ("#8a1c12", "#fde8e4")
        line = self.text(f"{status_line(self._result)}.", 10, ink, bold=True)
        box = _table([[line]], [_WIDTH], ("BACKGROUND", (0, 0), (-1, -1), ground), padding=6)
        box.spaceBefore, box.spaceAfter = 8, 10
        return box

    def pictures(self) -> list[Any]:
        """All at one scale."""
        views = [view for view in self._result.views if view.marks]
        pictures = list(in_parallel(outlined, views))
        across = min(len(views), _PICTURES_A_ROW)
        starts = range(0, len(views), across or 1)
        if not starts:
            return []
        width = _WIDTH / across
        scale = min(
            min((width - 4) / it.shape[1], _PICTURES_HIGH / len(starts) / it.shape[0])
            for it in pictures
        )
        names = [self.text(view.name, 9, "#ffffff", bold=True, alignment=1) for view in views]
        images = [
            platypus.Image(_jpeg(it), it.shape[1] * scale, it.shape[0] * scale) for it in pictures
        ]
        rows = [
            (each[start:] + [""] * across)[:across] for start in starts for each in (names, images)
        ]
        whole = (0, 0), (-1, -1)
        look = ("BACKGROUND", *whole, "#000000"), ("ALIGN", *whole, "CENTER")
        sides = ("LEFTPADDING", *whole, 2), ("RIGHTPADDING", *whole, 2)
        return [_table(rows, [width] * across, *look, *sides)]

    def figures(self) -> Any:
        result = self._result
        rows: list[tuple[tuple[str, ...], bool]] = [(("", *HEADINGS, ""), True)]
        for view in result.views:
            figures = result.figures.get(view.source)
            texts = figures.cells() if figures else ("–",) * len(HEADINGS)
            note = "corrected" if view.marks and view.marks.corrected else ""
            rows.append(((view.name, *texts, note if figures else "not measured"), False))
        rows += [((name, *each.cells(), ""), True) for name, each in result.totals().items()]
        cells = [
            [self.text(it, 9, bold=bold, alignment=2 * bool(n)) for n, it in enumerate(row)]
            for row, bold in rows
        ]
        rules = [("LINEBELOW", (0, n), (-1, n), 0.5, _RULE) for n in (0, len(result.views), -1)]
        shares = (0.24, 0.16, 0.17, 0.14, 0.12, 0.17)
        return _table(cells, [share * _WIDTH for share in shares], *rules)


def _table(rows: Any, widths: list[float], *style: object, padding: float = 2) -> Any:
    whole = (0, 0), (-1, -1)
    usual = ("FONTNAME", *whole, REGULAR), ("VALIGN", *whole, "TOP")
    pads = ((f"{side}PADDING", *whole, padding) for side in ("TOP", "BOTTOM"))
    return platypus.Table(rows, widths, style=[*usual, *pads, *style])


def _jpeg(picture: Any) -> io.BytesIO:
    encoded = cv2.imencode(".jpg", picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 90])[1]
    return io.BytesIO(encoded.tobytes())
