import json
from collections import Counter

import pytest

from mammoreader import UserError, create_study, make_protocol, survey_study
from mammoreader.cases.arm_pools import read_pools
from mammoreader.cases.arms import draw_arms
from mammoreader.cases.diagnostic_cases import draft_diagnostic_study, read_exam_cases
from mammoreader.progress import silent
from mammoreader.study.inclusion import Rule
from mammoreader.study.pictures import clinical_information
from mammoreader.study.study_file import open_study_file
from mammoreader.study.truth import breast_truths, correct_truth
from mammoreader.workflows.study.protocols import plan_document
from tests.collection.sets import SPOT, exam, pictures, table, view
from tests.gui.coordinator.clicking import write_images
from tests.imaging.planting import phantoms

WORDS = ["Malignant"] * 2 + ["benign"] + ["normal"] * 7


@pytest.fixture(scope="module")
def pool(tmp_path_factory):
    """200 women. Those with cancer are 60 to 69, and the others 40 to 69."""
    folder = tmp_path_factory.mktemp("pool")
    rows = ["file,patient,truth,Age,Breast density,site"]
    for number in range(200):
        word = WORDS[number % 10]
        age = 60 + number // 10 % 10 if word == "Malignant" else 40 + number * 7 // 3 % 30
        pictures(folder, f"f{number}")
        rows.append(f"f{number}.png,w{number},{word},{age},{'BBBD'[number // 10 % 4]},north")
    return table(folder, *rows)


def settings(source, seed=1, warm_up=0, **cases):
    return {
        "template": "diagnostic",
        "readers": ["ana"],
        "seed": seed,
        "reading": {"warm_up": warm_up},
        "cases": {"source": str(source), "positive": ["malignant"], "remove_text": False, **cases},
    }


def drafted(source, **more):
    return draft_diagnostic_study(read_exam_cases(make_protocol(settings(source, **more)), silent))


def names(draft):
    return {case.name for case in draft.cases}


def flow(draft):
    build = draft.build
    assert build.pool_cases - sum(each.cases for each in build.exclusions) == len(draft.cases)
    return [(each.step, each.cases) for each in build.exclusions]


def test_a_sample_has_its_counts_and_the_seed_alone_fixes_it(pool):
    asked = {"sample": {"malignant": 10, "Normal": 20}, "warm_up": 2}
    draft = drafted(pool, **asked)
    assert Counter((case.truth, case.warm_up) for case in draft.cases) == {
        **{(1, False): 10, (0, False): 20, (1, True): 1, (0, True): 1}
    }
    assert flow(draft) == [("truth_word", 20), ("not_drawn", 148)]
    header, *rows = pool.read_text("utf-8").splitlines()
    backwards = table(pool.parent, header, *rows[::-1], name="backwards.csv")
    assert (
        names(drafted(backwards, **asked)) == names(draft) != names(drafted(pool, seed=2, **asked))
    )


@pytest.mark.parametrize("seed", range(4))
def test_strata_keep_their_shares(pool, seed):
    draft = drafted(pool, seed=seed, sample={"positive": 8, "negative": 40}, stratify=["Density"])
    shares = Counter((case.truth, case.covariates["density"]) for case in draft.cases)
    assert shares == {(1, "B"): 6, (1, "D"): 2, (0, "B"): 30, (0, "D"): 10}


def test_controls_are_matched_and_a_case_without_any_is_counted(pool):
    draft = drafted(pool, sample={"normal": 20, "malignant": 10}, match_by=["age", "density"])
    strata = {0: Counter(), 1: Counter()}
    for case in draft.cases:
        strata[case.truth][int(case.covariates["age"]) // 5, case.covariates["density"]] += 1
    assert strata[0] == strata[1] + strata[1] and strata[1].total() == 10
    draft = drafted(pool, sample={"benign": 5, "malignant": 5}, match_by=["age"], bands={"age": 1})
    assert dict(flow(draft))["unmatched"] > 0
    ages = [
        sorted(c.covariates["age"] for c in draft.cases if c.truth == truth) for truth in (0, 1)
    ]
    assert ages[0] == ages[1]


def test_rules_and_an_earlier_study_are_counted_in_order(pool, tmp_path):
    pilot = create_study(tmp_path / "pilot.mrstudy", settings(pool, sample={"all": 12}))
    earlier = {line.split(",")[4] for line in pilot.linkage.read_text("utf-8").splitlines()[1:]}
    chosen = {"without": [str(pilot.path)], "include": ["age ≥ 60", "density != d"]}
    draft = drafted(pool, **chosen)
    rows = [line.split(",") for line in pool.read_text("utf-8").splitlines()[1:]]
    new = [row for row in rows if row[1] not in earlier]
    old_enough = [row for row in new if int(row[3]) >= 60]
    assert names(draft) == {row[1] for row in old_enough if row[4] == "B"}
    assert flow(draft)[:2] == [("earlier_study", 12), ("rule", len(new) - len(old_enough))]
    assert "12 of patients in an earlier study" in " ".join(
        survey_study(settings(pool, **chosen)).lines()
    )
    main = create_study(tmp_path / "main.mrstudy", settings(pool, sample={"all": 6}, **chosen))
    assert b"pilot" not in main.path.read_bytes()
    assert (
        json.dumps(main.build) and open_study_file(main.path).secret("build")["pool_cases"] == 200
    )
    arms = survey_study(
        {
            "template": "real-or-synthetic",
            "cases": {"real": str(pool), "without": [str(pilot.path)]},
        }
    )
    assert sum("earlier study" in line for line in arms.left_out) == 12


def test_an_earlier_patient_is_known_under_a_new_id(tmp_path):
    for number, word in enumerate(["malignant", "normal"] * 2):
        exam(tmp_path / "old" / word / str(number), f"id{number}", views=["L CC"])
    pilot = create_study(
        tmp_path / "pilot.mrstudy", settings(tmp_path / "old", sample={"malignant": 1, "normal": 1})
    )
    folder = (tmp_path / "old").rename(tmp_path / "new")
    files = [path.relative_to(folder) for path in sorted(folder.rglob("*.dcm"))]
    renamed = table(folder, "file,patient", *(f"{file},x{n}" for n, file in enumerate(files)))
    assert flow(drafted(renamed, without=[str(pilot.path)])) == [("earlier_study", 2)]


def test_headers_give_what_no_table_does(tmp_path):
    for number in range(8):
        folder = tmp_path / ("malignant" if number % 2 else "normal") / f"w{number}"
        header = {"PatientBirthDate": f"19{50 + 2 * number}0111", "Manufacturer": "Acme"}
        exam(folder, f"w{number}", views=["L CC", "R CC"][: 1 + (number > 1)], **header)
    draft = drafted(tmp_path, include=["views >= 2", "age > 58", "date = 2023"], clinical=["age"])
    assert {case.name: case.clinical["Age"] for case in draft.cases} == {
        f"w{number}": str(72 - 2 * number) for number in range(2, 7)
    }
    assert not any(case.covariates for case in draft.cases)


def test_a_sample_passes_over_what_has_no_truth_but_never_an_unknown_word(tmp_path):
    words = ["malignant", "normal", "pending", "", "Malignant (IDC)"]
    pictures(tmp_path, *map(str, range(5)))
    source = table(tmp_path, "file,truth", *(f"{n}.png,{word}" for n, word in enumerate(words)))
    sample = {"malignant": 1, "normal": 1}
    with pytest.raises(UserError, match=r"row 6.*malignant \(idc\)"):
        drafted(source, sample=sample)
    draft = drafted(source, sample=sample, include=["truth != malignant (IDC)"])
    assert flow(draft) == [("rule", 1), ("unknown_truth", 2)]


@pytest.mark.parametrize(
    ("cases", "named"),
    [
        ({"sample": {"malignant": 41}}, "41 malignant cases.*40 malignant and 140 normal"),
        ({"sample": {"malignent": 4}}, "4 malignent cases"),
        ({"include": ["weight > 3"]}, "no case has a value for 'weight'"),
        ({"include": ["site > 3"]}, "row 2: site is 'north'"),
        ({"include": ["density = E"]}, "leaves no case.*B, D"),
        ({"include": ["over forty"]}, "is no rule"),
        ({"stratify": ["age"]}, "cases.sample"),
        (
            {"sample": {"malignant": 40, "normal": 120}, "match_by": ["age"]},
            "can be matched by age",
        ),
        ({"without": ["lost.mrstudy"]}, "lost.linkage.csv is missing"),
        ({"clinical": ["Pathology"]}, "her truth"),
        ({"clinical": ["date of birth"]}, "who the patient is"),
    ],
)
def test_what_cannot_be_drawn_is_named(pool, cases, named):
    with pytest.raises(UserError, match=named):
        drafted(pool, **cases)


@pytest.mark.parametrize(
    ("rule", "admitted", "refused"),
    [
        ("age>=40", ["40", "054Y", "40,5", "100"], ["9", ""]),
        ("density = c, D", ["C", "d"], ["B", ""]),
        ("density >= B", ["B", "c"], ["A"]),
        ("vendor != GE", ["Hologic", ""], ["ge"]),
        ("date <= 2020", ["2020-12-31"], ["2021-01-01"]),
        ("grade = 2", ["2.0"], ["20"]),
    ],
)
def test_rules(rule, admitted, refused):
    assert list(filter(Rule.parse(rule).admits, admitted + refused)) == admitted


def test_priors_special_views_and_what_readers_are_told_reach_the_study(tmp_path):
    rows = ["patient,side,truth,indication"]
    for number in range(6):
        her, ill = f"woman{number}", number % 2
        for year in (2023, 2021, 2019, 2017)[: 4 if number < 2 else 1]:
            exam(tmp_path / her, her, f"{year}0110", StudyInstanceUID=f"1.{number}.{year}")
        if ill:
            same = {"StudyDate": "20230110", "StudyInstanceUID": f"1.{number}.2023"}
            view(tmp_path / her / "more.dcm", "L CC", SPOT, PatientID=her, **same)
        rows += [f"{her},L,{'malignant,lump' if ill else 'normal,'}", f"{her},R,normal,"]
    source = table(tmp_path, *rows)
    created = create_study(tmp_path / "s.mrstudy", settings(source, clinical=["indication"]))
    assert "Only positive cases have spot" in created.caution and "indication" in created.caution
    study = open_study_file(created.path)
    ages = study.rows("SELECT prior, prior_days, count(*) FROM case_images GROUP BY 1, 2")
    assert ages == [(0, None, 27), (1, 730, 8), (2, 1461, 8), (3, 2191, 8)]
    for case_id, number, truth in study.rows("SELECT case_id, number, truth FROM truth"):
        told = dict(clinical_information(study, case_id))
        assert told == {"Indication": "lump" if truth else "Not given"}
        assert breast_truths(study)[number] == {"L": truth, "R": 0}
    correct_truth(study, number, 1 - truth, "a late result")
    assert breast_truths(study)[number] == ({"L": 0, "R": 0} if truth else {})
    fewer = drafted(source, priors=1, special_views=False)
    assert sorted(len(case.content().images) for case in fewer.cases) == [4, 4, 4, 4, 8, 8]


def test_a_patients_truth_is_not_taken_for_both_breasts(tmp_path):
    pictures(tmp_path, *(f"p{number}_{side}_CC" for number in (1, 2, 3) for side in "LR"))
    rows = [
        f"p{n}_{side}_CC.png,{word},,,"
        for n, word in ((2, "malignant"), (3, "normal"))
        for side in "LR"
    ]
    rows += ["p1_L_CC.png,malignant,,,", "p1_R_CC.png,malignant,20,48,5"]
    draft = drafted(table(tmp_path, "file,truth,x,y,radius", *rows))
    truths = {case.name: case.breast_truth for case in draft.cases}
    assert truths == {"p1": {"L": 0, "R": 1}, "p2": {}, "p3": {"L": 0, "R": 0}}


def test_beside_a_cancer_with_a_side_the_breast_without_a_row_is_negative(tmp_path):
    for her in ("ann", "bea", "cam"):
        exam(tmp_path / her, her)
    rows = ["ann,left,malignant", "bea,,malignant", "cam,,normal"]
    source = table(tmp_path, "patient,side,truth", *rows)
    each = [{"id": "suspicion", "kind": "number", "text": "Suspicion", "breast": "each"}]
    survey = survey_study(settings(source) | {"questions": each, "endpoint": {"decision": ""}})
    assert "which breast is positive in 1 positive case (bea)" in " ".join(survey.cautions)
    draft = drafted(source)
    truths = {case.name: case.breast_truth for case in draft.cases}
    assert truths == {"ann": {"L": 1, "R": 0}, "bea": {}, "cam": {"L": 0, "R": 0}}


def test_a_note_that_names_the_patient_reaches_no_reader(tmp_path):
    exam(tmp_path, "a1", PatientName="Lee^Ann")
    exam(tmp_path / "b", "b1")
    source = table(tmp_path, "patient,truth,history", "a1,malignant,Mrs Lee felt it", "b1,normal,")
    with pytest.raises(UserError, match="row 2: history holds 'lee'"):
        drafted(source, clinical=["history"])


def test_exams_in_no_known_order_never_hang_as_one(tmp_path):
    pictures(tmp_path, *(f"malignant/ann/exam{n}/{side}_CC" for n in (1, 2) for side in "LR"))
    pictures(tmp_path, "normal/bea/L_CC")
    with pytest.raises(UserError, match="ann has several exams"):
        drafted(tmp_path)


def test_the_plan_gives_the_bands_of_a_match(pool):
    matched = {"sample": {"malignant": 2, "normal": 2}, "match_by": ["Age", "site"]}
    for bands, width in (({}, 5), ({"age": 10}, 10)):
        plan = plan_document(make_protocol(settings(pool, **matched, bands=bands)))
        assert f"matched by Age (in bands of {width}) and site" in " ".join(plan.texts())


def test_rules_and_a_sample_choose_a_real_arm_too(tmp_path):
    write_images(tmp_path / "fakes", phantoms(3, first_seed=24))
    files = sorted(write_images(tmp_path / "real", phantoms(24)).iterdir())
    words = ["normal"] * 9 + ["malignant"] * 2 + ["benign"]
    facts = {file.name: (words[at % 12], 40 + 20 * (at % 2)) for at, file in enumerate(files)}
    rows = [f"{name},{word},{age}" for name, (word, age) in facts.items()]
    cases = {
        "real": str(table(tmp_path / "real", "file,truth,age", *rows)),
        "synthetic": str(tmp_path / "fakes"),
        "include": ["age > 50"],
        "real_count": 4,
        "synthetic_count": 2,
    }

    def drawn(**sample):
        protocol = make_protocol(
            {"template": "real-or-synthetic", "seed": 1, "cases": cases | {"sample": sample}}
            | {"reading": {"warm_up": 2}, "harmonise": {"size": 64}}
        )
        return draw_arms(protocol, read_pools(protocol, silent), silent)

    arms = drawn(Malignant=2, normal=2)
    *counted, _ = [facts[image.key] for image in arms.real]
    assert Counter(counted) == {("malignant", 60): 2, ("normal", 60): 2}
    reasons = Counter(each.reason for each in arms.left_out)
    assert (reasons["ineligible"], reasons["not_sampled"]) == (12, 2)
    with pytest.raises(UserError, match="short of 1 malignant"):
        drawn(malignant=3, normal=1)
    with pytest.raises(UserError, match="adds up to 3"):
        drawn(normal=3)
