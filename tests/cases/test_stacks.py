import numpy as np
import pytest

from mammoreader import UserError, create_study
from mammoreader.study.pictures import case_images
from mammoreader.study.study_file import open_study_file
from mammoreader.study.truth import case_truths
from tests.collection.sets import table
from tests.imaging.dicom_samples import write_dicom
from tests.imaging.stacks import stack_pixels, write_stack

GENERATED = ["DERIVED", "PRIMARY", "TOMOSYNTHESIS", "GENERATED_2D"]


def combined_exam(folder, name, seed, exposed=True):
    pixels = stack_pixels(5, [(30, 100, 3)], seed=seed)
    header = {"PatientID": name, "StudyInstanceUID": f"1.{seed}", "StudyDate": "20230110"}
    write_stack(folder / f"{name}-stack.dcm", pixels, frame_mm=0.5, **header)
    header |= {"ImageLaterality": "L", "ViewPosition": "CC"}
    write_dicom(folder / f"{name}-made.dcm", pixels[1], ImageType=GENERATED, **header)
    if exposed:
        write_dicom(folder / f"{name}-2d.dcm", pixels[0], **header)
    return pixels


def build(folder, *rows, **cases):
    source = table(folder, "file,truth,x,y,radius,frame", *rows)
    protocol = {
        "template": "crossover",
        "modalities": [{"name": "unaided", "tomosynthesis": False}, {"name": "aided"}],
        "cases": {"source": str(source), **cases},
    }
    return open_study_file(create_study(folder / "s.mrstudy", protocol, readers="ana").path)


ROWS = (
    *("a-stack.dcm,1,30,100,6,4", "a-made.dcm,1,30,100,6,", "a-2d.dcm,1,30,100,6,"),
    *("b-stack.dcm,0,,,,", "b-made.dcm,0,,,,"),
)


def test_a_stack_reaches_only_the_modality_that_shows_it(tmp_path):
    pixels = combined_exam(tmp_path, "a", 1)
    combined_exam(tmp_path, "b", 2, exposed=False)
    study = build(tmp_path, *ROWS)
    flat, deep = (
        each.name for each in sorted(study.protocol().modalities, key=lambda m: m.tomosynthesis)
    )
    cases = {
        truth: (id_, n) for id_, n, truth in study.rows("SELECT case_id, number, truth FROM truth")
    }

    def labels(truth, modality):
        images = case_images(study, cases[truth][0], modality)
        return sorted(image.mammogram.view_label for image in images)

    assert labels(1, flat) == ["L CC"] and labels(0, flat) == ["L CC generated 2D"]
    assert labels(1, deep) == ["L CC", "L CC generated 2D", "L CC tomosynthesis"]
    (image,) = (each for each in case_images(study, cases[1][0], deep) if each.stack)
    assert image.stack.positions_mm == (0, 0.5, 1, 1.5, 2)
    for frame in range(5):
        assert np.array_equal(image.stack.frame(frame)[80:120, :50], pixels[frame, 80:120, :50])
    lesions = case_truths(study)[cases[1][1]].lesions
    assert {each.number for each in lesions} == {1}
    assert {each.shape.frame for each in lesions if each.shape.slot == image.slot} == {3}


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("6,4", "6,", "row 2: a lesion in a stack needs its frame"),
        ("6,4", "6,6", "row 2: the lesion's frame is past"),
        ("b-stack.dcm", "b-made.dcm", "case b has no tomosynthesis"),
    ],
)
def test_what_is_wrong_with_a_stack_is_named(tmp_path, old, new, named):
    combined_exam(tmp_path, "a", 1)
    combined_exam(tmp_path, "b", 2)
    with pytest.raises(UserError, match=named):
        build(tmp_path, *(row.replace(old, new) for row in ROWS), remove_text=False)


def test_each_of_a_models_regions_has_its_own_score_and_frame(tmp_path):
    combined_exam(tmp_path, "a", 1)
    combined_exam(tmp_path, "b", 2)
    source = table(
        tmp_path,
        "file,truth,finding x,finding y,finding radius,finding frame,finding score",
        *("a-stack.dcm,1,30,100,8,4,0.9", "a-stack.dcm,1,20,60,8,1,0.2", "b-2d.dcm,0,,,,,"),
    )
    protocol = {"template": "ai-aided", "cases": {"source": str(source), "remove_text": False}}
    study = open_study_file(create_study(tmp_path / "s.mrstudy", protocol, readers="ana").path)
    ((case, scores),) = study.rows("SELECT case_id, model_scores FROM truth WHERE truth")
    (image,) = case_images(study, case, "aided")
    assert [(each.shape.frame, each.score) for each in image.findings] == [(3, 0.9), (0, 0.2)]
    assert scores == '{"aided": 0.9}'
