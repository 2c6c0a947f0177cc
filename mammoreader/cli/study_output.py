"""What the study commands share: the STUDY argument, and how a study is described."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mammoreader.cli.terminal import Commands, Run, add_command, print_table, warn
from mammoreader.phrases import counted

if TYPE_CHECKING:
    from mammoreader.cases.survey import Survey
    from mammoreader.workflows.study.creation import CreatedStudy
    from mammoreader.workflows.study.management import StudyStatus


def add_study_command(
    group: Commands, name: str, summary: str, run: Run
) -> argparse.ArgumentParser:
    parser = add_command(group, name, summary, run)
    parser.add_argument("study", type=Path, metavar="STUDY", help="the study file")
    return parser


def print_survey(survey: "Survey") -> None:
    for line in survey.left_out:
        warn(f"Left out {line}")
    print("\n".join(survey.lines()), flush=True)


def print_created(created: "CreatedStudy") -> None:
    """What the survey has not said already."""
    for line in sorted(set(created.left_out).difference(created.survey.left_out)):
        warn(f"Left out {line}")
    readers = ", ".join(created.readers)
    print(f"Created {created.path}: {created.cases} cases for {readers}.")
    caution = created.caution
    for said in created.survey.cautions:
        caution = caution.replace(said, "").strip()
    if caution:
        print(caution)
    if size := created.build.get("image_size"):
        shrunk = created.build["real_shrunk_by"]
        shrinking = f"; real images were shrunk {shrunk:.1f} times" * (round(shrunk, 1) > 1)
        print(f"Both arms are {size} x {size} pixels{shrinking}.")
    if seen := created.build.get("seen_in_training"):
        print(f"The generator was trained on {seen} of the real images. The study records which.")
    print(f"{created.linkage} is a secret, as it names patients and files. Keep it on site.")
    if created.text_queue:
        warn(
            f"The study cannot open yet: {counted(created.text_queue, 'item')} in its text queue "
            f"may name a patient. See `mammoreader study text {created.path}`."
        )
    if created.blocked_by:
        cues = ", ".join(created.blocked_by).lower()
        warn(
            f"The study cannot open yet: the fairness audit found {cues}. "
            f"See `mammoreader study audit {created.path}`."
        )


def status_json(status: "StudyStatus") -> dict[str, Any]:
    from msgspec import to_builtins

    readers = [{**to_builtins(each), "finished": each.finished} for each in status.readers]
    log = [{"at": each.at, "kind": each.kind, "detail": each.detail} for each in status.log]
    return {**to_builtins(status, enc_hook=str), "readers": readers, "log": log}


def print_second_copies(path: Path, status: "StudyStatus") -> None:
    restore = f'mammoreader study restore "{path}"'
    if status.unwritten:
        print(
            "An older copy has been saved over this file. What it lost is counted above, from the "
            f"second copy. Before you move or send the file, write that back:\n  {restore}"
        )
    for offer in status.offers:
        print(f"{offer.summary} Bring it in; or if it was a trial, put --decline for --from:")
        print(f'  {restore} --from "{offer.path}"')


def print_status(status: "StudyStatus") -> None:
    withdrawn = f", {status.withdrawn_cases} withdrawn" if status.withdrawn_cases else ""
    print(
        f"{status.title}{' (practice)' if status.practice else ''}: {status.cases} cases{withdrawn}"
    )
    if status.text_queue:
        print(f"Shut until the text queue is cleared: {counted(status.text_queue, 'item')}")
    if status.blocked_by:
        print(f"Shut by the fairness audit: {', '.join(status.blocked_by).lower()}")
    rows = [
        (
            reader.name,
            f"{reader.done} of {reader.total}",
            "withdrawn" if reader.withdrawn else "finished" if reader.finished else "unfinished",
            f"{reader.seconds / 60:.1f}",
            reader.display_check,
            reader.last_answer_at[:16].replace("T", " "),
        )
        for reader in status.readers
    ]
    print_table(("reader", "done", "state", "minutes", "display check", "last answer (UTC)"), rows)
    if status.awaits_round:
        print(f"The planned {status.planned_round} is next: see `mammoreader study round`.")
