from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from mammoreader.study.protocol_file import make_protocol
from mammoreader.study.schedule import ScheduledCase, make_schedule


def schedules(template, count, readers, seed=1, **reading):
    protocol = make_protocol({"template": template, "seed": seed, "reading": reading})
    cases = [ScheduledCase(str(k), k, k % 2, k, False, "") for k in range(count)]
    return [make_schedule(protocol, cases, f"reader {index}", index) for index in range(readers)]


def orders(*arguments, **options):
    return [[each.case_id for each in schedule] for schedule in schedules(*arguments, **options)]


def test_each_reader_has_an_own_order_fixed_by_the_seed():
    first = orders("real-or-synthetic", 80, 3)
    assert first == orders("real-or-synthetic", 80, 3)
    assert len(set(map(tuple, first + orders("real-or-synthetic", 80, 3, seed=2)))) == 6


@given(
    st.sampled_from(["diagnostic", "ai-aided", "crossover"]),
    st.integers(8, 40),
    st.integers(1, 3),
    st.integers(0, 2),
    st.integers(0, 99),
)
def test_every_case_is_read_once_a_modality_by_one_group(template, count, groups, repeats, seed):
    modalities = 1 if template == "diagnostic" else 2
    made = schedules(template, count, groups, seed, groups=groups, repeats=repeats)
    reads = Counter(
        (each.case_id, each.modality) for own in made for each in own if not each.repeat
    )
    assert set(reads.values()) == {1} and len(reads) == count * modalities
    for own in made:
        assert [each.position for each in own] == list(range(len(own)))
        assert sum(each.repeat and not each.stage for each in own) == repeats
        truths = Counter(int(case) % 2 for case in {each.case_id for each in own})
        assert abs(truths[0] - truths[1]) <= 2


def test_a_repeat_comes_half_the_list_after_its_first_showing():
    (schedule,) = schedules("diagnostic", 40, 1, repeats=5)
    first = {each.case_id: each.position for each in schedule if not each.repeat}
    assert min(each.position - first[each.case_id] for each in schedule if each.repeat) >= 20


def test_the_aided_read_follows_the_unaided_one_at_once():
    (schedule,) = schedules("ai-aided", 10, 1)
    for first, second in zip(schedule[::2], schedule[1::2], strict=True):
        assert (first.case_id, first.modality, second.modality) == (
            second.case_id,
            "unaided",
            "aided",
        )


def test_a_crossover_is_counterbalanced():
    made = schedules("crossover", 12, 4)
    assert Counter(own[0].modality for own in made) == {"aided": 2, "unaided": 2}
    aided_first = Counter(
        each.case_id for own in made for each in own if (each.period, each.modality) == (0, "aided")
    )
    assert set(aided_first.values()) == {2} and len(aided_first) == 12
    for own in made:
        assert len({(each.period, each.case_id) for each in own}) == 24
