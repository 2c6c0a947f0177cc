import shutil

import pytest

from mammoreader.collection.account import Reason
from mammoreader.collection.patients import Role
from mammoreader.collection.reading import browse_as_found, browse_collection, read_collection
from mammoreader.errors import UserError
from tests.collection.sets import SPOT, VIEWS, exam, pictures, table, view


def sizes(collection):
    """For each patient, the number of images in each of her exams, the latest first."""
    return sorted([len(each.images) for each in patient.exams] for patient in collection.patients)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("benign/ann/1 benign/ann/2 normal/bo/1", [[1], [2]]),
        ("benign/ann/CC/L_CC benign/ann/MLO/L_MLO", [[2]]),
        ("benign/ann/LEFT_CC/1 benign/ann/RIGHT_CC/1", [[2]]),
        ("benign/ann/L_CC malignant/ann/R_CC", [[2]]),
        ("benign/site/ann/LCC benign/site/bo/LCC benign/site/bo/RCC", [[1], [2]]),
        ("benign/ann/2019/LCC benign/ann/2021/LCC benign/ann/2021/RCC", [[2, 1]]),
        ("benign/ann/prior/LCC benign/ann/LCC benign/ann/RCC", [[2, 1]]),
        ("benign/2019/1 benign/2019/2 benign/2020/1", [[1], [2]]),
        ("benign/7_L_CC benign/7_R_CC benign/8_L_CC", [[1], [2]]),
        ("7_2019-03-01_L_CC 7_20210301_L_CC 7_20210301_R_CC", [[2, 1]]),
        ("monday/7_L_CC monday/8_R_CC tuesday/9_L_CC", [[1], [1], [1]]),
        ("ann/1_L_CC ann/1_R_CC bo/1_L_CC", [[1], [2]]),
        ("ann/IM1_L_CC ann/IM2_R_CC bo/IM1_L_CC bo/IM2_R_CC", [[2], [2]]),
        ("ann/a ann/b bo/a bo/b", [[1, 1], [1, 1]]),
        ("export/a export/b", [[1], [1]]),
        (" ".join(f"benign/site/{n}" for n in range(17)), [[1]] * 17),
    ],
)
def test_whose_pictures_are_whose(tmp_path, names, expected):
    pictures(tmp_path, *names.split())
    assert sizes(read_collection(tmp_path)) == expected


@pytest.mark.parametrize("placeholder", ["", "ANON", "removed", "-"])
def test_an_exam_without_a_patient_id_is_one_patient(tmp_path, placeholder):
    for number in range(3):
        for index, path in enumerate(exam(tmp_path, placeholder)):
            path.rename(tmp_path / f"IM{number}{index}_{path.stem[:-9]}.dcm")
    assert sizes(read_collection(tmp_path)) == [[4]] * 3


def test_a_patient_is_one_however_a_spreadsheet_spelt_her(tmp_path):
    pictures(tmp_path, *"abcde")
    table(
        tmp_path, "file,patient", "a.png,7", "b.png,7.0", "c.png,removed", "d.png,Removed", "e,07"
    )
    assert [len(each.images) for each in read_collection(tmp_path).patients] == [2, 1, 1, 1]


def test_a_row_without_a_patient_joins_her_exam(tmp_path):
    files = exam(tmp_path, "")
    table(tmp_path, "file,patient", f"{files[0].name},ann", *(f"{f.name}," for f in files[1:]))
    assert [each.key for each in read_collection(tmp_path).patients] == ["ann"]


@pytest.mark.parametrize(("header", "named"), [("A1", "Patient ID a1"), ("", "one exam")])
def test_a_table_cannot_make_two_patients_of_one(tmp_path, header, named):
    files = exam(tmp_path, header)
    table(tmp_path, "file,patient", *(f"{file.name},{file.name[0]}" for file in files))
    with pytest.raises(UserError, match=f"(?i)row 3 and .*row 5 share.* {named}"):
        read_collection(tmp_path)


def test_an_id_that_an_anonymiser_gave_to_everyone_yields_to_the_table(tmp_path):
    rows = [
        f"{name}/{file.name},{name}"
        for name in "abc"
        for file in exam(tmp_path / name, "TRIAL", StudyInstanceUID="1.2")
    ]
    assert sizes(read_collection(table(tmp_path, "file,patient", *rows))) == [[4]] * 3


def test_two_women_with_one_id_are_never_each_others_priors(tmp_path):
    exam(tmp_path / "a", "1", "20190101", PatientBirthDate="19500101")
    exam(tmp_path / "b", "1", "20230101", PatientBirthDate="19660606")
    with pytest.raises(UserError, match="two birth dates"):
        read_collection(tmp_path)
    assert sizes(browse_collection(tmp_path)) == [[4], [4]]


@pytest.mark.parametrize("first", ["malignant", "normal"])
def test_a_patient_in_two_class_folders_is_named(tmp_path, first):
    exam(tmp_path / first, "W1", "20190101")
    exam(tmp_path / "benign", "W1", "20230101")
    with pytest.raises(UserError, match="patient W1 is in two classes"):
        read_collection(tmp_path)


def test_a_table_cannot_make_a_cancer_the_prior_of_a_normal_exam(tmp_path):
    old, new = exam(tmp_path, "W1", "20190101"), exam(tmp_path, "W1", "20230101")

    def read(header, old_cells, new_cells):
        rows = [f"{f.name},{old_cells}" for f in old] + [f"{f.name},{new_cells}" for f in new]
        return read_collection(table(tmp_path, f"file,{header}", *rows))

    with pytest.raises(UserError, match="W1 is malignant here, but not in her current exam"):
        read("truth", "malignant", "normal")
    assert len(read("truth", "normal", "malignant").patients[0].priors) == 1
    assert not read("truth,case", "malignant,1", "normal,2").patients[0].priors
    with pytest.raises(UserError, match="prior of the patient W1 is later"):
        read("prior", "no", "yes")


@pytest.mark.parametrize(
    ("day", "views", "modifier", "role"),
    [
        ("20230121", ["L CC"], None, Role.WORK_UP),
        ("20230110", ["L ML"], None, Role.WORK_UP),
        ("20230210", VIEWS, None, Role.WORK_UP),
        ("20230712", ["L CC", "L MLO"], None, Role.WORK_UP),
        ("20250110", ["L CC"], SPOT, Role.WORK_UP),
        ("20240105", VIEWS, None, Role.CURRENT),
        ("20250110", ["R CC", "R MLO"], None, Role.CURRENT),
    ],
)
@pytest.mark.parametrize("later", ["a", "z"])
def test_a_work_up_never_takes_the_screens_place(tmp_path, day, views, modifier, role, later):
    exam(tmp_path / "prior exam", "W1", "20210110")
    screen = exam(tmp_path / "m", "W1", "20230110")
    after = exam(tmp_path / later, "W1", day, views, modifier=modifier)
    collection = read_collection(tmp_path)
    (patient,) = collection.patients
    current = {image.path for image in patient.current.images}
    left_out = {each.path for each in collection.account.left_out if each.reason is Reason.WORK_UP}
    if role is Role.WORK_UP:
        assert (current, left_out, len(patient.priors)) == ({*screen}, {*after}, 1)
    else:
        assert (current, left_out, len(patient.priors)) == ({*after}, set(), 2)


def test_views_of_one_day_in_separate_studies_are_one_exam(tmp_path):
    for label in VIEWS:
        exam(tmp_path, "W1", views=[label])
    assert sizes(read_collection(tmp_path)) == [[4]]


def test_exams_without_dates_have_no_order(tmp_path):
    exam(tmp_path / "a", "W1", "")
    exam(tmp_path / "b", "W1", "")
    collection = read_collection(tmp_path)
    assert not collection.patients[0].in_order
    assert "1 patient with exams that have no dates." in collection.account.lines()


def test_an_exam_exported_twice_is_there_once(tmp_path):
    exam(tmp_path / "a", "W1")
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    collection = read_collection(tmp_path)
    assert sizes(collection) == [[4]]
    assert [each.reason for each in collection.account.left_out] == [Reason.COPY] * 4


def test_a_later_ultrasound_makes_no_prior_of_the_mammogram(tmp_path):
    exam(tmp_path, "W1")
    view(tmp_path / "us.dcm", "L CC", PatientID="W1", StudyDate="20250101", Modality="US")
    assert read_collection(tmp_path).account.patients_with_priors == 0


def test_a_listing_in_instalments_ends_as_the_whole(tmp_path, monkeypatch):
    monkeypatch.setattr("mammoreader.collection.reading._FIRST_ROWS_SECONDS", -1)
    for patient in "ABC":
        exam(tmp_path / patient, patient)
    first, *_, last = filter(None, browse_as_found(tmp_path))
    assert len(first.images) == 1 and last == browse_collection(tmp_path)


def test_exams_whose_dates_were_wiped_have_no_order(tmp_path):
    for name in "ab":
        exam(tmp_path / name, "W1", "19000101")
    (patient,) = read_collection(tmp_path).patients
    assert not patient.in_order and len(patient.images) == 8


def test_a_finding_that_grew_graver_is_no_contradiction(tmp_path):
    for year in (2021, 2023):
        exam(tmp_path, "W1", f"{year}0110", ["L CC"])
    rows = ("LCC_20210110.dcm,BI-RADS 3", "LCC_20230110.dcm,BI-RADS 5")
    images = read_collection(table(tmp_path, "file,truth", *rows)).images
    assert [image.prior for image in images] == [True, False]
