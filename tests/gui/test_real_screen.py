"""Runs the checks in `real_screen/` on an X server under a window manager.

Qt cannot change its platform once it has started, and the other tests use the offscreen one.
"""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest

PROGRAMS = ("Xvfb", "openbox", "xdotool", "setxkbmap", "xprop", "xrandr")
FOLDER = Path(__file__).with_name("real_screen")
PORTRAIT_PAIR = ("768/300x1024/400+0+0", "768/300x1024/400+768+0")

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, PROGRAMS)), reason=f"needs {', '.join(PROGRAMS)}"
)


def stop(process):
    process.terminate()
    process.send_signal(signal.SIGCONT)  # A check may have left it stopped.
    with suppress(subprocess.TimeoutExpired):
        process.wait(5)
    process.kill()


@contextmanager
def real_screen(size="1366x768", monitors=()):
    """Gives the environment in which a program opens its windows there."""
    with ExitStack() as running:

        def start(*words, **options):
            process = running.enter_context(subprocess.Popen(words, **options))
            running.callback(stop, process)
            return process

        quiet = {"stderr": subprocess.DEVNULL}
        screen = ("-screen", "0", f"{size}x24", "-nolisten", "tcp", "-noreset")
        screen += ("-r",)  # No key repeats, however long a busy machine takes to release it.
        server = start("Xvfb", "-displayfd", "1", *screen, stdout=subprocess.PIPE, **quiet)
        display = f":{int(server.stdout.readline())}"
        environment = {**os.environ, "DISPLAY": display, "QT_QPA_PLATFORM": "xcb"}
        for number, place in enumerate(monitors):
            output = "none" if number else "screen"
            words = ("xrandr", "--setmonitor", f"monitor-{number}", place, output)
            subprocess.run(words, env=environment, check=True, stdout=subprocess.DEVNULL)
        manager = start("openbox", env=environment, **quiet)
        ask = ("xprop", "-root", "_NET_SUPPORTED")
        while b"_NET_FRAME_EXTENTS" not in subprocess.check_output(ask, env=environment):
            assert manager.poll() is None, "openbox did not start"
            time.sleep(0.05)
        yield {**environment, "WINDOW_MANAGER_PID": str(manager.pid)}


def require_to_pass(environment, *checks):
    words = [sys.executable, "-m", "pytest", "-n0", "-p", "no:cacheprovider", *checks]
    words += ["-o", "faulthandler_timeout=180"]  # Its traceback says more than this process's.
    run = subprocess.run(words, env=environment, capture_output=True, text=True, timeout=450)
    assert run.returncode == 0, run.stdout + run.stderr


def test_real_keys_work_and_every_window_fits():
    with real_screen() as environment:
        require_to_pass(environment, *sorted(FOLDER.glob("check_*.py")))


@pytest.mark.parametrize("third", [(), ("1024/340x768/255+1536+0",)])
def test_a_reader_on_two_portrait_monitors(third):
    with real_screen(f"{2560 if third else 1536}x1024", (*PORTRAIT_PAIR, *third)) as environment:
        require_to_pass(environment, FOLDER / "on_portrait_monitors.py")
