"""The report as PDF and HTML, from a real study file and from every kind of study."""

import re

import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader

from mammoreader.report import pdf_text
from mammoreader.report.content.outline import results_document
from mammoreader.report.style import figure_bytes
from mammoreader.workflows.analysis import analyze
from mammoreader.workflows.report import report_document, write_document
from tests.report.studies import answered, read_study_file, simulated_study, stopped_early

COMMENT = "<script>x</script> & $5 Борис 肿块 しこり"


def pdf_words(path):
    return " ".join(" ".join(page.extract_text() for page in PdfReader(path).pages).split())


def commented_panel():
    study = simulated_study("panel-review", cases=3)
    return results_document(analyze(answered(study, lambda *_: {"comment": COMMENT})))


def test_the_report_of_a_study_file(tmp_path, run_cli):
    path = read_study_file(tmp_path, unfinished="Chen")
    assert "--unblind" in run_cli("report", path, tmp_path / "r.pdf")[2]
    words = ("report", path, tmp_path / "r.pdf", "--unblind", "--figures", tmp_path / "figures")
    assert run_cli(*words)[0] == 0
    text = pdf_words(tmp_path / "r.pdf")
    assert "Interim, with 1 reader unfinished" in text and "unblinded 1 time" in text
    assert "R3 (unfinished" in text and "Fairness audit" in text
    assert not re.search("Anna|Boris|Chen|secret", text)
    assert len(list((tmp_path / "figures").glob("*.svg"))) == 7
    with Image.open(tmp_path / "figures" / "roc.png") as image:
        assert round(image.info["dpi"][0]) == 300


@pytest.mark.parametrize("template", ["real-or-synthetic", "forced-choice"])
def test_only_synthetic_images_are_pictured(tmp_path, template):
    path = read_study_file(tmp_path, template)
    pictures = report_document(analyze(path), path).pictures()
    figure = next(picture for picture in pictures if picture.name == "fooled").draw()
    assert figure.axes
    for axes in figure.axes:
        # The fixture's synthetic images are darker than any tissue in its real ones.
        assert np.max(axes.images[0].get_array()) < 150


def test_markup_and_other_scripts_stay_text(tmp_path):
    document = commented_panel()
    write_document(document, tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;x&lt;/script&gt; &amp; $5 Борис 肿块" in page
    assert "<script" not in page and not re.search(r'(src|href)="(?!data:)', page)
    write_document(document, tmp_path / "r.pdf")
    assert COMMENT in pdf_words(tmp_path / "r.pdf")


def test_chinese_survives_without_an_installed_font(tmp_path, monkeypatch):
    monkeypatch.setattr(pdf_text, "fallback_fonts", lambda text: {})
    write_document(commented_panel(), tmp_path / "r.pdf")
    assert "肿块" in pdf_words(tmp_path / "r.pdf")


def test_a_comment_longer_than_a_page(tmp_path):
    study = simulated_study("panel-review", ["a"], cases=2)
    study = answered(study, lambda *_: {"comment": "line\n" * 150 + "x" * 500 + " end"})
    write_document(results_document(analyze(study)), tmp_path / "r.pdf")
    assert pdf_words(tmp_path / "r.pdf").count("line") >= 300


@pytest.mark.parametrize("template", ["ai-aided", "bac-grading"])
def test_figures_draw_for_a_study_with_few_reads(template):
    study = simulated_study(template, ["$a_{$", "b"], cases=6, endpoint={"unfinished": "include"})
    pictures = results_document(analyze(stopped_early(study, "b", 1))).pictures()
    assert len(pictures) >= 3
    for picture in pictures:
        assert figure_bytes(picture.draw(), dpi=30).startswith(b"\x89PNG")
