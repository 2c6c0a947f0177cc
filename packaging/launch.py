"""The bundles' entry point: a window for a double click, the command line for anything else."""

import multiprocessing
import sys
from pathlib import Path

if __name__ == "__main__":
    multiprocessing.freeze_support()
    if len(sys.argv) == 1 or (len(sys.argv) == 2 and Path(sys.argv[1]).is_file()):
        from mammoreader.gui.desktop import main as open_window

        sys.exit(open_window())
    from mammoreader.cli.main import main

    sys.exit(main())
