"""The `mammoreader` command."""

import argparse
import importlib
import io
import pkgutil
import sys
from collections.abc import Sequence
from pathlib import Path

from mammoreader import __version__
from mammoreader.cli import commands as command_modules
from mammoreader.cli.terminal import Commands
from mammoreader.errors import plain_message


def build_parser() -> tuple[argparse.ArgumentParser, Commands]:
    parser = argparse.ArgumentParser(
        prog="mammoreader",
        usage="mammoreader [FILE | COMMAND ...]",
        description="Design, run and analyse blinded mammography reader studies. With no "
        "command, opens the application, or the study, packet or image named.",
    )
    parser.add_argument("--version", action="version", version=f"mammoreader {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", prog="mammoreader")
    for module in pkgutil.iter_modules(command_modules.__path__):
        importlib.import_module(f"{command_modules.__name__}.{module.name}").register(commands)
    return parser, commands


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the console cannot spell
    parser, commands = build_parser()
    if not words or (words[0] not in commands.choices and _looks_like_a_file(words[0])):
        words.insert(0, "open")
    arguments = parser.parse_args(words)
    try:
        return int(arguments.run(arguments) or 0)
    except Exception as error:
        if (message := plain_message(error)) is None:
            raise
        print(f"mammoreader: {message}", file=sys.stderr)
    except KeyboardInterrupt:
        print("mammoreader: stopped", file=sys.stderr)
        return 130
    return 1


def _looks_like_a_file(word: str) -> bool:
    return not word.startswith("-") and (bool(Path(word).suffix) or Path(word).exists())
