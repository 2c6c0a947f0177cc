"""`mammoreader study`: building a study and checking it."""

import argparse
import getpass
from dataclasses import asdict
from pathlib import Path

from mammoreader.cli import study_exchange, study_protocol, study_review, study_rounds, study_text
from mammoreader.cli.study_output import (
    add_study_command,
    print_created,
    print_second_copies,
    print_status,
    print_survey,
    status_json,
)
from mammoreader.cli.terminal import (
    Commands,
    add_command,
    add_force,
    add_group,
    add_json,
    add_unblind,
    print_json,
    print_table,
    progress_bar,
    warn,
)


def register(commands: Commands) -> None:
    group = add_group(commands, "study", "build a study, follow it, and exchange packets")

    create = add_study_command(
        group, "create", "build the 80-image study, or any protocol", _create
    )
    create.add_argument("--real", metavar="DIR", help="real mammograms: a folder or a label table")
    create.add_argument(
        "--synthetic",
        metavar="DIR",
        help="synthetic images, or a generator (default: the shipped one)",
    )
    create.add_argument("--readers", metavar="A,B,C", help="the readers' names")
    create.add_argument("--protocol", type=Path, metavar="FILE.toml", help="any other design")
    create.add_argument("--count", type=int, metavar="N", help="images in each arm (default: 40)")
    create.add_argument("--seed", type=int, metavar="N", help="fixes the images and every order")
    create.add_argument(
        "--passphrase", action="store_true", help="ask for a passphrase that guards early results"
    )
    create.add_argument(
        "--check", action="store_true", help="show what was understood of the images; build nothing"
    )
    add_force(create)
    add_json(create)

    sources = add_study_command(
        group, "sources", "show which case each image of the real arm became", _sources
    )
    add_unblind(sources)

    template = add_command(group, "template", "write a protocol file to edit", _template)
    template.add_argument("name", help="such as real-or-synthetic or diagnostic")
    template.add_argument("out", type=Path, metavar="OUT.toml", help="the file to write")
    add_force(template)

    audit = add_study_command(
        group, "audit", "show whether the two arms are fairly matched", _audit
    )
    audit.add_argument(
        "--accept", metavar="REASON", help="open in spite of the cues, on the record"
    )
    add_json(audit)
    add_json(add_study_command(group, "status", "show each reader's progress", _status))
    add_json(add_study_command(group, "verify", "check the images and the record", _verify))
    study_text.register(group)
    study_protocol.register(group)
    study_exchange.register(group)
    study_rounds.register(group)
    study_review.register(group)


def _create(arguments: argparse.Namespace) -> None:
    from mammoreader.workflows.study.creation import create_study, survey_study

    source = {name: getattr(arguments, name) for name in ("real", "synthetic", "count", "seed")}
    if arguments.check:
        with progress_bar() as progress:
            survey = survey_study(arguments.protocol, **source, progress=progress)
        if arguments.json:
            print_json(asdict(survey))
        else:
            print_survey(survey)
        return
    passphrase = getpass.getpass("Coordinator's passphrase: ") if arguments.passphrase else None
    with progress_bar() as progress:
        created = create_study(
            arguments.study,
            arguments.protocol,
            **source,
            readers=arguments.readers,
            passphrase=passphrase,
            force=arguments.force,
            surveyed=(lambda survey: None) if arguments.json else print_survey,
            progress=progress,
        )
    if arguments.json:
        print_json({**asdict(created), "path": str(created.path), "linkage": str(created.linkage)})
    else:
        print_created(created)


def _sources(arguments: argparse.Namespace) -> None:
    from mammoreader.workflows.study.sources import case_sources

    found = case_sources(arguments.study, unblind=arguments.unblind)
    print_table(("case", "file"), [(case, file) for file, case in found.items()])


def _template(arguments: argparse.Namespace) -> None:
    from mammoreader.study.protocol_file import write_template

    write_template(arguments.name, arguments.out, arguments.force)
    print(
        f"Wrote {arguments.out}. Fill in its readers and cases, then use `study create --protocol`."
    )


def _audit(arguments: argparse.Namespace) -> None:
    from mammoreader.cases.audit.summary import summary_text
    from mammoreader.workflows.study.audit import accept_audit, audit_state

    if arguments.accept is not None:
        accept_audit(arguments.study, arguments.accept)
    state = audit_state(arguments.study, name_files=True)
    if arguments.json:
        described = state.as_json() if state else {"blocked": False, "cues": []}
        print_json({key: value for key, value in described.items() if key != "pictures"})
    elif state is None:
        print("This study has no hidden real and synthetic arms, so there is nothing to audit.")
    else:
        print(summary_text(state.audit))
        if state.unaccepted:
            print("\nThe study cannot open. Rebuild it with the remedy, or add --accept REASON.")
        elif state.audit.blocking:
            print("\nThe coordinator has accepted these cues, and the report says so.")


def _status(arguments: argparse.Namespace) -> None:
    from mammoreader.workflows.study.management import study_status

    status = study_status(arguments.study)
    if arguments.json:
        print_json(status_json(status))
    else:
        print_status(status)
        print_second_copies(arguments.study, status)


def _verify(arguments: argparse.Namespace) -> int:
    from mammoreader.workflows.study.management import verify_study

    with progress_bar() as progress:
        result = verify_study(arguments.study, progress)
    if arguments.json:
        print_json({"whole": not result.faults, **asdict(result)})
        return int(bool(result.faults))
    for fault in result.faults:
        warn(f"{arguments.study}: {fault}")
    if not result.faults:
        counts = f"{result.images} images, {result.answers} answers, {result.sittings} sittings"
        print(f"{arguments.study} is whole: {counts}.")
    for note in result.notes:
        print(f"Note: {note}.")
    return int(bool(result.faults))
