"""`mammoreader study protocol`, `plan` and `describe`."""

import argparse
from pathlib import Path

from mammoreader.cli.study_output import add_study_command
from mammoreader.cli.terminal import Commands, add_command, add_force
from mammoreader.study.report_topics import TOPICS


def register(group: Commands) -> None:
    protocol = add_study_command(
        group, "protocol", "give back the protocol, to register or to start from", _protocol
    )
    protocol.add_argument(
        "out", type=Path, nargs="?", metavar="OUT.toml", help="the file to write (default: print)"
    )
    add_force(protocol)

    plan = add_command(group, "plan", "write a readable plan for registration", _plan)
    plan.add_argument("study", type=Path, metavar="STUDY", help="a study, or a protocol file")
    plan.add_argument(
        "out", type=Path, nargs="?", metavar="OUT", help="a .docx, .pdf or .html (default: print)"
    )
    add_force(plan)

    describe = add_study_command(
        group, "describe", "give the report what only the authors know, at any time", _describe
    )
    for name, topic in TOPICS.items():
        describe.add_argument(f"--{name.replace('_', '-')}", metavar="TEXT", help=topic.asks)


def _protocol(arguments: argparse.Namespace) -> None:
    from mammoreader.study.protocol_file import protocol_text
    from mammoreader.workflows.study.protocols import study_protocol

    protocol = study_protocol(arguments.study, arguments.out, arguments.force)
    if arguments.out is None:
        print(protocol_text(protocol), end="")
    else:
        print(
            f"Wrote {arguments.out}. To start the next study, name its images there, then use "
            "`study create --protocol`."
        )


def _plan(arguments: argparse.Namespace) -> None:
    from mammoreader.cli.blocks import print_document
    from mammoreader.workflows.study.protocols import plan_document, write_plan

    if arguments.out is None:
        print_document(plan_document(arguments.study))
    else:
        print(f"Wrote {write_plan(arguments.study, arguments.out, arguments.force)}")


def _describe(arguments: argparse.Namespace) -> None:
    from mammoreader.cli.blocks import print_blocks
    from mammoreader.report.document import Paragraph
    from mammoreader.study.description import topics_of
    from mammoreader.workflows.study.protocols import describe_study, study_protocol

    given = {name: text for name in TOPICS if (text := getattr(arguments, name)) is not None}
    reporting = describe_study(arguments.study, **given)
    wanted = topics_of(study_protocol(arguments.study))
    options = {f"--{name.replace('_', '-')}": name for name in TOPICS}
    print_blocks(
        Paragraph(f"{option}: {getattr(reporting, name) or f'(to write: {TOPICS[name].asks})'}")
        for option, name in options.items()
        if name in wanted or getattr(reporting, name)
    )
