from mammoreader.gui.reading.text_page import TextPage


def test_a_long_row_of_buttons_is_not_cut_short(qtbot):
    page = TextPage("Finished", "Thank you.")
    qtbot.addWidget(page)
    words = ("Save answers to send…", "See the results", "Close", "Reopen the last case " * 3)
    buttons = [page.add_action(text, lambda: None) for text in words]
    page.offer_help(lambda: None)
    page.resize(1900, 700)
    page.show()
    qtbot.waitUntil(lambda: all(each.width() >= each.sizeHint().width() for each in buttons))
