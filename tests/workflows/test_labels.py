import csv
import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays
from PIL import Image

import mammoreader
from mammoreader import Response, Shape, UserError
from mammoreader.imaging.display import display_bytes
from mammoreader.study.marks import Mark
from mammoreader.study.study_file import open_study_file
from mammoreader.workflows.study.management import images_of_case
from tests.classify.planted import breast
from tests.study import reviewed
from tests.study.building import QUICK
from tests.study.reviewed import LESION, READERS, answer, numbers, read_all, read_script
from tests.workflows.study_inputs import SIDE, picture, save

WIDE, NARROW, SHIFTED = (
    Shape.box(left, 90, width, 10, slot=1) for left, width in [(30, 20), (34, 10), (36, 20)]
)
IN_DEPTH = Shape.circle(40, 96, 9, slot=reviewed.STACK, frame=4)
SCRIPT = {
    name: (truth, *([each] * 2 for each in drawn))
    for name, (truth, *drawn) in {
        "outlined": (0, [WIDE], [NARROW], [SHIFTED]),
        "outvoted": (1, [LESION], None, None),
        "pointed": (1, [Shape.point(150, 96, slot=0)], [], []),
        "nowhere": (1, [], [], []),
        "apart": (1, [LESION], [reviewed.ELSEWHERE], None),
        "deep": (1, [IN_DEPTH], [IN_DEPTH], None),
    }.items()
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    study = reviewed.scripted_study(tmp_path_factory.mktemp("labels") / "s.mrstudy", SCRIPT)
    read_script(study, SCRIPT)
    return study


def rows_by_name(study, folder):
    names = {str(number): name for name, number in numbers(study).items()}
    with (folder / "labels.csv").open() as table:
        return {
            (names[row["case"]], row["side"], row["view"]): row for row in csv.DictReader(table)
        }


def classes(rows):
    return {key[:2]: row["class"] for key, row in rows.items()}


def test_labels_are_the_majoritys_and_never_the_truth(study, tmp_path, run_cli):
    status, printed, cautions = run_cli("study", "labels", study.path, tmp_path / "set")
    rows, named = rows_by_name(study, tmp_path / "set"), numbers(study)
    assert status == 0 and "20 images (10 negative, 6 positive and 4 unknown)" in printed
    assert f"cases {named['apart']}." in cautions and "--both-breasts" in cautions
    assert {key: word for key, word in classes(rows).items() if word != "negative"} == {
        **dict.fromkeys([("outlined", "L"), ("pointed", "R"), ("deep", "L")], "positive"),
        **dict.fromkeys([("nowhere", "L"), ("nowhere", "R")], "unknown"),
    }
    row = rows["outlined", "L", "CC"]
    shown = display_bytes(images_of_case(study.path, named["outlined"])[1].mammogram)
    assert np.array_equal(Image.open(tmp_path / "set" / row["file"]), shown)
    agreed = Shape.box(34, 90, 16, 10).pixels((SIDE, SIDE))
    assert np.array_equal(Image.open(tmp_path / "set" / row["mask"]), agreed * 255)
    # An empty mask would teach that the other view of that breast is clear.
    assert not rows["outlined", "L", "MLO"]["mask"]
    assert not np.any(Image.open(tmp_path / "set" / rows["outlined", "R", "CC"]["mask"]))

    coco = json.loads((tmp_path / "set" / "coco.json").read_text("utf-8"))
    images = {image["id"]: image for image in coco["images"]}
    found = {images[each["image_id"]].get("frame"): each for each in coco["annotations"]}
    assert (found[None]["bbox"], found[None]["area"]) == ([34, 90, 16, 10], 160)
    corners = np.reshape(found[None]["segmentation"], (-1, 2)).tolist()
    assert sorted(corners) == [[34, 90], [34, 100], [50, 90], [50, 100]]
    stack = images_of_case(study.path, named["deep"])[reviewed.STACK].stack
    frame = Image.open(tmp_path / "set" / images[found[5]["image_id"]]["file_name"])
    assert np.array_equal(frame, stack.frame(4))

    written = b"".join(each.read_bytes() for each in (tmp_path / "set").glob("**/*.[cj]s*"))
    assert not any(word.encode() in written for word in (*READERS, READERS[0][::-1], "outvoted"))
    labelled = mammoreader.read_labelled(tmp_path / "set").images
    assert len(labelled) == 16 and len({image.patient for image in labelled}) == 4
    noted = json.loads((tmp_path / "set" / row["mask"]).with_suffix(".json").read_text("utf-8"))
    assert noted == {"spacing_mm": [0.5, 0.5], "patient": row["patient"]}


def test_an_arbiter_overrules_unless_the_majority_is_asked_for(study, tmp_path):
    (tmp_path / "s").write_bytes(study.path.read_bytes())
    copy, out = open_study_file(tmp_path / "s"), tmp_path / "set"
    with pytest.raises(UserError, match="no arbiter"):
        mammoreader.write_labels(copy.path, out, by="arbiter")
    mammoreader.add_round(copy.path, "Dee", cases=[numbers(copy)["outvoted"]])
    with pytest.raises(UserError, match="not finished: Dee"):
        mammoreader.write_labels(copy.path, out, unblind=True)
    read_all(copy, "Dee", answer([LESION]))
    for by, expected, unsettled in ((None, "M", 1), ("majority", "N", 1), ("arbiter", "M", 2)):
        options = {"by": by, "classes": "N, M", "both_breasts": True, "force": True}
        assert len(mammoreader.write_labels(copy.path, out, **options).unsettled) == unsettled
        rows = rows_by_name(copy, out)
        assert classes(rows)["outvoted", "L"] == expected and classes(rows)["nowhere", "R"] == "M"
        listed = {row[column] for row in rows.values() for column in ("file", "mask")} - {""}
        assert {each.relative_to(out).as_posix() for each in out.glob("*/*.png")} == listed | (
            set()
            if by == "arbiter"
            else {f"other views/case{numbers(copy)['deep']:04}-4_L_CC_frame5.png"}
        )


def test_one_decision_for_a_case_whose_breasts_are_rated_apart(tmp_path):
    names = ("marked", "rated", "level", "clear")
    suspicion = {"id": "suspicion", "kind": "number", "text": "Suspicion", "breast": "each"}
    study = reviewed.scripted_study(
        tmp_path / "s",
        dict.fromkeys(names, (0,)),
        readers=["Ana"],
        modalities=[{"name": "aided", "findings": "table"}],
        questions=[suspicion, *reviewed.QUESTIONS],
        endpoint={"measure": "auc", "rating": "suspicion", "decision": "recall"},
    )
    given = dict(zip(names, [([LESION], 90), ([], 90), ([], 10), (None, 20)], strict=True))
    name_of = dict(study.rows("SELECT case_id, json_extract(covariates, '$.name') FROM truth"))
    with mammoreader.open_sitting(study.path, "Ana") as sitting:
        while shown := sitting.pending():
            drawn, right = given[name_of[shown.case_id]]
            sitting.record(shown, answer(drawn, suspicion_right=right, suspicion_left=10))
    mammoreader.write_labels(study.path, tmp_path / "set")
    found = classes(rows_by_name(study, tmp_path / "set"))
    assert len(found) == 8 and {key: it for key, it in found.items() if it != "negative"} == {
        **dict.fromkeys([("marked", "L"), ("rated", "R")], "positive"),
        **dict.fromkeys([("level", "L"), ("level", "R")], "unknown"),
    }


def test_ratings_become_classes_at_a_threshold(tmp_path, run_cli):
    study = reviewed.rated_study(tmp_path / "s")
    command = ("study", "labels", study.path, tmp_path / "set")
    assert "Give a threshold" in run_cli(*command)[2]
    assert run_cli(*command, "--threshold", 50)[0] == 0
    found = classes(rows_by_name(study, tmp_path / "set"))
    positive = {key for key, word in found.items() if word != "negative"}
    assert len(found) == 8 and positive == {("seen cancer", "L"), ("alarm", "L")}


def test_nothing_but_an_earlier_set_is_ever_replaced(study, tmp_path):
    mine = save(tmp_path / "mine" / "images" / "film.png", picture(0))
    with pytest.raises(UserError, match="other things"):
        mammoreader.write_labels(study.path, tmp_path / "mine", force=True)
    mammoreader.write_labels(study.path, tmp_path / "set")
    with pytest.raises(UserError, match="already exists"):
        mammoreader.write_labels(study.path, tmp_path / "set")
    with pytest.raises(UserError, match="two classes"):
        mammoreader.write_labels(study.path, tmp_path / "other", classes="none,some")
    assert mine.exists() and sorted(each.name for each in tmp_path.iterdir()) == ["mine", "set"]


@given(arrays(bool, (7, 9)))
def test_a_masks_paths_enclose_its_pixels_and_no_others_but_holes(pixels):
    from scipy.ndimage import binary_fill_holes

    paths = [each.astype(np.float32) for each in Shape.mask(pixels).paths()] if pixels.any() else []
    inside = [
        [any(cv2.pointPolygonTest(path, (x, y), False) > 0 for path in paths) for x in range(9)]
        for y in range(7)
    ]
    assert np.array_equal(inside, binary_fill_holes(pixels))


def pool(folder, patients):
    """Odd patients have a bright mass. The table's truth has nothing to do with it."""
    lines = ["file,patient,side,view,spacing,truth"]
    for patient in patients:
        save(folder / f"{patient}.png", breast(patient, patient % 2)[0])
        lines.append(f"{patient}.png,woman {patient},L,CC,0.25,{patient // 2 % 2}")
    (folder / "cases.csv").write_text("\n".join(lines))
    return {"source": str(folder / "cases.csv"), "remove_text": False}


def outline_what_is_bright(case, shift):
    bright = Shape.mask(case.images[0].mammogram.pixels > 200)
    marks = [] if bright.is_empty else [Mark(Shape.outline(bright.paths()[0] + shift))]
    return Response(answers={"lesion": "Yes" if marks else "No", "marks": marks})


def test_readers_outline_models_train_and_they_aid_the_next_study(tmp_path):
    protocol = {"template": "reference-standard", "disputes": "stand", "reading": QUICK}
    protocol["cases"] = pool(tmp_path / "pool", range(48))
    path = mammoreader.create_study(tmp_path / "s.mrstudy", protocol, readers="a,b", seed=1).path
    for shift, reader in enumerate("ab"):
        with mammoreader.open_sitting(path, reader) as sitting:
            while shown := sitting.pending():
                sitting.record(shown, outline_what_is_bright(sitting.show(shown), shift))
    labels = mammoreader.write_labels(path, tmp_path / "set")
    assert (labels.classes, labels.regions) == ({"negative": 24, "positive": 24}, 24)

    checked = mammoreader.check_training_data(labels.path)
    assert not checked.problems
    assert all((case.lesion is not None) == case.positive for case in checked.splits.training)
    mammoreader.train_classifier(labels.path, tmp_path / "classifier", "cheat-sheet", epochs=8)
    card = mammoreader.train_bac(labels.path, tmp_path / "bac", k=1, steps=1)
    assert card["skipped"] == [] and '"with calcification": 24' in json.dumps(card)
    settings = mammoreader.TrainingSettings("paper", steps=1)
    assert mammoreader.train_generator(tmp_path / "generator", labels.path, settings=settings).card

    aids = [
        {"name": kind, "findings": kind, "model": str(tmp_path / kind)}
        for kind in ("classifier", "bac")
    ]
    protocol = {"template": "diagnostic", "modalities": aids, "reading": QUICK}
    protocol["endpoint"] = {"compare": ["classifier", "bac"]}
    protocol["cases"] = pool(tmp_path / "next", range(101, 103))
    path = mammoreader.create_study(tmp_path / "next.mrstudy", protocol, readers="c", seed=1).path
    review = mammoreader.review_cases(path, unblind=True)
    assert all(set(case.facts.model_scores) == {"classifier", "bac"} for case in review.select())
    scores = {case.facts.truth: case.facts.model_scores["classifier"] for case in review.select()}
    assert scores[0] > scores[1], "patient 101 has the mass, whatever the table says"
    with mammoreader.open_sitting(path, "c") as sitting:
        assert "odel" in sitting.show(sitting.pending()).note


def test_grades_become_classes_and_keep_their_outlines(tmp_path):
    grade = {"id": "grade", "kind": "scale", "text": "Grade", "options": ["None", "Mild", "Severe"]}
    endpoint = {"measure": "agreement", "hypothesis": "superiority", "null": 0, "rating": "grade"}
    settings = {"questions": [grade, reviewed.QUESTIONS[1]], "endpoint": endpoint}
    settings["modalities"] = [{"name": "aided"}]
    study = reviewed.scripted_study(tmp_path / "s", {"one": (0,)}, **settings)
    # An artery's bend, whose centre lies outside it.
    bend = np.array([(10, 70), (50, 70), (50, 120), (44, 120), (44, 76), (10, 76)])
    for shift, (reader, said) in enumerate(zip(READERS, ("Severe", "Severe", "None"), strict=True)):
        marks = [Mark(Shape.outline(bend + shift, slot=1))]
        read_all(study, reader, Response(answers={"grade": said, "marks": marks}))
    labels = mammoreader.write_labels(study.path, tmp_path / "set")
    assert (labels.classes, labels.regions) == ({"grade 1": 2, "grade 3": 2}, 1)
