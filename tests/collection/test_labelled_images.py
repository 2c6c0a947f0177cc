import numpy as np
import pytest

from mammoreader.collection.labelled import LabelledImage, read_labelled
from mammoreader.collection.reading import browse_collection
from mammoreader.engines.classify.opening import open_cases, positive_classes
from mammoreader.errors import UserError
from mammoreader.tables.writing import write_workbook
from tests.classify.planted import breast
from tests.imaging.dicom_samples import write_dicom
from tests.picture_files import imwrite


def put(folder, *names):
    for seed, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        imwrite(folder / name, breast(seed, False)[0])


def facts(labelled):
    return [(i.path.name, i.label, i.patient, i.split) for i in labelled.images]


def test_class_folders_give_class_patient_and_split(tmp_path):
    put(
        tmp_path,
        "Test/Benign/ann/1.png",
        "train/Cancer/bo_L_CC.png",
        "train/normal/CC/x.png",
        "y.png",
    )
    labelled = read_labelled(tmp_path)
    assert sorted(facts(labelled)) == [
        ("1.png", "benign", "ann", "test"),
        ("bo_L_CC.png", "malignant", "bo", "train"),
        ("x.png", "normal", None, "train"),
    ]
    assert any("y.png: not inside a class folder" in problem for problem in labelled.problems)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("benign/images/1.png benign/masks/1.png", [("benign", None, None)]),
        ("images/1.png Masks/1.png", [("unknown", None, None)]),
        ("benign/test/1.png", [("benign", None, "test")]),
        ("test/1.png", [("unknown", None, "test")]),
        ("Smith/benign/1.png", [("unknown", None, None)]),
        ("A/1.png B/1.png", [("unknown", None, None)] * 2),
        ("B/1.png M/1.png", [("benign", None, None), ("malignant", None, None)]),
    ],
)
def test_no_folder_is_taken_for_what_it_is_not(tmp_path, names, expected):
    put(tmp_path, *names.split())
    assert [row[1:] for row in facts(read_labelled(tmp_path, classes_optional=True))] == expected


def test_a_table_without_patients_takes_them_from_headers_and_folders(tmp_path):
    names = ["p1/L_CC.png", "p1/R_CC.png", "p2/L_CC.png", "1.dcm", "2.dcm"]
    put(tmp_path, *names[:3])
    for name in names[3:]:
        write_dicom(tmp_path / name, breast(0, False)[0], PatientID="A7")
    (tmp_path / "labels.csv").write_text("file,class\n" + "".join(f"{n},1.0\n" for n in names))
    labelled = read_labelled(tmp_path)
    assert labelled.summary() == [(tmp_path.name, "1", 5, 3)]


def test_the_masks_that_a_table_names_are_not_browsed_as_exams(tmp_path):
    put(tmp_path, "1.png", "2.png", "masks/1.png")
    (tmp_path / "labels.csv").write_text("file,class,mask_file\n1.png,benign,masks/1.png\n")
    assert [image.key for image in browse_collection(tmp_path).images] == ["1.png", "2.png"]
    assert len(browse_collection(tmp_path, with_masks=True).images) == 3


def test_an_image_is_never_its_own_mask(tmp_path):
    put(tmp_path, "images/1.png", "masks/1.png")
    (tmp_path / "labels.csv").write_text("file,class,mask\n1.png,benign,1.png\n")
    labelled = read_labelled(tmp_path)
    assert labelled.images[0].masks == ()
    assert "its mask '1.png' is missing" in labelled.problems[0]


def test_a_table_reads_the_same_however_it_was_saved(tmp_path):
    put(tmp_path, "images/a.png", "images/b.png")
    (tmp_path / "clean.csv").write_text(
        "file,class,patient_id\nimages/a.png,benign,1\nimages/b.png,malignant,2\n"
    )
    (tmp_path / "typed.csv").write_text(
        "Our cases\n\nFile name;Pathology;Patient\nImages\\A.PNG; BENIGN ;1\n;;\nb;M;2\n"
    )
    rows = [("a.png", "Benign", 1), ("b.png", "Malignant", 2)]
    write_workbook(tmp_path / "book.xlsx", {"Sheet": (("Image", "Label", "Patient ID"), rows)})
    for name in ("clean.csv", "typed.csv", "book.xlsx"):
        assert facts(read_labelled(tmp_path / name)) == [
            ("a.png", "benign", "1", None),
            ("b.png", "malignant", "2", None),
        ]


def test_problems_are_named_and_a_patient_is_never_in_two_splits(tmp_path):
    put(tmp_path, "a.png", "b.png", "c.png", "d.png")
    (tmp_path / "labels.csv").write_text(
        "file,class,patient_id,split\na.png,benign,P1,train\nb.png,normal,p1,test\n"
        "c.png,,2,train\ngone.png,benign,3,train\nd.png,normal,4,train\nd.png,malignant,4,train\n"
    )
    labelled = read_labelled(tmp_path)
    assert [image.split for image in labelled.images] == ["test", "test"]
    for words in (
        "row 4: no class",
        "'gone.png'",
        "both malignant and normal",
        "more than one split",
    ):
        assert words in " ".join(labelled.problems)


def test_a_folder_without_labels_says_what_to_do(tmp_path):
    put(tmp_path, "a.png")
    with pytest.raises(UserError, match="subfolder for each class"):
        read_labelled(tmp_path)


def test_mias_circles_count_rows_from_the_bottom(tmp_path):
    image, mask = breast(3, True)
    imwrite(tmp_path / "mdb004.pgm", image)
    y, x = np.argwhere(mask).mean(axis=0).round().astype(int)
    (tmp_path / "Info.txt").write_text(
        f"Notes first\nmdb004 F MISC B 10 10 5\nmdb004 F CIRC M {x} {127 - y} 8\n"
    )
    (record,) = read_labelled(tmp_path).images
    assert (record.label, record.patient, record.side) == ("malignant", "mias002", None)
    (case,), _ = open_cases([record], {"malignant"})
    assert case.view.pixels[case.lesion > 127].min() > 180


def test_a_cbis_download_is_matched_by_case_name_and_its_crop_is_no_mask(tmp_path):
    image, mask = breast(1, True)
    case = "Mass-Test_P_00016_LEFT_CC"
    files = {f"{case}/x/1-1.png": image, f"{case}_1/y/1-1.png": image[50:70, 20:40]}
    for name, pixels in {**files, f"{case}_1/y/1-2.png": mask}.items():
        (tmp_path / "CBIS-DDSM" / name).parent.mkdir(parents=True, exist_ok=True)
        imwrite(tmp_path / "CBIS-DDSM" / name, pixels)
    (tmp_path / "mass_case_description_test_set.csv").write_text(
        "patient_id,pathology,image file path,ROI mask file path\n"
        f'P_00016,BENIGN_WITHOUT_CALLBACK,{case}/1.3/0.dcm,"{case}_1/1.4/1.dcm\n"\n'
    )
    labelled = read_labelled(tmp_path)
    assert facts(labelled) == [("1-1.png", "benign", "P_00016", "test")]
    (opened,), problems = open_cases(labelled.images, {"malignant"})
    assert not problems
    assert (opened.lesion > 0).sum() == (mask > 0).sum()


def test_the_public_sets_own_files_agree_with_their_label_tables(shared_data):
    cbis = shared_data / "cbis-ddsm-mass-256"
    own = read_labelled(sorted((cbis / "csv").glob("mass_*")))
    assert sorted(facts(own)) == sorted(facts(read_labelled(cbis)))
    mias = shared_data / "mini-mias"
    assert [row[:3] for row in facts(read_labelled(mias / "Info.txt"))] == [
        row[:3] for row in facts(read_labelled(mias))
    ]


def test_identical_images_and_broken_files_are_left_out(tmp_path):
    for name, seed in (("a", 0), ("copy", 0), ("b", 1), ("clash", 1)):
        imwrite(tmp_path / f"{name}.png", breast(seed, False)[0])
    (tmp_path / "broken.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    labels = {
        "a": "benign",
        "copy": "benign",
        "b": "benign",
        "clash": "malignant",
        "broken": "benign",
    }
    images = [
        LabelledImage(tmp_path / f"{name}.png", label, name) for name, label in labels.items()
    ]
    cases, problems = open_cases(images, {"malignant"})
    assert [case.patient for case in cases] == ["a"]
    assert len(problems) == 3


@pytest.mark.parametrize(
    ("labels", "target", "expected"),
    [
        ("normal benign malignant", "malignant", {"malignant"}),
        ("normal benign malignant", "abnormal", {"benign", "malignant"}),
        ("0 1", "malignant", {"1"}),
        ("0 1", "0", {"0"}),
        ("dense fatty", "Dense", {"dense"}),
        ("benign malignant", "abnormal", None),
        ("normal abnormal", "malignant", None),
        ("benign malignant malignnat", "malignant", None),
    ],
)
def test_which_classes_are_positive(labels, target, expected):
    images = [LabelledImage(None, label) for label in labels.split()]
    if expected:
        assert positive_classes(images, target) == expected
    else:
        with pytest.raises(UserError, match="class"):
            positive_classes(images, target)
