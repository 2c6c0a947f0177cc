import pytest

from mammoreader.gui.reading.case_page import CasePage
from mammoreader.study.protocol_file import make_protocol

SENTENCE = "Heterogeneously dense, which may obscure small masses & <b>calcifications</b>"


@pytest.mark.parametrize("words", ["Heterogeneous", "WWWWWWWWWWWW", SENTENCE, "W" * 60])
def test_no_option_is_cut_off(words, qtbot):
    question = {"id": "density", "kind": "scale", "text": "Density", "options": ["Fatty", words]}
    settings = {"title": "t", "questions": [question], "endpoint": {"rating": "density"}}
    page = CasePage(make_protocol(settings).script())
    qtbot.addWidget(page)
    with qtbot.waitExposed(page):
        page.resize(1366, 768)
        page.show()
    option = page.panel.form.fields["density"].buttons[words]
    metrics = option.fontMetrics()
    least_lines = -(-metrics.horizontalAdvance(words) // (option.width() - 40))
    assert option.height() >= least_lines * metrics.height() + 10
    assert option.visibleRegion().boundingRect() == option.rect()
