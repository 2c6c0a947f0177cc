"""Exams pooled from two hospitals, whose ids can collide, with a table from pathology."""

import pytest

from mammoreader import survey_study
from mammoreader.collection.reading import browse_collection, read_collection
from mammoreader.errors import UserError
from tests.collection.sets import exam, table

CC = ("L CC", "R CC")
TWO_WOMEN = [
    ("PatientBirthDate", "19500101", "19660606", "two birth dates"),
    ("IssuerOfPatientID", "NORD", "BRIGID", "two issuers"),
    ("PatientAge", "071Y", "052Y", "ages that one woman"),
    ("PatientName", "ADAMS^ANN", "BYRNE^BEA", "two names"),
]


def pooled(folder, keyword, first, second, **header):
    return (
        exam(folder / "a", "7", "20190101", CC, **{keyword: first}, **header),
        exam(folder / "b", "7", "20230101", CC, **{keyword: second}, **header),
    )


def by_file(folder, exams, ids):
    named = zip(exams, ids, strict=True)
    rows = [f"{file.relative_to(folder)},{patient}" for files, patient in named for file in files]
    return table(folder, "file,patient", *rows)


def truths(collection):
    return {each.key: each.current.images[0].truth for each in collection.patients}


@pytest.mark.parametrize(("keyword", "first", "second", "words"), TWO_WOMEN)
def test_another_woman_with_her_id_is_never_her_prior(tmp_path, keyword, first, second, words):
    exams = pooled(tmp_path, keyword, first, second)
    assert len(browse_collection(tmp_path).patients) == (1 if keyword == "PatientName" else 2)
    table(tmp_path, "patient,truth", "7,malignant")
    with pytest.raises(UserError, match=f"20190101.dcm and .*20230101.dcm .* but {words}"):
        read_collection(tmp_path)
    with pytest.raises(UserError, match=words):
        read_collection(by_file(tmp_path, exams, ["7", "7"]))
    parted = read_collection(by_file(tmp_path, exams, ["nord-7", "brigid-7"]))
    assert [each.key for each in parted.patients] == ["nord-7", "brigid-7"]


def test_a_new_id_joins_a_woman_whose_birth_date_was_mistyped(tmp_path):
    exams = pooled(tmp_path, "PatientBirthDate", "19500102", "19500201")
    assert read_collection(by_file(tmp_path, exams, ["w1", "w1"])).account.patients_with_priors == 1


@pytest.mark.parametrize(
    ("keyword", "first", "second", "born"),
    [
        ("PatientName", "ADAMS^ANN", "BYRNE^ANN", ""),
        ("PatientName", "CASE^A17", "EXAM^B22", ""),
        ("PatientName", "ADAMS^ANN", "BYRNE^NANCY", "19500101"),
        ("IssuerOfPatientID", "NORD", "BRIGID", "19500101"),
        ("IssuerOfPatientID", "", "BRIGID", ""),
        ("PatientAge", "050Y", "050Y", ""),
        ("PatientAge", "089Y", "099Y", ""),
    ],
)
def test_what_one_woman_can_have_does_not_part_her(tmp_path, keyword, first, second, born):
    pooled(tmp_path, keyword, first, second, PatientBirthDate=born)
    assert read_collection(tmp_path).account.patients_with_priors == 1


@pytest.mark.parametrize(
    ("ids", "rows"), [(["007", "7"], ["7,malignant"]), (["007"], ["7,malignant", "007,benign"])]
)
def test_ids_that_differ_only_in_zeros_never_share_a_truth(tmp_path, ids, rows):
    for patient in ids:
        exam(tmp_path / f"site {patient}", patient, views=CC)
    with pytest.raises(UserError, match="not clear who is who"):
        read_collection(table(tmp_path, "patient,truth", *rows))


def test_ids_that_are_spelt_in_full_keep_their_own_truths(tmp_path):
    exam(tmp_path / "a", "007", views=CC)
    exam(tmp_path / "b", "7", views=CC)
    found = read_collection(table(tmp_path, "patient,truth", "7,malignant", "007,benign"))
    assert truths(found) == {"007": "benign", "7": "malignant"}


@pytest.mark.parametrize(
    ("column", "cell", "hers"), [("date", "2023-02-03", "2023-01-10"), ("accession", "B2", "A1")]
)
def test_a_row_that_fits_none_of_her_exams_does_not_drop_her(tmp_path, column, cell, hers):
    exam(tmp_path / "a", "1", views=CC, AccessionNumber="A1")
    with pytest.raises(UserError, match=f"row 2: the patient 1 has no exam {cell}, only {hers}"):
        read_collection(table(tmp_path, f"patient,truth,{column}", f"1,malignant,{cell}"))


def test_a_row_for_an_exam_that_was_not_exported_is_named(tmp_path):
    exam(tmp_path, "1", views=CC)
    rows = "1,normal,2023-01-10", "1,malignant,2025-01-20"
    found = read_collection(table(tmp_path, "patient,truth,date", *rows))
    (left_out,) = found.account.left_out
    assert str(left_out).endswith("row 3: no image is of the exam 2025-01-20 of the patient '1'")


def test_accession_numbers_alone_label_exams(tmp_path):
    exam(tmp_path / "a", "1", "20190101", CC, AccessionNumber="0010")
    exam(tmp_path / "a", "1", "20230101", CC, AccessionNumber="0011")
    exam(tmp_path / "b", "2", "20230101", CC, AccessionNumber="B2")
    named = table(tmp_path, "Accession Number,Pathology", "11,malignant", "b2,normal", "C3,normal")
    found = read_collection(named)
    assert truths(found) == {"1": "malignant", "2": "normal"}
    assert found.account.patients_with_priors == 1
    assert [each.cause for each in found.account.left_out] == ["no image is of the exam C3"]
    exam(tmp_path / "c", "3", "20230101", CC, AccessionNumber="B2")
    with pytest.raises(UserError, match="patients 2 and 3 each have an exam b2"):
        read_collection(named)


@pytest.mark.parametrize(("views", "view"), [(["R CC"], ""), (CC, "MLO")])
def test_a_cancer_whose_image_is_missing_never_makes_a_negative_case(tmp_path, views, view):
    exam(tmp_path / "a", "1", views=views)
    exam(tmp_path / "b", "2", views=CC)
    exam(tmp_path / "c", "3", views=CC)
    rows = f"1,malignant,L,{view}", "1,normal,R,", "3,normal,,"
    seen_in_one_view = "2,malignant,L,CC", "2,malignant,L,MLO"
    named = table(tmp_path, "patient,truth,side,view", *seen_in_one_view, *rows)
    cases = {"source": named, "positive": "malignant"}
    with pytest.raises(UserError, match=r"row 4: the patient 1 is malignant in L.* has only"):
        survey_study({"template": "diagnostic", "cases": cases})
