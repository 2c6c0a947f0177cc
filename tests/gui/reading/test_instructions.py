"""Instructions have formatting and pictures, travel in the packet, and can do nothing."""

from io import BytesIO

import cv2
import numpy as np
import pytest
from PIL import Image
from PySide6.QtGui import QColor, QTextDocument

from mammoreader import create_study, write_packet
from mammoreader.errors import UserError
from mammoreader.gui.reading.instructions import instructions_label
from mammoreader.study.pictures import instruction_pictures
from mammoreader.study.study_file import open_study_file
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


@pytest.mark.parametrize("ink", [(255, 255, 255), (255, 0, 0)])
def test_a_name_in_a_picture_reaches_no_packet_unless_it_is_kept(ink, tmp_path):
    case_table(tmp_path, patients=2)
    shot = np.full((120, 260, 3), 76, np.uint8)  # As bright as the red.
    cv2.putText(shot, "DOE JANE 1961", (20, 30), cv2.FONT_HERSHEY_SIMPLEX, 0.6, ink, 2)
    for name in ("shot.png", "labelled.png"):
        Image.fromarray(shot).save(tmp_path / name)
    shown = '![](shot.png) ![](labelled.png "keep text")'
    protocol = PROTOCOL.replace("![An example](figures/Jane Doe (1).png)", shown)
    (tmp_path / "protocol.toml").write_text(protocol.replace('" }', '", remove_text = false }'))
    study = create_study(tmp_path / "s", tmp_path / "protocol.toml")
    assert "text was blacked out of shot.png." in study.caution
    packet = open_study_file(write_packet(study.path, tmp_path / "packet", "ana")[0])
    pictures = instruction_pictures(packet)
    cleaned, kept = (np.asarray(Image.open(BytesIO(png))) for png in pictures.values())
    assert not cleaned[(shot != 76).any(axis=2)].any() and (cleaned[60:] == 76).all()
    assert np.array_equal(kept, shot)
    assert packet.script.instructions.count("keep text") == 1


def test_a_picture_that_keeps_its_text_is_shown_like_any_other(qapp):
    Image.new("RGB", (9, 9)).save(png := BytesIO(), "PNG")
    text = instructions_label('![](picture-1.png "keep text")', {"picture-1.png": png.getvalue()})
    assert "<img" in text.text() and "keep text" not in text.text()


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
    widget = instructions_label("\n".join([*lines, f"![<i>shot</i>](<{file}>)"]), {})
    qtbot.addWidget(widget)
    document = QTextDocument()
    document.setHtml(widget.text())
    assert document.toPlainText().strip().splitlines() == [*lines, "[Picture: <i>shot</i>]"]
    assert not shows_green(widget)
