"""The main job, end to end: real films, the shipped generator, the real window."""

import csv
import json
import random
import shutil
from pathlib import Path

import pytest
from PySide6.QtGui import QPainter
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score, roc_auc_score

from mammoreader import case_sources
from mammoreader.study.protocol_file import make_protocol
from mammoreader.workflows.study.creation import create_study
from mammoreader.workflows.study.demo import create_demo
from mammoreader.workflows.study.management import case_numbers, images_of_case
from mammoreader.workflows.study.results import study_results


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


@pytest.fixture(scope="module")
def created(shared_data, tmp_path_factory):
    protocol = make_protocol({"template": "real-or-synthetic", "reading": {"blank_ms": 0}})
    path = tmp_path_factory.mktemp("eighty") / "study.mrstudy"
    return create_study(path, protocol, real=shared_data / "mini-mias", readers="a,b,c", seed=5)


def test_the_arms_are_forty_unseen_patients_and_forty_samples_alike_in_format(created, shared_data):
    labels = {
        Path(row["file"]).name: row for row in table(shared_data / "mini-mias" / "labels.csv")
    }
    real = [labels.get(Path(row["source_file"]).name) for row in table(created.linkage)]
    real = list(filter(None, real))
    assert (created.cases, len({row["patient_id"] for row in real}), created.blocked_by) == (
        80,
        40,
        (),
    )
    assert sum(row["split"] == "train" for row in real) == created.build["seen_in_training"] <= 2
    shown = [images_of_case(created.path, number)[0] for number in case_numbers(created.path)]
    formats = {
        repr((each.mammogram.describe(), each.mammogram.shape, each.caption)) for each in shown
    }
    assert len(formats) == 1 and shown[0].mammogram.shape == (1024, 1024)
    assert shown[0].mammogram.spacing_mm is None and not any(each.findings for each in shown)


def test_the_export_and_the_statistics_equal_the_keys_pressed(
    created, open_reader, run_cli, tmp_path
):
    case_of = {
        images_of_case(created.path, number)[0].mammogram.pixels.tobytes(): number
        for number in case_numbers(created.path)
    }
    copy = shutil.copy(created.path, tmp_path / "key.mrstudy")
    shutil.copy(created.linkage, tmp_path / "key.linkage.csv")
    real = set(case_sources(copy, unblind=True).values())
    truth = {number: int(number not in real) for number in case_of.values()}
    chance, pressed, surroundings = random.Random(0), {}, {}
    for name in "abc":
        assert run_cli("analyze", created.path)[0] == 1, "blinded until everyone has finished"
        reader = open_reader(created.path, name).start()
        for position in range(80):
            case = case_of[reader.mammograms[0].pixels.tobytes()]
            if position < 12:
                surroundings.setdefault(position, []).append((truth[case], outside_image(reader)))
            said = truth[case] if chance.random() < 0.7 else 1 - truth[case]
            confidence = chance.randint(1, 5)
            pressed[name, case] = (said, 5 + confidence if said else 6 - confidence)
            reader.answer(f"{'rs'[said]}{confidence}")
        assert reader.title == "Finished"
        reader.window.close()

    both_arms = [looks for looks in surroundings.values() if len({arm for arm, _ in looks}) == 2]
    assert both_arms and all(look == looks[0][1] for looks in both_arms for _, look in looks)

    assert run_cli("export", created.path, tmp_path / "reads.csv", "--names")[0] == 0
    rows = table(tmp_path / "reads.csv")
    assert (
        list(rows[0])[:5] == ["reader", "modality", "case", "truth", "rating"] and len(rows) == 240
    )
    exported = {
        (row["reader"], int(row["case"])): (int(row["answer"]), float(row["rating"]))
        for row in rows
    }
    assert exported == pressed
    assert all(int(row["truth"]) == truth[int(row["case"])] for row in rows)

    analysis = json.loads(run_cli("analyze", created.path, "--json")[1])
    truths = list(truth.values())
    answers = {name: [pressed[name, case][0] for case in truth] for name in "abc"}
    for name, result in zip("abc", analysis["per_reader"], strict=True):
        correct = sum(map(int.__eq__, answers[name], truths))
        auc = roc_auc_score(truths, [pressed[name, case][1] for case in truth])
        assert result["accuracy"]["estimate"] == pytest.approx(correct / 80)
        assert result["accuracy"]["p"] == pytest.approx(binomtest(correct, 80).pvalue)
        assert result["auc"]["estimate"] == pytest.approx(auc)
    kappa = analysis["agreement"][0]["cohen_kappa"][0]["kappa"]["estimate"]
    assert kappa == pytest.approx(cohen_kappa_score(answers["a"], answers["b"]))


def outside_image(reader):
    picture = reader.window.grab().toImage()
    with QPainter(picture) as painter:
        painter.fillRect(reader.page.workstation.area.geometry(), "red")
    return picture, reader.window.windowTitle()


def test_the_demo_needs_no_images_and_says_that_it_is_practice(open_reader):
    demo = create_demo()
    reader = open_reader(demo.path)
    assert "practice" in reader.window.text_page.text.text()
    reader.answer("")
    reader.answer("s3")
    results = study_results(demo.path, unblind=True)
    assert results.protocol.practice and [case.truth for case in results.cases].count(1) == 40
    assert (len(results.cases), len(results.reads)) == (80, 1)
