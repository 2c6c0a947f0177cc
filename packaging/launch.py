"""The bundles' entry point: a window for a double click, the command line for anything else."""

import multiprocessing
import os
import sys
from pathlib import Path

if __name__ == "__main__":
    multiprocessing.freeze_support()
    has_terminal = sys.stderr is not None
    if not has_terminal:  # Libraries write to these without asking whether they are there.
        sys.stdout = sys.stderr = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115
    words = sys.argv[1:]
    if not words or (len(words) == 1 and (Path(words[0]).is_file() or not has_terminal)):
        from mammoreader.gui.desktop import main as open_window

        sys.exit(open_window())
    from mammoreader.cli.main import main

    sys.exit(main())
