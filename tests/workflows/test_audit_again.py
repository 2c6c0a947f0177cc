import sqlite3
from contextlib import closing

import mammoreader
from mammoreader.cases.audit import examining
from mammoreader.cases.audit.again import audit_again
from mammoreader.study.audit_record import stored_audit, stored_examinations
from mammoreader.study.study_file import open_study_file
from tests.workflows.study_inputs import folder_of


def test_only_a_changed_image_is_examined_again_and_the_audit_is_the_same(tmp_path, monkeypatch):
    real, other = folder_of(tmp_path / "a", range(3)), folder_of(tmp_path / "b", range(6, 9))
    path = mammoreader.create_study(
        tmp_path / "s", real=real, synthetic=other, count=3, readers="a", seed=1
    ).path
    study, measured, measure = open_study_file(path), [], examining.measure
    monkeypatch.setattr(examining, "measure", lambda *given: measured.append(1) or measure(*given))
    built = stored_examinations(study)

    mammoreader.withdraw_case(path, 1, "blurred")
    assert not measured and sum(stored_audit(study).counts.values()) == 5
    mammoreader.black_out_regions(path, 2, 0, [(0, 60, 60, 60)])
    assert len(measured) == 1
    kept, audit = stored_examinations(study), stored_audit(study)
    assert len(kept) == 5 and len(kept.keys() & built.keys()) == 4

    with closing(sqlite3.connect(path)) as connection, connection:  # As in a file of format 1.
        connection.execute("DELETE FROM secrets WHERE name = 'examinations'")
    audit_again(study)
    assert len(measured) == 6
    assert (stored_examinations(study), stored_audit(study)) == (kept, audit)
