import plistlib
import re

import pytest

from mammoreader.collection.account import Reason
from mammoreader.collection.labelled import read_labelled
from mammoreader.collection.reading import browse_collection, read_collection
from mammoreader.errors import UserError
from mammoreader.tables.dates import read_dates
from mammoreader.tables.reading import table_from_text
from mammoreader.tables.words import truth_meanings, word_key
from mammoreader.tables.writing import write_workbook
from tests.collection.sets import VIEWS, cbis_download, exam, film, inbreast_films, pictures, table
from tests.imaging.dicom_samples import write_dicom


def truths(collection):
    return [(i.patient, i.source.view_label, i.truth) for i in collection.images]


@pytest.mark.parametrize(
    "word", ["Malignant (IDC)", "TBD", "awaiting biopsy", "#REF!", "none", "DCIS", "2", "BI-RADS 3"]
)
def test_a_truth_word_is_never_guessed(word):
    places = {"malignant": "row 2", word_key(word): "row 3"}
    with pytest.raises(UserError, match=r"row 3: .* neither positive nor negative"):
        truth_meanings(places, ["Malignant"])
    assert list(truth_meanings(places, ["Malignant"], [word]).values()) == [1, 0]


def test_the_plain_negative_words():
    words = ["normal", "benign", "negative", "0", "benign_without_callback", "non-malignant"]
    assert not any(truth_meanings(dict.fromkeys(words, ""), ["malignant"]).values())
    assert truth_meanings({"benign": ""}, ["Benign"]) == {"benign": 1}
    with pytest.raises(UserError, match="both positive and negative"):
        truth_meanings({"dcis": ""}, ["DCIS"], ["dcis"])


@pytest.mark.parametrize(
    "cells",
    [
        "2021-03-04|2019-12-31",
        "20210304|2019-12-31T10:30:00",
        "04/03/2021|31/12/2019",
        "3/4/21|12/31/19",
        "4.3.2021|31.12.2019",
        "4 Mar 2021|December 31 2019",
    ],
)
def test_dates_however_they_are_spelt(cells):
    dates = table_from_text("t", "date\n" + cells.replace("|", "\n"), ["date"])
    assert read_dates(dates, "date") == ["2021-03-04", "2019-12-31"]


def test_a_date_that_could_be_two_days_is_named():
    with pytest.raises(UserError, match=r"row 2: .*first or second"):
        read_dates(table_from_text("t", "date\n04/03/2021", ["date"]), "date")


@pytest.mark.parametrize(
    ("column", "now", "before"),
    [
        ("prior", "", "x"),
        ("is_prior", "FALSE", "TRUE"),
        ("Is Current?", "1.0", "0.0"),
        ("timepoint", "Current", "Prior"),
        ("exam date", "13/02/2023", "13/02/2021"),
    ],
)
def test_priors_however_the_table_marks_them(tmp_path, column, now, before):
    pictures(tmp_path, "a", "b")
    table(tmp_path, f"file,patient,{column},notes", f"a.png,1,{now},", f"b.png,1,{before},")
    collection = read_collection(tmp_path)
    assert [image.prior for image in collection.images] == [False, True]
    assert collection.account.unused_columns == ("notes",)


@pytest.mark.parametrize("column", ["old exam", "prior?/current", "was_prior_study"])
def test_a_column_that_may_mark_priors_is_not_passed_over(tmp_path, column):
    pictures(tmp_path, "a", "b")
    rows = ["a.png,1,L,CC,0", "b.png,1,L,CC,1"]
    collection = read_collection(table(tmp_path, f"file,patient,side,view,{column}", *rows))
    with pytest.raises(UserError, match=f"row 3: .* L CC twice.*{re.escape(column)}"):
        collection.require("prior")


def test_a_side_column_that_is_the_cancers_stops_the_reading(tmp_path):
    files = exam(tmp_path, "W1")
    table(tmp_path, "file,Laterality", *(f"{file.name},Left" for file in files))
    with pytest.raises(UserError, match=r"row 4: the table says L, but RCC\S+ says R CC"):
        read_collection(tmp_path)
    assert [image.source.view_label for image in browse_collection(tmp_path).images] == [*VIEWS]


def test_so_does_one_for_pictures_that_name_no_side(tmp_path):
    pictures(tmp_path, *"abcd")
    rows = [f"{name}.png,W1,L,{each[2:]}" for name, each in zip("abcd", VIEWS, strict=True)]
    with pytest.raises(UserError, match="all 4 images of the patient W1 have the side L"):
        read_collection(table(tmp_path, "file,patient,side,view", *rows))


def test_a_table_that_contradicts_a_view_or_a_class_folder(tmp_path):
    pictures(tmp_path, "normal/7_L_CC")
    with pytest.raises(UserError, match="says MLO, but"):
        read_collection(table(tmp_path, "file,view", "7_L_CC,mlo"))
    with pytest.raises(UserError, match="lies in the folder normal"):
        read_collection(table(tmp_path, "file,class", "7_L_CC,M"))


def test_lesions_findings_and_covariates(tmp_path):
    pictures(tmp_path, "a", "heat_mask", "other")
    rows = ["a.png,benign,5,6,2,,,0.2,61", "a.png,malignant,20,30,4,12,heat_mask.png,0.9,"]
    table(tmp_path, "file,truth,x,y,radius,frame,findings,score,Age", *rows)
    collection = read_collection(tmp_path, covariates=["age", "vendor"])
    (image,) = collection.images
    assert (image.truth, image.score, image.covariates) == ("malignant", 0.9, {"age": "61"})
    assert [(each.truth, each.frame) for each in image.lesions] == [
        ("benign", None),
        ("malignant", 11),
    ]
    assert {"findings", "score"} <= set(collection.account.columns)
    assert [each.path.stem for each in collection.account.left_out] == ["other"]
    assert read_labelled(tmp_path).images[0].circles == ((20, 65, 4),)


def test_a_fault_in_a_column_stops_only_the_jobs_that_use_it(tmp_path):
    pictures(tmp_path, "a")
    collection = read_collection(table(tmp_path, "file,findings,split", f"a,{'mass ' * 90},fold 1"))
    assert collection.account.unused_columns == ("findings", "split")
    with pytest.raises(UserError, match="row 2: no single file is named"):
        collection.require("findings")
    with pytest.raises(UserError, match="row 2: split is 'fold 1'"):
        read_labelled(tmp_path)


def test_a_table_of_patients_and_breasts(tmp_path):
    for patient in ("D1-0001", "007", "D1-0003"):
        exam(tmp_path / "CMMD" / patient, patient, views=["L CC", "R CC"])
    rows = [
        ("D1-0001", "R", 44, "Malignant"),
        (7, "both", 50, "Benign"),
        ("D1-9", "L", 1, "Benign"),
    ]
    header = ("ID1", "LeftRight", "Age", "classification")
    write_workbook(tmp_path / "CMMD_clinicaldata_revision.xlsx", {"Sheet1": (header, rows)})
    collection = read_collection(tmp_path, covariates=["age"])
    assert truths(collection) == [
        ("007", "L CC", "benign"),
        ("007", "R CC", "benign"),
        ("D1-0001", "L CC", ""),
        ("D1-0001", "R CC", "malignant"),
    ]
    assert collection.images[-1].covariates == {"age": "44"}
    reasons = [each.reason for each in collection.account.left_out]
    assert reasons == [Reason.NO_IMAGES, Reason.UNLABELLED, Reason.UNLABELLED]
    assert len(read_labelled(tmp_path).images) == 3


@pytest.mark.parametrize(("column", "cell"), [("date", "2021-01-10"), ("accession", "A2021")])
def test_a_patients_row_chooses_her_exam(tmp_path, column, cell):
    for year in ("2019", "2021", "2023"):
        exam(tmp_path, "W1", f"{year}0110", ["L CC"], AccessionNumber=f"A{year}")
    collection = read_collection(table(tmp_path, f"patient,truth,{column}", f"W1,malignant,{cell}"))
    assert [(image.source.date[:4], image.truth, image.prior) for image in collection.images] == [
        ("2019", "", True),
        ("2021", "malignant", False),
    ]


def test_a_patients_truth_is_not_her_priors(tmp_path):
    for year in ("2019", "2023"):
        exam(tmp_path, "W1", f"{year}0110", ["L CC"])
    table(tmp_path, "patient,truth", "W1,malignant")
    assert [image.truth for image in read_collection(tmp_path).images] == ["", "malignant"]


def test_a_cbis_download_with_its_table(tmp_path):
    table(tmp_path, *cbis_download(tmp_path), name="mass_case_description_train_set.csv")
    collection = read_collection(tmp_path, covariates=["density"])
    assert [len(patient.current.images) for patient in collection.patients] == [2, 2]
    assert [image.truth for image in collection.images] == ["malignant"] * 2 + ["benign"] * 2
    for image in collection.images:
        assert [lesion.mask.name for lesion in image.lesions] == ["1-2.dcm"]
        assert (image.covariates, image.split) == ({"density": "3"}, "train")


def test_inbreast_as_published(tmp_path):
    files = inbreast_films(tmp_path)
    rows = [
        f"removed;removed;{VIEWS[number % 4].replace(' ', ';')};201001;{file.name[:8]};2;{category}"
        for number, (file, category) in enumerate(zip(files, ["4c", *"1111122"], strict=True))
    ]
    header = "Patient ID;Patient age;Laterality;View;Acquisition date;File Name;ACR;Bi-Rads"
    table(tmp_path, header, *rows, name="INbreast.csv")
    regions = [
        {"Name": "Mass", "Point_px": ["(10.0, 30.5)", "(20, 30)", "(15, 44)"]},
        {"Name": "Calcification", "Point_px": ["(5, 5)"]},
    ]
    (tmp_path / "AllXML").mkdir()
    (tmp_path / "AllXML/20000000.xml").write_bytes(plistlib.dumps({"Images": [{"ROIs": regions}]}))
    collection = read_collection(tmp_path)
    assert [[i.source.view_label for i in each.images] for each in collection.patients] == [
        [*VIEWS]
    ] * 2
    assert collection.account.truth_words == {"bi-rads 4": 1, "bi-rads 1": 5, "bi-rads 2": 2}
    assert [each.shape.extent for each in collection.images[0].lesions] == [(10, 30, 20, 44)]


def test_a_part_of_vindr_as_published(tmp_path):
    rows = ["zz,s,gone,L,CC,BI-RADS 1,DENSITY C,test"]
    for number, label in enumerate(VIEWS):
        write_dicom(tmp_path / f"images/ab/i{number}.dicom", film())
        category = 5 if label[0] == "L" else 1
        rows.append(
            f"ab,s,i{number},{label.replace(' ', ',')},BI-RADS {category},DENSITY C,training"
        )
    header = (
        "study_id,series_id,image_id,laterality,view_position,breast_birads,breast_density,split"
    )
    table(tmp_path, header, *rows, name="breast-level_annotations.csv")
    boxes = ["image_id,finding_birads,xmin,ymin,xmax,ymax", "i0,BI-RADS 5,10,20,30,50", "i2,,,,,"]
    table(tmp_path, *boxes, name="finding_annotations.csv")
    collection = read_collection(tmp_path, covariates=["density"])
    collection.require("file")
    assert truths(collection)[1:3] == [("ab", "L MLO", "bi-rads 5"), ("ab", "R CC", "bi-rads 1")]
    first = collection.images[0]
    assert (first.split, first.covariates) == ("train", {"density": "DENSITY C"})
    assert [each.shape.pixel_box for each in first.lesions] == [(10, 20, 20, 30)]
    assert "1 of its images are not under" in collection.account.notes[0]


def test_a_table_that_goes_unread_is_named(tmp_path):
    pictures(tmp_path, "a")
    table(tmp_path, "file,class", "a,normal", name="my truth.csv")
    assert "my truth.csv" in read_collection(tmp_path).account.notes[0]
    for name in ("cases.csv", "labels.csv"):
        table(tmp_path, "file", "a", name=name)
    with pytest.raises(UserError, match=r"cases\.csv and labels\.csv"):
        read_collection(tmp_path)
    assert len(browse_collection(tmp_path).images) == 1


def test_a_patients_row_never_labels_an_exam_by_guess(tmp_path):
    for year in ("2021", "2023"):
        exam(tmp_path, "1001", f"{year}0102", ["L CC"])
    source = table(tmp_path, "patient;truth;date", "1.001;malignant;44198")
    assert [(i.source.date, i.truth) for i in read_collection(source).images] == [
        ("2021-01-02", "malignant")
    ]
    with pytest.raises(UserError, match=r"row 2.*first or second"):
        read_collection(table(tmp_path, "patient,truth,date", "1001,malignant,01/02/2021"))


def test_a_view_is_understood_in_words_and_is_never_free_text(tmp_path):
    pictures(tmp_path, *"abc")
    rows = ("a,Cranio-caudal", "b,Left mediolateral oblique", "c,fb")
    collection = read_collection(table(tmp_path, "file,view", *rows))
    assert [each.view_label for each in collection.sources] == ["CC", "L MLO", "FB"]
    collection = read_collection(table(tmp_path, "file,view", "a,the cancer"))
    assert collection.sources[0].view is None
    with pytest.raises(UserError, match="row 2: view is 'the cancer'"):
        collection.require("view")
