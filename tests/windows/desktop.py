"""Another program's windows, as Windows sees them: finding one, and pressing keys in it."""

import ctypes
import time
from ctypes import wintypes

import psutil

user32 = ctypes.windll.user32
user32.SetProcessDPIAware()
ENTER, ESCAPE, F1 = "\r", "\x1b", "\x70"
_KEY_UP, _WM_CLOSE = 2, 0x10


def wait_for(condition, seconds=60, pause=0.2):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{condition.__qualname__} did not come about")
        time.sleep(pause)
    return found


def window_titled(words):
    """The visible window with these words in its title, once it has been painted."""
    found = []

    @ctypes.WINFUNCTYPE(wintypes.BOOL, wintypes.HWND, wintypes.LPARAM)
    def look(handle, _):
        title = ctypes.create_unicode_buffer(500)
        user32.GetWindowTextW(handle, title, len(title))
        if words in title.value and user32.IsWindowVisible(handle):
            found.append(handle)
        return True

    user32.EnumWindows(look, 0)
    if not found:
        return None
    user32.SendMessageW(found[0], 0, 0, 0)  # Returns only when its event loop is running.
    return None if user32.GetUpdateRect(found[0], None, False) else found[0]


def process_of(window):
    number = wintypes.DWORD()
    user32.GetWindowThreadProcessId(window, ctypes.byref(number))
    return psutil.Process(number.value)


def press(window, keys):
    """Capitals, digits and the names above, which are Windows' codes for their keys."""
    user32.SetForegroundWindow(window)
    wait_for(lambda: user32.GetForegroundWindow() == window)
    for code in map(ord, keys):
        for state in (0, _KEY_UP):
            user32.keybd_event(code, user32.MapVirtualKeyW(code, 0), state, 0)


def fits_the_screen(window):
    """By size alone, as Wine misplaces a maximised window by its own idea of the frame."""
    inside = wintypes.RECT()
    user32.GetClientRect(window, ctypes.byref(inside))
    return inside.right <= user32.GetSystemMetrics(0) and inside.bottom < user32.GetSystemMetrics(1)


def close(window):
    process = process_of(window)
    user32.PostMessageW(window, _WM_CLOSE, 0, 0)
    return process.wait(120)
