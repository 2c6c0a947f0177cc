import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from tests.imaging.dicom_samples import texture, write_dicom, write_exam


@pytest.fixture
def image(tmp_path):
    return write_dicom(
        tmp_path / "a.dcm",
        texture(bits=8),
        WindowCenter=[128, 100],
        WindowWidth=[256, 1],
        WindowCenterWidthExplanation=["NORMAL", "HARD"],
        ImagerPixelSpacing=[0.07, 0.08],
        ImageLaterality="R",
        ViewPosition="CC",
        PatientOrientation="A\\R",
        PatientName="Doe^Jane",
    )


def test_inspect(run_cli, image):
    status, output, _ = run_cli("inspect", image, "--json")
    (record,) = json.loads(output)
    facts = [record[key] for key in ("rows", "columns", "spacing_mm", "laterality", "view")]
    assert (status, facts) == (0, [48, 40, [0.07, 0.08], "R", "CC"])
    assert [each["name"] for each in record["transforms"]] == ["NORMAL", "HARD"]
    assert "Doe" not in output
    assert "NORMAL, HARD" in run_cli("inspect", image)[1]


def test_inspect_reports_a_bad_file_and_goes_on(run_cli, tmp_path):
    write_exam(tmp_path)
    (tmp_path / "bad.dcm").write_text("no")
    status, output, errors = run_cli("inspect", tmp_path, "--json")
    assert (status, len(json.loads(output))) == (1, 4)
    assert "bad.dcm" in errors and len(errors.splitlines()) == 1


def test_render_keeps_the_stored_orientation_and_never_overwrites(run_cli, image, tmp_path):
    out = tmp_path / "out.png"
    assert run_cli("render", image, out)[0] == 0
    assert "--force" in run_cli("render", image, out, "--transform", "hard")[2]
    assert np.array_equal(Image.open(out), texture(bits=8))
    assert run_cli("render", image, out, "--transform", "hard", "--force")[0] == 0
    assert np.array_equal(Image.open(out), (texture(bits=8) >= 100) * 255)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["out.png", "--transform", "soft"], "It offers: NORMAL, HARD"),
        (["out.png", "--frame", "2"], "no frame 2"),
        (["out.jpg"], ".png"),
    ],
)
def test_render_names_the_cause_and_writes_nothing(run_cli, image, tmp_path, words, cause):
    status, _, errors = run_cli("render", image, tmp_path / words[0], *words[1:])
    assert status == 1 and cause in errors
    assert list(tmp_path.iterdir()) == [image]


def test_view_refuses_a_missing_path_and_one_mask_for_many_images(run_cli, image, tmp_path):
    assert "no such file" in run_cli("view", tmp_path / "absent")[2]
    assert "one image only" in run_cli("view", tmp_path, "--overlay", image)[2]


def test_viewing_imports_nothing_heavy(image):
    script = """
import sys
from mammoreader.gui.application import themed_application
application = themed_application()
from mammoreader.gui.viewer.window import ViewerWindow
window = ViewerWindow([sys.argv[1]])
window.shown_changed.connect(lambda: window.shown and application.exit())
application.exec()
print(*{name.split(".")[0] for name in sys.modules})
"""
    result = subprocess.run(
        [sys.executable, "-c", script, image], capture_output=True, text=True, timeout=60
    )
    loaded = set(result.stdout.split())
    assert "pydicom" in loaded
    assert not loaded & {"torch", "sklearn", "skimage", "matplotlib", "scipy", "pyqtgraph"}
