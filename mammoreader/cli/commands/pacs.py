"""`mammoreader pacs`: the only commands that contact a PACS."""

import argparse
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from mammoreader.cli.terminal import (
    Commands,
    Run,
    add_command,
    add_group,
    add_json,
    print_json,
    print_table,
    progress_bar,
    warn,
)
from mammoreader.errors import UserError
from mammoreader.phrases import counted

if TYPE_CHECKING:
    from mammoreader.collection.pacs.server import Server

_SEARCH = {
    "patient": ("ID", "a patient's id"),
    "name": ("NAME", "the start of her family name, or 'FAMILY, GIVEN'"),
    "accession": ("NUMBER", "an accession number"),
    "date": ("DATE", "2024-01-31, 2024-01, or 2024-01-01..2024-03-31"),
}
_CONNECTION = ("our_title", "move_port", "timeout_s", "tls", "authority", "certificate", "key")


def register(commands: Commands) -> None:
    group = add_group(commands, "pacs", "find and retrieve exams on a PACS, and send results to it")
    find = _add(group, "find", "list the mammograms that match", _find)
    get = _add(group, "get", "retrieve exams into a folder; run it again to resume", _get)
    for parser in (find, get):
        for name, (metavar, words) in _SEARCH.items():
            parser.add_argument(f"--{name}", default="", metavar=metavar, help=words)
    add_json(find)
    get.add_argument("--table", type=Path, metavar="FILE", help="a table of accession numbers")
    get.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder to fill")
    get.add_argument(
        "--priors", type=int, nargs="?", default=0, metavar="N", help="also N earlier exams, or all"
    )
    get.add_argument(
        "--move",
        type=int,
        dest="move_port",
        metavar="PORT",
        help="use C-MOVE, receiving on this port (default: C-GET)",
    )
    send = _add(group, "send", "store DICOM files, such as results, on the PACS", _send)
    send.add_argument("paths", metavar="PATH", nargs="+", type=Path, help="files or folders")


def _add(group: Commands, name: str, summary: str, run: Run) -> argparse.ArgumentParser:
    parser = add_command(group, name, summary, run)
    add = parser.add_argument_group("connection").add_argument
    add("--server", required=True, metavar="AET@HOST:PORT", help="the PACS")
    add("--aet", dest="our_title", metavar="TITLE", help="our AE title (default: MAMMOREADER)")
    add("--timeout", dest="timeout_s", type=float, metavar="S", help="of silence (default: 60)")
    add("--tls", action="store_true", help="encrypt, trusting this computer's authorities")
    add("--tls-ca", dest="authority", metavar="PEM", help="encrypt, trusting this certificate")
    add("--tls-cert", dest="certificate", metavar="PEM", help="our certificate")
    add("--tls-key", dest="key", metavar="PEM", help="its key")
    return parser


def _server(arguments: argparse.Namespace) -> "Server":
    from mammoreader.collection.pacs.server import Server

    given = {name: getattr(arguments, name, None) for name in _CONNECTION}
    return Server(arguments.server, **{k: value for k, value in given.items() if value is not None})


def _search(arguments: argparse.Namespace) -> dict[str, str]:
    return {name: getattr(arguments, name) for name in _SEARCH}


def _find(arguments: argparse.Namespace) -> None:
    from mammoreader.workflows.pacs import pacs_find

    exams = pacs_find(_server(arguments), **_search(arguments))
    if arguments.json:
        print_json(list(map(asdict, exams)))
    elif exams:
        rows = [
            (e.date, e.patient, e.name, e.birth_date, e.accession, e.images or "", e.description)
            for e in exams
        ]
        print_table(("date", "patient", "name", "born", "accession", "images", "exam"), rows)
    else:
        print("No mammogram matches.")


def _get(arguments: argparse.Namespace) -> None:
    from mammoreader.workflows.pacs import pacs_find, pacs_get

    server, search = _server(arguments), _search(arguments)
    if arguments.table and any(search.values()):
        raise UserError("Give --table or a search, not both.")
    wanted = arguments.table or pacs_find(server, **search)
    with progress_bar() as progress:
        print(pacs_get(server, arguments.out, wanted, priors=arguments.priors, progress=progress))


def _send(arguments: argparse.Namespace) -> int:
    from mammoreader.workflows.pacs import pacs_send

    with progress_bar() as progress:
        sent = pacs_send(arguments.paths, _server(arguments), progress=progress)
    for path, cause in sent.failed.items():
        warn(f"mammoreader: {path} was not stored. {cause}")
    print(f"{arguments.server} stored {counted(len(sent.stored), 'file')}.")
    return int(bool(sent.failed))
