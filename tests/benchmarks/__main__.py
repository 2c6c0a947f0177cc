"""Runs the benchmarks, each in a process of its own: all of them, or those named."""

import argparse
import subprocess
import sys
from pathlib import Path

names = sorted(
    path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py")
)
parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
parser.add_argument("only", nargs="*", metavar="NAME", help=", ".join(names))
parser.add_argument("--napari", metavar="PYTHON", help="an interpreter that has napari")
arguments = parser.parse_args()

failed = []
for name in arguments.only or names:
    print(f"\n== {name}", flush=True)
    command = [sys.executable, "-m", f"tests.benchmarks.bench_{name}"]
    if name == "viewer_launch":
        if not arguments.napari:
            print("skipped: it needs --napari")
            continue
        command.append(arguments.napari)
    if subprocess.run(command).returncode:
        failed.append(name)
sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
