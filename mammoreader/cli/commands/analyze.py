"""`mammoreader analyze`."""

import argparse

from mammoreader.cli.analysis_options import add_plan, add_source, analysis_options
from mammoreader.cli.terminal import Commands, add_command, add_json, print_json


def register(commands: Commands) -> None:
    parser = add_command(commands, "analyze", "statistics of a study or a table of reads", run)
    add_source(parser)
    add_json(parser)
    add_plan(parser)


def run(arguments: argparse.Namespace) -> None:
    from mammoreader.workflows.analysis import analyze

    analysis = analyze(arguments.source, **analysis_options(arguments))
    if arguments.json:
        print_json(analysis.as_dict())
        return

    from mammoreader.cli.blocks import print_blocks
    from mammoreader.report.content.outline import summary_blocks

    print_blocks(summary_blocks(analysis))
