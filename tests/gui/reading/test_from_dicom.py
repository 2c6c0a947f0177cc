"""The tomosynthesis template, from a hospital's files through a packet to the window."""

from pydicom import dcmread
from PySide6.QtWidgets import QLabel

from mammoreader import create_study, write_packet
from tests.imaging.dicom_samples import write_exam
from tests.imaging.stacks import stack_pixels, write_stack

DATES = ("20230517", "20250519")
TELLTALES = ("DOE", "JANE", "1961", "2023", "2025", "ACC77")


def write_patient(folder, number):
    who = {"PatientName": "DOE^JANE", "PatientBirthDate": "19610203", "AccessionNumber": "ACC77"}
    for date in DATES:
        files = write_exam(folder / date, f"P{number}", StudyDate=date, **who)
    exam = {**who, "StudyDate": date, "StudyInstanceUID": dcmread(files[0]).StudyInstanceUID}
    write_stack(folder / "stack.dcm", stack_pixels(4, seed=number), PatientID=f"P{number}", **exam)


def words_in(reader):
    views = reader.page.workstation.views
    lines = [
        line for view in views if view.isVisible() for part in view.captions() for line in part
    ]
    steps = [step.name for step in reader.page.workstation.lightbox.steps]
    labels = [each.text() for each in reader.window.findChildren(QLabel)]
    return " ".join([*lines, *steps, *labels, reader.window.windowTitle()])


def test_priors_and_stacks_hang_with_no_name_or_date(open_reader, no_guard, tmp_path):
    for number, truth in enumerate(("normal", "malignant")):
        write_patient(tmp_path / "exams" / truth / f"P{number}", number)
    settings = {
        "template": "tomosynthesis",
        "cases": {"source": tmp_path / "exams", "positive": "malignant", "remove_text": False},
        "reading": {"blank_ms": 0, "require_steps": False},
    }
    study = create_study(tmp_path / "s", settings, readers="ana")
    (packet,) = write_packet(study.path, tmp_path / "packet", "ana")
    reader, words, steps = open_reader(packet).start(), "", []
    for keys in ("15n", ""):
        lightbox = reader.page.workstation.lightbox
        steps.append([step.name for step in lightbox.steps])
        for step in lightbox.steps:
            lightbox.go_to(step)
            words += words_in(reader)
        reader.answer(keys)
    assert steps[0] == ["Overview", "CC", "MLO", "CC + prior", "MLO + prior"]
    assert steps[1] == [*steps[0], "CC stacks"]
    assert "2 years earlier" in words and not [each for each in TELLTALES if each in words]
    stored = packet.read_bytes()
    assert not [each for each in (*DATES, "DOE^", "19610203", "ACC77") if each.encode() in stored]
