"""Readers and a coordinator on several machines do things in random order, and get killed.

Every answer and act carries a token of its own. The model is two sets: the tokens that were
acknowledged, and those whose process was killed while recording them. In the end the study holds
each of the first once, at most once each of the second, and nothing else.
MAMMOREADER_TEST_SEEDS runs more than the usual few seeds.
"""

import os
import random
import re
import shutil
import sqlite3
from collections import Counter
from contextlib import suppress
from functools import partial
from itertools import count

import pytest

import mammoreader
from mammoreader import Response, UserError
from mammoreader.study.acts import ReaderAdded, acts_of
from mammoreader.study.sitting import Sitting
from mammoreader.study.study_file import open_study_file
from mammoreader.workflows.study.results import unblind_study
from tests.study.building import tiny_study
from tests.study.test_rounds import NOTED

SEEDS = range(int(os.environ.get("MAMMOREADER_TEST_SEEDS", 4)))
STEPS = 60
EXPECTED_REFUSALS = (
    "has been withdrawn|already been withdrawn|not a reader in this copy|already has a reader"
    "|has no reader"
)


class World:
    """A file's folder is the machine that it is on."""

    def __init__(self, folder, seed, monkeypatch):
        self.folder, self.chance, self.monkeypatch = folder, random.Random(seed), monkeypatch
        self.numbers, self.acknowledged, self.cut_short = count(), set(), set()
        self.study = self.at(self.new_path("hub"))
        tiny_study(self.study, cases=12, side=2, template="diagnostic", questions=NOTED)
        self.studies, self.packets, self.older = [self.study], [], []

    def at(self, path):
        self.monkeypatch.setenv("MAMMOREADER_DATA", str(path.parent / "data"))
        return path

    def new_path(self, machine):
        (self.folder / machine).mkdir(exist_ok=True)
        return self.folder / machine / f"file {next(self.numbers)}"

    def any_study(self):
        return self.at(self.chance.choice(self.studies))

    def any_file(self):
        return self.at(self.chance.choice([*self.studies, *self.packets, *self.packets]))

    def any_reader(self, path):
        return self.chance.choice(mammoreader.study_status(path).readers).name

    def recording(self, act):
        """Run `act(token)`, which says if it recorded nothing. One in five is killed on its way."""
        token = f"token {next(self.numbers)}."
        if self.chance.random() < 0.2 and hasattr(os, "fork"):
            self.cut_short.add(token)
            kill_during(partial(act, token), self.chance.randrange(1, 9))
        elif act(token) is not False:
            self.acknowledged.add(token)

    # The steps

    def send_a_packet(self):
        study = self.any_study()
        written, reader = self.new_path(study.parent.name), self.any_reader(study)
        mammoreader.write_packet(study, written, reader)
        received = self.new_path(self.chance.choice(["hub", "north", "south"]))
        self.packets.append(shutil.copy(written, received))
        self.older.append((written, received))

    def copy_the_study(self):
        copy = self.new_path(self.chance.choice(["hub", "laptop"]))
        self.studies.append(shutil.copy(self.whole(self.any_study()), copy))

    def keep_an_older_copy(self):
        path = self.any_file()
        self.older.append((shutil.copy(self.whole(path), self.new_path("attic")), path))

    def save_over_with_an_older_copy(self):
        if self.older:
            older, path = self.chance.choice(self.older)
            shutil.copy(older, self.whole(path))

    def read(self):
        path = self.any_file()
        reader = self.any_reader(path)
        for _ in range(self.chance.randint(1, 3)):
            self.recording(partial(answer, path, reader, self.chance.random() < 0.3))

    def try_it(self):
        path = self.any_study()
        with Sitting(open_study_file(path), self.any_reader(path), trial=True) as sitting:
            sitting.record(sitting.pending(), noted("token of a trial."))

    def try_in_a_copy(self):
        path = self.any_file()
        copy = shutil.copy(self.whole(path), self.new_path(path.parent.name))
        answer(copy, self.any_reader(copy), False, "token of a trial.")
        if path in self.studies:
            mammoreader.add_reader(copy, "me", "token of a trial.")
        copy.unlink()

    def amend(self):
        study, case = self.any_study(), self.chance.randint(1, 12)
        acts = [
            partial(mammoreader.add_reader, study, self.chance.choice(["cy", "dee", "eve"])),
            partial(mammoreader.withdraw_case, study, case),
            partial(mammoreader.correct_truth, study, case, self.chance.random() < 0.5),
            partial(unblind_study, study, unblind=True),
        ]
        if self.chance.random() < 0.2:
            acts = [partial(mammoreader.withdraw_reader, study, "ben")]
        self.recording(self.chance.choice(acts))

    def merge(self):
        path = self.any_file()
        sent = self.new_path(self.study.parent.name)
        if path in self.packets and self.chance.random() < 0.5:
            mammoreader.write_answers(path, sent)
        else:
            shutil.copy(self.whole(path), sent)
        study = self.any_study()

        def merge(_):
            (outcome,) = mammoreader.merge_answers(study, sent)
            assert not outcome.refusal or re.search(EXPECTED_REFUSALS, outcome.refusal)
            return False

        self.recording(merge)

    def look(self):
        path = self.whole(self.any_file())
        before = path.read_bytes()
        mammoreader.study_status(path)
        assert not mammoreader.verify_study(path).faults and path.read_bytes() == before

    def whole(self, path):
        """As a person would, open a file once after a crash before copying it."""
        open_study_file(path)
        return path

    def gather(self):
        """Twice, since a copy may need an act from another before it can restore its answers."""
        for _ in range(2):
            for path in (*self.studies, *self.packets):
                mammoreader.restore_answers(self.at(path))
            for study in (self.study, *self.studies[1:], self.study):
                merged = mammoreader.merge_answers(self.at(study), [*self.studies, *self.packets])
        assert [outcome.refusal for outcome in merged if outcome.refusal] == []


def noted(token):
    return Response(answers={"recall": "No", "suspicion": 1, "note": token})


def answer(path, reader, correct, token):
    with mammoreader.open_sitting(path, reader) as sitting:
        pending = sitting.pending()
        if not (presentation := (correct and sitting.before(pending)) or pending):
            return False
        sitting.record(presentation, noted(token))
        return True


def kill_during(act, writes):
    """The process dies, with no clean-up, at the nth beginning or end of a write."""
    if child := os.fork():
        os.waitpid(child, 0)
        return
    connect, left = sqlite3.connect, iter(range(writes, 0, -1))

    def trace(statement):
        if statement in ("BEGIN IMMEDIATE", "COMMIT") and next(left) == 1:
            os._exit(9)

    def doomed(address, *arguments, **options):
        connection = connect(address, *arguments, **options)
        connection.set_trace_callback(trace if address != ":memory:" else None)
        return connection

    sqlite3.connect = doomed
    with suppress(BaseException):
        act()
    os._exit(0)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("seed", SEEDS)
def test_all_that_was_acknowledged_is_in_the_study_once_and_nothing_else(
    seed, tmp_path, monkeypatch
):
    world = World(tmp_path, seed, monkeypatch)
    weights = {
        world.send_a_packet: 2,
        world.copy_the_study: 1,
        world.keep_an_older_copy: 2,
        world.save_over_with_an_older_copy: 3,
        world.read: 5,
        world.try_it: 1,
        world.try_in_a_copy: 1,
        world.amend: 3,
        world.merge: 3,
        world.look: 1,
    }
    for step in world.chance.choices(list(weights), list(weights.values()), k=STEPS):
        try:
            step()
        except UserError as refusal:
            assert re.search(EXPECTED_REFUSALS, str(refusal)), refusal
    world.gather()

    study = open_study_file(world.study)
    details = " ".join(detail for (detail,) in study.rows("SELECT detail FROM events"))
    found = Counter(re.findall(r"token [^.]*\.", details))
    assert len(world.acknowledged) > 10
    assert found.keys() - world.cut_short == world.acknowledged and set(found.values()) == {1}
    added = {act.reader for act in acts_of(study, ReaderAdded)}
    assert set(study.readers()) == {"ana", "ben", *added}
    outcomes = set()
    for path in world.studies:
        assert not mammoreader.verify_study(world.at(path)).faults
        results = mammoreader.study_results(path, unblind=True)
        outcomes.add(repr((sorted(map(repr, results.reads)), results.cases)))
    assert len(outcomes) == 1
