import pytest
from hypothesis import given
from hypothesis import strategies as st

from mammoreader.errors import UserError
from mammoreader.study.protocol_file import (
    TEMPLATES,
    load_protocol,
    make_protocol,
    protocol_settings,
    save_protocol,
    write_template,
)
from mammoreader.study.questions import asked, first_unsettled
from tests.study.building import verdict

CHOICE = {"id": "a", "kind": "choice", "text": "A", "options": ["x", "y"]}
NUMBER = {"id": "n", "kind": "number", "text": "N"}


def with_questions(*questions):
    return {"title": "t", "questions": [NUMBER, *questions], "endpoint": {"rating": "n"}}


@pytest.mark.parametrize("name", TEMPLATES)
def test_a_template_survives_being_written_and_saved(name, tmp_path):
    protocol = make_protocol({"template": name})
    write_template(name, tmp_path / "written.toml")
    save_protocol(protocol, tmp_path / "saved.toml")
    assert load_protocol(tmp_path / "saved.toml") == protocol
    assert load_protocol(tmp_path / "written.toml").questions == protocol.questions


def test_rating_runs_from_surely_real_to_surely_synthetic():
    protocol = make_protocol({"template": "real-or-synthetic"})
    ends = [
        verdict("Real", 5),
        verdict("Real", 1),
        verdict("Synthetic", 1),
        verdict("Synthetic", 5),
    ]
    assert [protocol.rating(response.answers) for response in ends] == [1, 5, 6, 10]
    assert protocol.rating({}) is None


def test_paths_are_relative_to_the_file_whatever_its_line_ends(tmp_path):
    text = "\ufefftemplate = 'forced-choice'\r\n[cases]\r\nreal = 'r'\r\nsynthetic = 's'\r\n"
    (tmp_path / "p.toml").write_bytes(text.encode())
    cases = load_protocol(tmp_path / "p.toml").cases
    assert (cases.real, cases.synthetic) == (
        str(tmp_path / "r"),
        {"synthetic": str(tmp_path / "s")},
    )


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("title = 'a'\nreaders = [", "not valid TOML"),
        ('title = "a"\n\n[cases]\nreal = "C:\\users"', "line 4.*single quotes"),
        ("template = 'diagnostic'\n[reading]\nblank = 1", "reading: unknown key `blank`"),
        ("template = 'diagnostic'\n[endpoint]\nalpha = 5", "endpoint.alpha"),
        ("template = 'diagnostic'\nreaders = ['Ana', 'ana']", "'ana' is listed twice"),
        ("template = 'diagnostic'\n[endpoint]\nrating = 'x'", "endpoint.rating"),
        ("template = 'ai-aided'\n[endpoint]\nhypothesis = 'equivalence'", "endpoint.margin"),
        ("template = 'crossover'\n[endpoint]\ncompare = []", "endpoint.compare"),
        ("template = 'diagnostic'\n[endpoint]\nmeasure = 'roc'", "'roc' is not one of accuracy, a"),
        ("template = 'diagnostic'\n[cases]\nmatch = ['age']", "match #1: .*one of class, view"),
        ("template = 'ai-aided'\n[endpoint]\nmargin = 5", "endpoint.margin: must be below 1"),
        ("template = 'diagnostic'\n[endpoint]\nnull = 70", "endpoint.null: must be a fraction"),
        ("template = 'panel-review'\n[endpoint]\nmeasure = 'auc'\nnull = 0.5", "has no truth"),
        ("template = 'nothing'", "no template"),
    ],
)
def test_a_mistake_is_named(text, named, tmp_path):
    (tmp_path / "p.toml").write_text(text)
    with pytest.raises(UserError, match=f"p.toml.*{named}"):
        load_protocol(tmp_path / "p.toml")


def test_birads_zero_is_never_ranked():
    birads = {"id": "birads", "kind": "scale", "text": "Category"}
    with pytest.raises(UserError, match="BI-RADS 0"):
        make_protocol(with_questions({**birads, "options": [0, 1, 2]}))
    options = ["0", {"label": "1", "score": 1}, {"label": "2", "score": 2}]
    question = make_protocol(with_questions({**birads, "options": options})).question("birads")
    assert [question.score(label) for label in "012"] == [None, 1, 2]


def test_a_question_applies_only_after_the_answer_it_depends_on():
    second = {**CHOICE, "id": "b", "only_if": {"question": "a", "answers": ["y"]}}
    third = {**CHOICE, "id": "c", "only_if": {"question": "b", "answers": ["x"]}}
    questions = make_protocol(with_questions(CHOICE, second, third)).questions
    assert [each.id for each in asked(questions, {"a": "x", "b": "x"})] == ["n", "a"]
    assert first_unsettled(questions, {"n": 0, "a": "y", "b": "x"}).id == "c"
    assert first_unsettled(questions, {"n": 101, "a": "x"}).id == "n"


ANYTHING = st.recursive(
    st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3)
    ),
    max_leaves=5,
)


@given(st.sampled_from(TEMPLATES), st.data(), ANYTHING)
def test_any_value_in_any_key_gives_a_protocol_or_a_message(name, data, value):
    settings = protocol_settings(make_protocol({"template": name}))
    tables = [settings, *(settings[key] for key in ("cases", "endpoint", "reading"))]
    table = data.draw(st.sampled_from(tables + settings["questions"]))
    table[data.draw(st.sampled_from(sorted(table)))] = value
    try:
        assert make_protocol(settings).questions
    except UserError as error:
        assert str(error).endswith(".")
