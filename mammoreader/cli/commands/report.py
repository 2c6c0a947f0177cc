"""`mammoreader report`."""

import argparse
from pathlib import Path

from mammoreader.cli.analysis_options import add_names, add_plan, add_source, analysis_options
from mammoreader.cli.terminal import Commands, add_command, add_force, progress_bar


def register(commands: Commands) -> None:
    parser = add_command(commands, "report", "write the report, with its tables and figures", run)
    add_source(parser)
    parser.add_argument("out", type=Path, metavar="OUT", help="a .docx, .pdf or .html file")
    parser.add_argument(
        "--figures", type=Path, metavar="DIR", help="also save each figure as SVG and 300 dpi PNG"
    )
    add_names(parser)
    add_force(parser)
    add_plan(parser)


def run(arguments: argparse.Namespace) -> None:
    from mammoreader.workflows.report import write_report

    with progress_bar() as progress:
        path = write_report(
            arguments.source,
            arguments.out,
            figures=arguments.figures,
            names=arguments.names,
            force=arguments.force,
            progress=progress,
            **analysis_options(arguments),
        )
    print(f"Wrote {path}")
