"""Times the built reader, from its start to the painted first page of an 80-case packet."""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import mammoreader
from tests.study.building import tiny_study
from tests.windows.desktop import close, wait_for, window_titled

program = Path(os.environ["BUNDLES"], "mammoreader-reader", "mammoreader-reader.exe")
with tempfile.TemporaryDirectory() as folder:
    os.environ["MAMMOREADER_DATA"] = folder
    study = tiny_study(Path(folder, "trial.mrstudy"), cases=80, side=512)
    packet = Path(folder, "ana.mrpacket")
    mammoreader.write_packet(study.path, packet, "ana")
    wall = []
    for _ in range(5):
        began = time.perf_counter()
        subprocess.Popen([program, packet])
        window = wait_for(lambda: window_titled("– mammoreader"), pause=0.03)
        wall.append(time.perf_counter() - began)
        close(window)
print(
    f"first page: {wall[0]:.2f} s the first time, and a median of {statistics.median(wall):.2f} s "
    f"in {len(wall)} starts"
)
