"""An exam has one record, whoever writes it and with whichever of its files."""

import shutil

import pydicom
import pytest

import mammoreader
from mammoreader.collection.pacs.sending import dicom_files
from mammoreader.collection.reading import browse_collection
from mammoreader.errors import UserError
from mammoreader.worklist.dicom_files import write_exam as write_dicom_files
from mammoreader.worklist.sentences import summary
from mammoreader.worklist.views import absent_views
from tests.engines.bac.clinic import reviewed, write_exam


def table(tmp_path):
    rows = mammoreader.write_bac_table(tmp_path / "t.csv", force=True)
    return [(row["grade"], row["views"]) for row in rows]


@pytest.mark.parametrize("name", ["IM000001", "1.2.826.0.1.77"])
@pytest.mark.parametrize("left", [b"", bytes(100), bytes(128) + b"DI", b"Maker\0\0", bytes(9000)])
def test_what_is_left_of_a_view_with_no_suffix_costs_the_grade(tmp_path, name, left):
    exam = write_exam(tmp_path / "a", views=["LCC", "RMLO"])
    (exam / name).write_bytes(left)
    (row,) = mammoreader.bac_worklist(exam)
    assert (row["grade"], row["status"]) == (None, "incomplete")
    assert name in row["sentence"]


def test_a_discs_own_files_are_no_damaged_images(tmp_path):
    exam = write_exam(tmp_path / "a", views=["LCC"])
    for name, content in {"LOCKFILE": b"", "VERSION": b"1.2", "notes.txt": b""}.items():
        (exam / name).write_bytes(content)
    assert not browse_collection(exam).unreadable


def test_a_woman_whose_every_file_is_damaged_is_still_listed(tmp_path):
    write_exam(tmp_path / "day/1")
    cut = write_exam(tmp_path / "day/2", "P2", views=["RCC"]) / "RCC.dcm"
    cut.write_bytes(cut.read_bytes()[:5000])
    whole, lost = mammoreader.bac_worklist(tmp_path / "day")
    assert (whole["grade"], lost["grade"], lost["status"]) == (0, None, "not measured")
    assert (lost["files"], lost.keys()) == ([str(cut)], whole.keys())


def test_an_open_list_follows_what_is_decided_elsewhere(tmp_path):
    exam = write_exam(tmp_path / "a", views=["RCC", "LCC"], RCC=[40], doubts={"LCC": [12]})
    here, elsewhere = reviewed(exam), reviewed(exam)
    assert (here.result.doubts, here.result.total.vessels) == (1, 1)
    elsewhere.accept(elsewhere.findings()[0])
    assert (here.result.doubts, here.result.total.vessels) == (0, 2)
    here.confirm("Ann")
    mammoreader.confirm_bac(exam, 3, "Bea")
    assert (here.result.grade, here.result.confirmation.by) == (3, "Bea")
    elsewhere.worklist.withdraw(elsewhere.exam)
    assert here.result.status == "unconfirmed"


def test_a_part_of_a_confirmed_exam_is_not_confirmed_beside_it(tmp_path):
    exam = write_exam(tmp_path / "a", RCC=[40], LMLO=[20, 20, 20])
    reviewed(exam).confirm("Ann")
    with pytest.raises(UserError, match="grade 3 with L CC, R MLO and L MLO"):
        mammoreader.confirm_bac(exam / "RCC.dcm", 0, "Bea")
    assert table(tmp_path) == [(3, 4)]
    assert reviewed(exam).result.total.vessels == 4


def test_views_confirmed_one_by_one_or_sent_again_give_one_row(tmp_path):
    exam = write_exam(tmp_path / "a", views=["RCC", "LCC"])
    mammoreader.confirm_bac(exam / "RCC.dcm", 0, "Ann")
    with pytest.raises(UserError, match="R CC, which these files lack"):
        mammoreader.confirm_bac(exam / "LCC.dcm", 0, "Ann")
    mammoreader.confirm_bac(exam, 0, "Ann")
    shutil.rmtree(exam)
    reviewed(write_exam(exam, views=["RCC", "LCC"], RCC=[40], LCC=[8])).confirm("Ann")
    assert table(tmp_path) == [(2, 2)]


def test_one_confirmed_view_of_a_prior_never_stands_for_the_whole(tmp_path):
    old = write_exam(tmp_path / "all/old", date="20240105", LCC=[20])
    new = write_exam(tmp_path / "all/new", LCC=[32])
    mammoreader.confirm_bac(old / "RCC.dcm", 0, "Ann")
    both, alone = reviewed(tmp_path / "all"), reviewed(new)
    lines = [it.worklist.prior(it.exam).lines(it.result.breasts, 2)[0] for it in (both, alone)]
    assert lines == [
        "Prior 2024-01-05 (unconfirmed): grade 2 → 2.",
        "Prior 2024-01-05 (confirmed, right breast only): grade 0.",
    ]
    assert "On 2024-01-05: grade 0 in the right breast," in summary(alone.confirm("Ann"))


def test_every_standard_view_that_an_exam_lacks_is_named(tmp_path):
    (exam,) = browse_collection(write_exam(tmp_path / "a", views=["RCC", "RMLO"])).exams
    assert absent_views(exam) == ["L CC", "L MLO"]


def test_a_changed_result_replaces_its_files_and_no_other_exams(tmp_path):
    out, exam = tmp_path / "out", write_exam(tmp_path / "a", views=["RCC"], RCC=[40])
    other = write_exam(tmp_path / "b", "P2", views=["RCC"])
    write_dicom_files(reviewed(other).confirm("Ann"), out)
    write_dicom_files(reviewed(exam).confirm("Ann", 3), out)
    latest = write_dicom_files(reviewed(exam).confirm("Bea", 1), out)
    hers = [path for path in out.iterdir() if pydicom.dcmread(path).PatientID == "P1"]
    assert (sorted(hers), len(list(out.iterdir()))) == (sorted(latest), 4)


@pytest.mark.filterwarnings("ignore:End of file reached")
@pytest.mark.parametrize("kept", [0, 100, 200, 1500, -500, -10])
def test_a_file_that_is_cut_short_is_never_sent(tmp_path, kept):
    exam = write_exam(tmp_path / "a", views=["RCC", "LCC"], RCC=[40])
    paths = [*write_dicom_files(reviewed(exam).result, exam)[-2:], exam / "RCC.dcm"]
    packed = pydicom.dcmread(exam / "LCC.dcm")
    packed.compress(pydicom.uid.RLELossless)
    packed.save_as(exam / "LCC.dcm")
    assert len(dicom_files([exam])) == 5
    for path in (*paths, exam / "LCC.dcm"):
        (exam / "IM1").write_bytes(path.read_bytes()[:kept])
        with pytest.raises(UserError, match="IM1 is not a whole DICOM file"):
            dicom_files([exam])
