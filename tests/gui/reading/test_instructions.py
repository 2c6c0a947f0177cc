"""Instructions have formatting and pictures, travel in the packet, and can do nothing."""

import numpy as np
import pytest
from PySide6.QtGui import QColor, QTextDocument

from mammoreader import create_study, write_packet
from mammoreader.errors import UserError
from mammoreader.gui.reading.instructions import instructions_label
from tests.workflows.study_inputs import case_table, save

GREEN = (0, 200, 40)
PROTOCOL = """
template = "diagnostic"
readers = ["ana"]
instructions = '''Look for **specks**.

![An example](figures/Jane Doe (1).png)'''
cases = { source = "cases.csv", positive = "malignant" }
"""


def shows_green(widget):
    picture = widget.grab().toImage()
    places = [(x, y) for x in range(0, picture.width(), 9) for y in range(0, picture.height(), 9)]
    return any(picture.pixelColor(*place) == QColor(*GREEN) for place in places)


def test_a_picture_travels_in_the_packet_without_its_name(open_reader, tmp_path):
    case_table(tmp_path, patients=2)
    (tmp_path / "protocol.toml").write_text(PROTOCOL)
    with pytest.raises(UserError, match=r"Jane Doe \(1\).png must be a PNG or JPEG"):
        create_study(tmp_path / "s", tmp_path / "protocol.toml")
    figure = save(tmp_path / "figures/Jane Doe (1).png", np.full((60, 90, 3), GREEN, np.uint8))
    study = create_study(tmp_path / "s", tmp_path / "protocol.toml")
    (packet,) = write_packet(study.path, tmp_path / "packet", "ana")
    figure.unlink()
    assert b"Jane" not in packet.read_bytes() + study.path.read_bytes()
    reader = open_reader(packet)
    assert "<strong>specks</strong>" in reader.window.text_page.text.text()
    assert shows_green(reader.window)
    reader.start().press("p")
    reader.settle()
    assert reader.title == "Paused" and shows_green(reader.window)


def test_markup_links_and_other_files_stay_words(qtbot, tmp_path):
    file = save(tmp_path / "secret.png", np.full((60, 90, 3), GREEN, np.uint8))
    lines = [f'<img src="{file}">', f"[a link]({file})", "Under <5 mm & <b>round</b>"]
    widget = instructions_label("\n".join([*lines, f"![<i>shot</i>]({file})"]), {})
    qtbot.addWidget(widget)
    document = QTextDocument()
    document.setHtml(widget.text())
    assert document.toPlainText().strip().splitlines() == [*lines, "[Picture: <i>shot</i>]"]
    assert not shows_green(widget)
