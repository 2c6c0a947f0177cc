import hashlib
import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pydicom
import pytest

import mammoreader
from mammoreader.collection.reading import browse_collection
from mammoreader.engines.bac import corrections
from mammoreader.engines.bac.finding import measure_bac
from mammoreader.errors import UserError
from mammoreader.worklist import store
from mammoreader.worklist.examples import upgrade_examples
from mammoreader.worklist.sentences import summary
from mammoreader.worklist.wording import sentence_template
from tests.engines.bac.clinic import painted, reviewed, write_exam
from tests.engines.bac.scenes import clear_breast, write_view
from tests.picture_files import imread, imwrite

RELEASED = Path(__file__).parents[1] / "formats/1/models"


def edit_headers(folder, names="*", **changes):
    for path in folder.glob(f"{names}.dcm"):
        dataset = pydicom.dcmread(path)
        dataset.update(changes)
        dataset.save_as(path)


def test_a_breast_is_its_largest_view_and_the_patient_their_sum(tmp_path):
    exam = write_exam(tmp_path / "a", RCC=[36], RMLO=[20], LCC=[100], LMLO=[84, 84])
    result = reviewed(exam).result
    areas = {name: round(each.area_mm2) for name, each in result.totals().items()}
    assert areas == {"Right breast": 36, "Left breast": 168, "Patient": 204}
    assert (result.total.vessels, result.total.grade) == (3, 2)


def test_exams_are_measured_once_and_a_changed_file_again(tmp_path, model_calls):
    exam = write_exam(tmp_path / "a", RCC=[40])
    assert reviewed(exam).result.grade == reviewed(exam).result.grade == 2
    assert len(model_calls) == 4
    write_exam(exam, views=["RCC"])
    assert (reviewed(exam).result.grade, len(model_calls)) == (0, 5)


def test_the_next_disc_never_gets_the_last_ones_results(tmp_path):
    worklist = reviewed(write_exam(tmp_path / "disc", RCC=[40])).worklist
    (first,) = worklist.exams
    write_exam(tmp_path / "disc", "P2")
    assert worklist.forget_changed(first.sources)
    assert "was replaced" in summary(worklist.measure(first))
    worklist.take(browse_collection(tmp_path / "disc"))
    result = worklist.measure(*worklist.exams)
    assert (result.subject.patient, result.grade) == ("P2", 0)


def test_a_second_copy_of_an_image_is_counted_once_and_goes_out_as_confirmed(tmp_path):
    exam = write_exam(tmp_path / "a", views=["RCC"], RCC=[40])
    shutil.copy(exam / "RCC.dcm", exam / "again.dcm")
    assert mammoreader.confirm_bac(exam, 3, "Ann")["views"] == 1
    assert [row["grade"] for row in mammoreader.run_bac(exam, tmp_path / "out").rows] == [3, 3]


@pytest.mark.parametrize("kept", [0, 100, 140, 420, 560, 640, 5000])
@pytest.mark.parametrize("layout", ["own folder", "one folder for all", "a folder an image"])
def test_an_exam_with_a_view_cut_short_gets_no_grade(tmp_path, kept, layout):
    day = tmp_path / "day"
    write_exam(day / "P1", RCC=[40]), write_exam(day / "P2", "P2")
    for number, path in enumerate(sorted(day.glob("*/*"))):
        if path.parts[-2:] == ("P1", "RCC.dcm"):
            path.write_bytes(path.read_bytes()[:kept])
        folder = {"own folder": path.parent, "one folder for all": day}
        target = folder.get(layout, path.parent / f"s{number}") / f"{number}.dcm"
        target.parent.mkdir(exist_ok=True)
        path.rename(target)
    rows = {row["patient"]: row for row in mammoreader.bac_worklist(day)}
    assert (rows["P1"]["grade"], rows["P1"]["status"], rows["P2"]["grade"]) == (
        None,
        "incomplete",
        0,
    )
    assert "no grade" in rows["P1"]["sentence"]
    with pytest.raises(UserError, match="cannot be graded"):
        mammoreader.confirm_bac(day, 0, "Ann", patient="P1")


@pytest.mark.parametrize(
    "names",
    [
        ("mdb001.png", "mdb002.png", "mdb003.png"),
        ("7_R_CC.png", "7_L_CC.png", "8_L_CC.png"),
        ("a/1_RCC.dcm", "a/2_LCC.dcm", "b/3_LCC.dcm"),
    ],
)
def test_an_empty_file_costs_only_its_own_exam_the_grade(tmp_path, names):
    empty, *others = (tmp_path / "day" / name for name in names)
    for number, path in enumerate(others):
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".dcm":
            (write_exam(path.parent, f"P{number}", views=["LCC"]) / "LCC.dcm").rename(path)
        else:
            imwrite(path, np.uint8(255 * painted(number)))
    empty.touch()
    rows = mammoreader.bac_worklist(tmp_path / "day", spacing_mm=0.2)
    assert [row["grade"] for row in rows] == [None, 0]


def test_what_was_never_a_view_does_not_cost_an_exam_its_grade(tmp_path):
    exam = write_exam(tmp_path / "a", RCC=[40])
    mammoreader.write_bac_report(exam, tmp_path / "a.pdf", dicom=exam)
    private, stack = (pydicom.dcmread(exam / "RCC.dcm", stop_before_pixels=True) for _ in "12")
    private.add_new(0x7E010010, "LO", "HOLOGIC, Inc.")
    private.save_as(exam / "private.dcm")
    stack.SOPClassUID = pydicom.uid.BreastTomosynthesisImageStorage
    stack.save_as(exam / "stack.dcm")
    assert len(browse_collection(exam).unreadable) >= 2
    assert [row["grade"] for row in mammoreader.bac_worklist(exam)] == [2]


def test_a_breast_with_only_a_raw_image_is_not_called_clear(tmp_path):
    exam = write_exam(tmp_path / "a", views=["LCC", "RCC"])
    edit_headers(exam, "RCC", PresentationIntentType="FOR PROCESSING")
    result = reviewed(exam).result
    assert (result.grade, list(result.breasts)) == (None, ["L"])


def test_an_exam_that_names_two_women_gets_no_grade(tmp_path):
    exam = write_exam(tmp_path / "a")
    edit_headers(exam, "RCC", PatientName="Roe^Ann")
    assert reviewed(exam).result.grade is None


def test_an_all_clear_claims_only_what_was_seen(tmp_path):
    left = reviewed(write_exam(tmp_path / "a", views=["LCC"])).confirm("Ann")
    assert summary(left) == (
        "No breast arterial calcification is seen in the left breast (grade 0). "
        "Views assessed: L CC."
    )


def test_a_vessel_is_deleted_whole_with_its_gaps(tmp_path):
    review = reviewed(write_exam(tmp_path / "a", RCC=[(20, 12, 8), 16]))
    largest, other = review.findings()
    assert (round(largest.area_mm2), round(other.area_mm2)) == (40, 16)
    review.remove(largest)
    assert review.findings() == reviewed(tmp_path / "a").findings() == [other]
    review.undo()
    assert review.findings() == [largest, other]


def test_undo_brings_back_the_confirmation_that_a_slip_withdrew(tmp_path):
    review = reviewed(write_exam(tmp_path / "a", views=["RCC"], RCC=[20, 16]))
    own = review.confirm("Ann", 1).confirmation
    for slip in (lambda: review.remove(review.findings()[0]), lambda: review.confirm("Ann", 0)):
        slip()
        assert review.result.confirmation != own
        review.undo()
        assert review.result.confirmation == reviewed(tmp_path / "a").result.confirmation == own
    review.remove(review.findings()[0])
    review.confirm("Ann", 3)
    review.undo()
    assert not review.result.confirmation, "she has since thought better of grade 1"


@pytest.mark.parametrize(
    ("vessels", "grade", "is_counted"), [(3, 2, False), (2, 3, False), (3, 3, True), (2, 2, True)]
)
def test_the_sentence_gives_no_count_that_denies_its_grade(vessels, grade, is_counted, tmp_path):
    review = reviewed(write_exam(tmp_path / "a", views=["RCC"], RCC=[20] * vessels))
    sentence = summary(review.confirm("Ann", grade))
    assert f"{20 * vessels}.0 mm²" in sentence
    assert (f"in {vessels} vessels" in sentence) == is_counted


def test_a_doubt_counts_only_once_accepted_and_is_told_until_decided(tmp_path):
    exam = write_exam(tmp_path / "a", doubts={"LCC": [20, 12]})
    review = reviewed(exam)
    assert (review.result.grade, review.doubts_could_raise_the_grade()) == (0, True)
    assert "2 doubtful segments" in summary(review.result)
    assert "No breast arterial calcification" not in summary(review.result)
    first, second = review.findings()
    review.accept(first)
    assert not review.doubts_could_raise_the_grade()
    review.remove(second)
    again = reviewed(exam).result
    assert (again.grade, round(again.total.area_mm2), again.doubts) == (2, 20, 0)
    review.revert(first.source)
    assert (review.result.grade, review.result.doubts) == (0, 2)


def test_a_confirmation_follows_the_pixels_but_never_to_another_patient_or_side(tmp_path):
    exam = write_exam(tmp_path / "a", RCC=[40])
    reviewed(exam).confirm("Ann")
    assert reviewed(shutil.copytree(exam, tmp_path / "moved")).result.status == "confirmed"
    changes = [{"PatientID": "P2"}, {"PatientBirthDate": "19700101"}, {"ImageLaterality": "L"}]
    for number, change in enumerate(changes):
        edit_headers(other := shutil.copytree(exam, tmp_path / str(number)), **change)
        assert reviewed(other).result.status == "unconfirmed"


def test_a_late_view_needs_a_new_confirmation_which_replaces_the_old(tmp_path):
    exam = write_exam(tmp_path / "a", views=["RCC", "LCC", "LMLO"])
    reviewed(exam).confirm("Ann")
    review = reviewed(write_exam(exam, views=["RMLO"], RMLO=[40]))
    assert review.result.status == "unconfirmed"
    review.confirm("Ann")
    assert [row["grade"] for row in mammoreader.write_bac_table(tmp_path / "t.csv")] == [2]


def test_no_later_model_changes_what_was_confirmed(tmp_path, monkeypatch):
    exam = write_exam(tmp_path / "a", RCC=[40], LCC=[20])
    confirmed = reviewed(exam).confirm("Ann")
    nothing = measure_bac(np.zeros((800, 800), bool), 0.2)
    monkeypatch.setattr("mammoreader.worklist.measuring.find_bac", lambda *_, model: nothing)
    review = reviewed(exam, model=RELEASED / "calcification")
    assert review.result.marks == confirmed.marks
    review.remove(review.findings()[0])
    assert (review.result.status, round(review.result.total.area_mm2)) == ("unconfirmed", 20)
    assert mammoreader.write_bac_table(tmp_path / "t.csv") == []


def test_no_figure_contradicts_the_confirmed_grade(tmp_path):
    cleared = reviewed(write_exam(tmp_path / "a", RCC=[40])).confirm("Ann", 0)
    assert (cleared.total.area_mm2, summary(cleared)[:2]) == (0, "No")
    row = mammoreader.confirm_bac(write_exam(tmp_path / "b", "P2"), 1, "Ann")
    assert (row["grade"], row["area_mm2"], row["left_grade"]) == (1, None, None)
    assert "mm²" not in row["sentence"]
    row = mammoreader.confirm_bac(write_exam(tmp_path / "c", "P3", LCC=[40]), 1, "Ann")
    assert (row["grade"], row["right_grade"], row["left_grade"]) == (1, 0, 1)


def test_the_change_from_a_prior_is_shown_and_reported_only_once_confirmed(tmp_path):
    old = write_exam(tmp_path / "all/old", date="20240105", RCC=[20])
    new = write_exam(tmp_path / "all/new", RCC=[32], LCC=[8])
    review = reviewed(tmp_path / "all")
    assert review.worklist.prior(review.exam).lines(review.result.breasts, 2) == [
        "Prior 2024-01-05 (unconfirmed): grade 2 → 2.",
        "Right breast: 20.0 → 32.0 mm² (+12.0).",
        "Left breast: 0.0 → 8.0 mm² (+8.0).",
    ]
    assert "2024" not in summary(review.confirm("Ann"))
    reviewed(old).confirm("Ann")
    said = summary(reviewed(new).confirm("Ann"))
    assert said.endswith("On 2024-01-05: grade 2, 20.0 mm² (change since: +20.0 mm²).")
    edit_headers(new, PatientBirthDate="19810101")
    namesake = reviewed(tmp_path / "all")
    assert namesake.worklist.prior(namesake.exam) is None


def test_a_site_words_its_own_sentence_and_a_mistake_is_named(tmp_path):
    exam = write_exam(tmp_path / "a", RCC=[40])
    own = 'present = "Artärkalk, grad $grade."\r\nbreast = "$breast $area"\r\nclear_breast = ""'
    for encoding in ("utf-8-sig", "utf-16", "cp1252"):
        sentence_template().write_text(own, encoding=encoding, newline="")
        assert summary(reviewed(exam).confirm("Ann")) == "Artärkalk, grad 2. Right breast 40.0"
    for text, cause in (
        ('present = "$grad"', r"\$grad\b"),
        ('presnt = ""', "presnt"),
        ("a", "read"),
    ):
        sentence_template().write_text(text)
        with pytest.raises(UserError, match=cause):
            reviewed(exam).confirm("Ann", 0)
    assert reviewed(exam).result.total.present


def test_a_spacing_is_kept_with_the_confirmation(tmp_path):
    exam = write_exam(tmp_path / "a", RCC=[40], header={"ImagerPixelSpacing": None})
    with pytest.raises(UserError, match="--spacing"):
        mammoreader.confirm_bac(exam, 2, "Ann")
    mammoreader.confirm_bac(exam, 2, "Ann", spacing_mm=0.1)
    (row,) = mammoreader.bac_worklist(exam)
    assert (row["status"], row["area_mm2"]) == ("confirmed", 10)


def lettered():
    picture = np.uint8(255 * clear_breast())
    ink = np.zeros_like(picture)
    for place in ((760, 60), (60, 520)):
        cv2.putText(ink, "LEE, ANN 1956", place, cv2.FONT_HERSHEY_SIMPLEX, 0.9, 255, 2)
    return np.maximum(picture, ink), ink == 255


def plain_hash(patient):
    return hashlib.sha256(ascii([patient]).encode()).hexdigest()[:24]


def test_training_is_given_no_text_and_no_guessable_patient_even_by_the_first_release(tmp_path):
    (picture, ink), folder = lettered(), corrections.corrections_folder()
    shutil.copytree(RELEASED / "bac-corrections", folder)
    (old,) = (path.stem for path in folder.glob("images/*"))
    imwrite(corrections.picture_path(old), picture)
    sidecar = {"spacing_mm": [0.2, 0.2], "patient": plain_hash("P1")}
    (folder / f"masks/{old}.json").write_text(json.dumps(sidecar))
    write_view(tmp_path / "a/1.dcm", picture / 256, PatientID="P1")
    review = reviewed(tmp_path / "a")
    review.stroke(review.exam.sources[0], [(100, 300), (200, 300)], 1, paint=True)
    review.confirm("Ann")
    upgrade_examples()
    pictures = [imread(path, 0) for path in folder.glob("images/*")]
    assert len(pictures) == 2
    for saved in pictures:
        assert saved[ink].max() < 40
        assert np.abs(saved[280:320, 100:200] - picture[280:320, 100:200].astype(int)).max() < 3
    (patient,) = {
        json.loads(path.read_text("utf-8"))["patient"] for path in folder.glob("masks/*.json")
    }
    assert patient != plain_hash("P1")
    words = "".join(path.read_text("utf-8") for path in folder.rglob("*.json"))
    assert not any(secret in words for secret in ("P1", "Ann", plain_hash("P1")))
    assert corrections.saved_correction(old).sum() == 545


def test_a_grade_and_correction_of_the_first_release_open_whole(tmp_path):
    shutil.copytree(RELEASED / "bac-corrections", corrections.corrections_folder())
    review = reviewed(RELEASED / "calcified.png", spacing_mm=0.2)
    result = review.result
    assert (result.grade, result.marks[0].mask.crop().sum()) == (2, 545)
    assert summary(result) == "Breast arterial calcification is present: grade 2."
    (row,) = mammoreader.write_bac_table(tmp_path / "t.csv")
    assert (row["grade"], row["status"], row["area_mm2"]) == (2, "only grade confirmed", None)
    review.remove(review.findings()[0])
    assert reviewed(RELEASED / "calcified.png", spacing_mm=0.2).result.status == "unconfirmed"


def test_a_view_of_unknown_side_is_never_added_or_given_a_side(tmp_path):
    exam = write_exam(tmp_path / "a", views=["RCC", "LCC"], RCC=[20])
    study = pydicom.dcmread(exam / "RCC.dcm").StudyInstanceUID
    facts = {"StudyInstanceUID": study, "ImagerPixelSpacing": [0.2, 0.2], "StudyDate": "20260105"}
    write_view(exam / "x.dcm", painted(1, [32]), None, None, **facts)
    result = reviewed(exam).confirm("Ann")
    assert round(result.total.area_mm2) == 32
    assert "is present: grade 2" in summary(result)
    assert "none" not in summary(result)


def test_a_stored_confirmation_opens_whole(tmp_path):
    shutil.copytree(RELEASED.parents[1] / "2/bac-results", store.results_folder())
    result = reviewed(RELEASED / "calcified.png").result
    assert (result.grade, result.confirmation.by) == (3, "Dr Ada Byron")
    assert (result.marks[0].mask.crop().sum(), result.total.area_mm2) == (545, pytest.approx(21.8))
    assert summary(result).startswith("Breast arterial calcification is present: grade 3")
