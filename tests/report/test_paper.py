"""The report reads as a paper: its parts, gaps, pointers, references, diagram and Word file."""

import re
from dataclasses import replace

import docx
import pytest

from mammoreader import analyze, export, share_data
from mammoreader.collection.account import Reason
from mammoreader.report.content.flow import flow_steps
from mammoreader.report.content.outline import results_document
from mammoreader.report.document import Paragraph, has_gap
from mammoreader.report.style import figure_bytes
from mammoreader.report.writing import write_document
from mammoreader.study.build_record import Build, Exclusion
from mammoreader.study.protocol_file import TEMPLATES
from mammoreader.study.report_topics import TOPICS
from tests.report.studies import answered, eventful_study, simulated_study

PARTS = ["Abstract", "Introduction", "Methods", "Results", "Discussion", "Declarations"]


def paper(study, **options):
    return results_document(analyze(study, pseudonyms=True, **options))


def prose_of(document, title=None):
    sections = [section for _, section in document.walk() if title in (None, section.title)]
    blocks = [block for section in sections for block in section.blocks]
    return " ".join(block.text for block in blocks if isinstance(block, Paragraph))


def named(document, name):
    return next(block for block in document.blocks() if getattr(block, "name", "") == name)


@pytest.mark.parametrize("template", TEMPLATES)
def test_every_template_is_a_paper_whose_pointers_all_lead_somewhere(template):
    document = paper(simulated_study(template, cases=16))
    assert [section.title for section in document.sections] == [*PARTS, "References", "Supplement"]
    text = prose_of(document)
    assert not re.search("[\ufdd0-\ufdd3]|  |Anna", "\n".join(document.texts()))
    mentioned = set(re.findall(r"(?:Table|Figure) S?\d+", text))
    assert (
        {label for label in document.labels() if "S" not in label} <= mentioned <= document.labels()
    )
    cited = {int(n) for group in re.findall(r"\[([\d, ]+)\]", text) for n in group.split(",")}
    assert cited == set(range(1, len(document.sections[-2].blocks) + 1))
    assert len(named(document, "stard").rows) == 34


def test_the_authors_texts_close_their_gaps_and_meet_their_items():
    bare = paper(simulated_study("ai-aided", cases=12))
    texts = {name: f"text on {name}" for name in TOPICS}
    written = paper(simulated_study("ai-aided", cases=12, reporting=texts))
    for name, topic in TOPICS.items():
        assert topic.asks in prose_of(bare) and topic.asks not in prose_of(written)
        assert f"Text on {name}." in prose_of(written)
    before, after = (
        {row[0] for row in named(each, "stard").rows if has_gap(row[-1])}
        for each in (bare, written)
    )
    assert after == {"20", "21a", "21b", "25", "26", "27", "29"}
    assert before - after >= {"3", "8", "10b", "12b", "18", "28", "30"}


def test_only_the_methods_used_are_cited():
    turing = prose_of(paper(simulated_study("real-or-synthetic", cases=12)), "References")
    marks = prose_of(paper(simulated_study("diagnostic", cases=12)), "References")
    assert "Phipson" in turing and "Phipson" not in marks
    assert "Chakraborty" in marks and "Chakraborty" not in turing


def test_the_flow_adds_up():
    build = Build(
        images_found=403,
        left_out={Reason.MASK: 3},
        pool_cases=100,
        pool_patients=100,
        exclusions=(Exclusion("rule", 5, "age >= 40"), Exclusion("not_drawn", 69)),
    )
    study = replace(eventful_study(24), build=build)
    steps = flow_steps(analyze(study), study)
    assert [(step.lines[0], list(step.lost)) for step in steps] == [
        ("403 images found", ["3 masks or crops"]),
        (
            "100 cases in the pool, of 100 patients",
            [
                "5 did not meet the rule age >= 40",
                "69 not drawn in the random sample",
                "2 used for warming up",
            ],
        ),
        ("24 cases in the study", []),
        ("208 reads recorded", ["16 hidden repeats", "4 could not be assessed"]),
        ("188 reads analysed", []),
    ]


def test_repeats_in_a_sequential_study_are_counted_as_cases_and_as_reads():
    document = paper(simulated_study("ai-aided", cases=12, reading={"repeats": 4}))
    assert "4 cases again, unannounced (8 reads" in prose_of(document, "Reading")


def test_each_further_method_has_its_prose_table_and_figure():
    endpoint = {"also": [{"measure": "lroc"}], "then": [{"fit": "binormal"}]}
    analysis = analyze(eventful_study(30, prevalence=0.01, double_reading=True, **endpoint))
    document = results_document(analysis)
    pictures = {picture.name: picture for picture in document.pictures()}
    for name in (
        "binormal",
        "froc",
        "lroc",
        "differences",
        "robustness",
        "round-points",
        "strategies",
    ):
        assert figure_bytes(pictures[name].draw(), dpi=20).startswith(b"\x89PNG")
    legend = pictures["roc"].draw().axes[1].get_legend().get_texts()
    assert legend[-1].get_text() == f"model alone: {analysis.models[0].model_auc.estimate:.3f}"
    for name in ("endpoints", "missing", "rounds", "prevalence", "double-reading", "reader-groups"):
        assert named(document, name).label in prose_of(document)
    first = analysis.before_correction.endpoints[0].finding.result.estimate
    rows = named(document, "both-ways").rows
    assert [row[1] for row in rows[:3]] == [
        "As reported",
        "Intention to diagnose",
        "Truth before correction",
    ]
    assert rows[2][4].startswith(f"{first:.3f}".replace("-", "−"))
    assert all(
        name in prose_of(document, "References") for name in ("Swensson", "Dorfman", "Berger")
    )


def test_a_met_endpoint_is_not_claimed_when_its_co_primary_fails():
    study = simulated_study(
        "ai-aided",
        cases=200,
        endpoint={"also": [{"measure": "reading_time", "hypothesis": "superiority"}]},
    )
    analysis = analyze(study)
    assert [each.claimed for each in analysis.endpoints] == [True, False]
    conclusion = results_document(analysis).sections[0].blocks[-1].text
    assert "did not show" in conclusion and "showed" not in conclusion


def test_readers_reasons_are_set_beside_the_truth():
    def reason(read, truth):
        return {"reason": "Too smooth" if truth and read.decision else ""}

    study = answered(simulated_study("real-or-synthetic", cases=12), reason)
    spotted = analyze(study).confusion["1"].true_positive
    table = named(paper(study), "reasons")
    assert (table.header[1], table.rows) == (
        "Synthetic called synthetic",
        [["Too smooth", str(spotted)]],
    )


def test_the_word_file_has_words_own_headings_tables_and_captions(tmp_path):
    comment = "<w:t> & \x00 肿块 \ufdd0nothing\ufdd3"
    document = paper(
        answered(simulated_study("panel-review", cases=4), lambda *_: {"comment": comment})
    )
    write_document(document, tmp_path / "r.docx")
    word = docx.Document(tmp_path / "r.docx")
    headings = [
        (p.style.name, p.text) for p in word.paragraphs if p.style.name.startswith("Heading")
    ]
    assert headings == [(f"Heading {level}", section.title) for level, section in document.walk()]
    captions = [p for p in word.paragraphs if p.style.name == "Caption"]
    assert {p.text.split(".")[0] for p in captions} == document.labels()
    assert all("SEQ " in p._p.xml for p in captions)
    assert len(word.inline_shapes) == len(document.pictures())
    tables = [[[cell.text for cell in row.cells] for row in each.rows] for each in word.tables]
    overall = named(document, "overall")
    assert [overall.header, *overall.rows] in tables
    assert any("<w:t> &   肿块" in row[-1] for table in tables for row in table)
    marked = [run.text for p in word.paragraphs for run in p.runs if run.font.highlight_color]
    assert marked and all(map(has_gap, marked))


def test_a_reader_numbered_like_a_modality_is_not_drawn_as_a_model():
    modalities = [{"name": "1"}, {"name": "2"}]
    endpoint = {"fit": "binormal", "compare": ["2", "1"]}
    study = simulated_study("crossover", ["1", "2"], 30, modalities=modalities, endpoint=endpoint)
    key = named(results_document(analyze(study)), "binormal").draw().axes[1].get_legend()
    assert [text.get_text().split(":")[0] for text in key.get_texts()] == [
        "Modality 1",
        "Modality 2",
    ]


def test_priors_and_black_outs_are_counted_among_the_cases_that_were_kept(tmp_path):
    study = simulated_study("diagnostic", cases=16)
    cases = [
        replace(case, has_priors=case.number <= 3, text_blacked_out=case.number <= 2)
        for case in study.cases
    ]
    cases[0] = replace(cases[0], withdrawn=True)
    reads = tuple(read for read in study.reads if read.case != 1)
    study = replace(study, cases=tuple(cases), reads=reads)
    for source in (study, share_data(study, tmp_path / "data.zip")):
        text = prose_of(paper(source))
        assert "Prior images were shown with 2 cases. In 1 case, burned-in text" in text


def test_a_sensitivity_is_estimated_unless_a_value_to_test_is_given():
    abstract = prose_of(paper(simulated_study("double-reading", cases=16)), "Abstract")
    assert "To estimate the readers’ sensitivity" in abstract and "50.0%" not in abstract
    stated = simulated_study("double-reading", cases=16, endpoint={"null": 0.5})
    assert "differs from 50.0%" in prose_of(paper(stated), "Abstract")


def test_the_abstract_has_the_outcome_of_a_round():
    assert "went to arbitration" in prose_of(paper(eventful_study(cases=24)), "Abstract")


def test_an_endpoint_about_the_model_does_not_label_the_row_of_another_comparison():
    endpoint = {
        "measure": "sensitivity",
        "also": [{"measure": "specificity", "hypothesis": "non-inferiority", "margin": 0.3}],
        "then": [{"measure": "auc", "compare": ["model", "unaided"]}],
    }
    document = paper(simulated_study("ai-aided", cases=24, endpoint=endpoint))
    labels = [row[0] for row in named(document, "overall").rows]
    assert "AUC" in labels and "Specificity (co-primary)" in labels
    assert "A co-primary endpoint was" in prose_of(document, "Abstract")


def test_steps_that_were_not_seen_reach_the_export_the_bundle_and_the_report(tmp_path):
    study = simulated_study("diagnostic", cases=12)
    first = replace(study.reads[0], unseen_steps=("CC", "MLO + prior"))
    study = replace(study, reads=(first, *study.reads[1:]))
    assert (
        export(study, tmp_path / "reads.csv").path.read_text("utf-8").count("CC; MLO + prior") == 1
    )
    for source in (study, share_data(study, tmp_path / "data.zip")):
        assert "had been seen, and still analysed: 1 read." in prose_of(paper(source))


def test_the_prose_leaves_out_what_a_model_has_no_value_for():
    endpoint = {"compare": ["model", "unaided"], "prevalence": 0.01}
    document = paper(simulated_study("ai-aided", cases=24, endpoint=endpoint))
    text = prose_of(document, "At screening prevalence")
    assert "positive predictive value would be" in text and "not estimable" not in text
