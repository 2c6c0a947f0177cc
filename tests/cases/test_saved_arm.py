import json

import cv2
import pytest
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from mammoreader import UserError, assess_generator, create_study, inspect_images, survey_study
from mammoreader.cases.arm_pools import read_pools
from mammoreader.cases.arms import draw_arms
from mammoreader.engines.synthesis.conditions import matching
from mammoreader.engines.synthesis.model import open_generator
from mammoreader.progress import silent
from mammoreader.report.content.methods import _makers
from mammoreader.study.protocol_file import make_protocol
from mammoreader.workflows.study.results import study_results
from tests.imaging.dicom_samples import breast, write_dicom
from tests.workflows.study_inputs import SIDE, folder_of, picture, save

FILM, DIGITAL = "normal,MLO,film,mini-mias", "benign,CC,digital,cdd-cesm-fullres"
NEAR_MISSES = [
    "normal,MLO,digital,cdd-cesm-malignant-512",
    "normal,CC,film,cbis-ddsm-mass-800",
    "benign,MLO,film,mini-mias",
    "normal,MLO,film,cbis-ddsm-mass-800",
    "benign,CC,film,cbis-ddsm-mass-800",
    "malignant,CC,digital,cdd-cesm-fullres",
]


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    """A normal film and a benign digital view. Only their pixels tell the view and the kind."""
    folder, generator = tmp_path_factory.mktemp("real"), open_generator()
    for row in (FILM, DIGITAL):
        label, view, _, source = row.split(",")
        among = matching(generator.conditions, label=label, view=view, source=source)
        image = cv2.resize(generator.sample(0, 0, among).image, (SIDE, SIDE), None, 0, 0, 3)
        save(folder / label / f"{label}.png", image)
    return folder


def saved_set(folder, rows, generator="mine (0123456789ab)"):
    folder.mkdir()
    text = PngInfo()
    text.add_text("Synthetic", json.dumps({"generator": generator, "spacing_mm": 0.2}))
    for index in range(len(rows)):
        Image.fromarray(picture(index)).save(folder / f"{index}.png", pnginfo=text)
    lines = [f"{index}.png,{row}" for index, row in enumerate(rows)]
    (folder / "labels.csv").write_text("\n".join(["file,class,view,technology,source", *lines]))
    return folder


def drawn(real, saved):
    """The number of each real class's sample, and what the set lacked."""
    cases = {"real": real, "synthetic": str(saved), "real_count": 2, "synthetic_count": 2}
    protocol = make_protocol({"template": "real-or-synthetic", "seed": 1, "cases": cases})
    arms = draw_arms(protocol, read_pools(protocol, silent), silent)
    pairs = zip(arms.real, arms.synthetic, strict=True)
    return {image.label: int(sample.path.stem) for image, sample in pairs}, arms.unmatched


def test_each_real_image_gets_its_match_and_for_an_unusable_one_the_next_best(real, tmp_path):
    saved = saved_set(tmp_path / "set", [*NEAR_MISSES, FILM, DIGITAL])
    assert drawn(real, saved) == ({"normal": 6, "benign": 7}, {})
    for name in ("6.png", "7.png"):
        save(saved / name, 0 * picture(0))
    assert drawn(real, saved) == ({"normal": 3, "benign": 5}, {"benign": 1})


def test_what_a_set_lacks_is_said_and_the_report_names_its_generator(real, tmp_path):
    saved = saved_set(tmp_path / "set", [FILM, *NEAR_MISSES[2:4]])
    created = create_study(tmp_path / "study", real=real, synthetic=saved, readers="a", count=2)
    assert "they were short of 1 digital and 1 CC. Readers could tell" in created.caution
    study = study_results(created.path, unblind=True)
    assert study.build.mismatch in created.caution
    assert _makers(study) == (
        "Synthetic images came from a set saved from a mammoreader generator whose weights’ "
        "SHA-256 begins 0123456789ab."
    )


def test_the_shipped_generator_is_known_by_a_sets_table_too(real, tmp_path):
    saved = saved_set(tmp_path / "set", [FILM, DIGITAL, FILM], open_generator().identity)
    table = saved / "labels.csv"
    created = create_study(tmp_path / "study", real=real, synthetic=table, readers="a", count=2)
    assert not created.caution and list(created.build["weights"]) == ["synthetic"]
    methods = _makers(study_results(created.path, unblind=True))
    assert "a set saved from the generator that ships with mammoreader" in methods


def test_samples_are_never_taken_for_real_images(tmp_path):
    folder_of(real := tmp_path / "real", range(10, 13))
    saved = saved_set(real / "set", [FILM, DIGITAL])
    for job in (
        lambda: create_study(tmp_path / "s", real=real, readers="a", count=2),
        lambda: create_study(tmp_path / "s", real=saved, synthetic=real, readers="a", count=2),
        lambda: assess_generator(saved, real),
    ):
        with pytest.raises(UserError, match=r"as real images, but holds 2 synthetic .*0\.png"):
            job()


def test_a_sample_on_its_own_gives_its_origin_and_spacing(tmp_path):
    (record,) = inspect_images(saved_set(tmp_path / "set", [FILM]) / "0.png")
    assert (record["synthetic"], record["spacing_mm"]) == (True, [0.2, 0.2])


def test_patients_among_the_synthetic_images_are_queried(tmp_path):
    folder_of(real := tmp_path / "real", range(2))
    (clinic := tmp_path / "clinic").mkdir()
    write_dicom(clinic / "IM1", breast(), PatientName="Doe^Jane", ViewPosition="CC")
    (caution,) = survey_study(real=real, synthetic=clinic, count=1).cautions
    assert "a patient's name or birth date in 1 file" in caution
