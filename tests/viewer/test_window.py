import itertools
import os
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pygame
import pytest

from tests.viewer.samples import invent, line
from tomarena.viewer.playback import Playback, seconds_to
from tomarena.viewer.window import SceneWindow, show

# Plays a match in a real window, and prints its state whenever that changes.
REPORTER = """
import signal, sys, time
from tests.viewer.samples import invent, line
from tomarena.viewer import window

class Reporting(window.Controls):
    def draw(self, surface):
        super().draw(surface)
        state = f"{self.status} at {self.playback.index}, {self.view.truth=}, {self.view.focus=}"
        state += f", {self.helping=}, {self.playback.speed=}, {surface.size}"
        if state != getattr(self, "said", None):
            print(state, flush=True)
        self.said = state

def stalling(frames):
    yield next(frames)
    time.sleep(600)

signal.signal(signal.SIGINT, signal.default_int_handler)  # Background jobs ignore it.
window.Controls = Reporting
header, frames = invent(line, steps=100)
assert window.has_display()
window.show(header, stalling(frames) if "stall" in sys.argv else frames)
"""


@contextmanager
def running(*command, **options):
    """Kill the process at the end, or sooner if it hangs."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        watchdog = threading.Timer(60, process.kill)
        watchdog.start()
        try:
            yield process
        finally:
            process.terminate()
            process.wait()
            watchdog.cancel()


@pytest.fixture(scope="module")
def desktop():
    """The environment of a program on a virtual screen."""
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("driving a real window needs Xvfb and xdotool")
    with running("Xvfb", "-displayfd", "1", "-noreset", "-screen", "0", "1280x720x24") as server:
        display = f":{server.stdout.readline().strip()}"
        yield os.environ | {"DISPLAY": display, "SDL_VIDEODRIVER": "x11"}


@contextmanager
def real_window(desktop, *arguments):
    """Yield the process, and a function that sends input and waits for its effect."""
    command = sys.executable, "-c", REPORTER, *arguments
    with running(*command, env=desktop, cwd=Path(__file__).parents[2]) as process:

        def xdotool(action):
            return subprocess.check_output(["xdotool", *action.split()], env=desktop, text=True)

        def do(action, effect):
            xdotool(action.replace("WINDOW", window))
            assert not effect or any(effect in state for state in process.stdout), action

        process.stdout.readline()
        window = xdotool("getmouselocation").rpartition(":")[2]
        assert xdotool(f"getwindowname {window}").startswith("tomarena")
        xdotool(f"windowfocus {window}")
        yield process, do


def test_real_keys_and_mouse_drive_the_window(desktop):
    with real_window(desktop) as (process, do):
        do("key End", "the end at 100")
        do("key Left", "paused at 99")
        do("key shift+Left", "paused at 89")
        do("mousemove --window WINDOW 502 701 click 1", "paused at 50")
        do("key t", "truth=False")
        do("key Tab", "focus=0")
        do("key h", "helping=True")
        do("key Escape", "helping=False")
        do("key Up Home space", "speed 2x at 1")
        do("windowsize WINDOW 800 600", "(800, 600)")
        do("key q", "")
        assert process.wait() == 0


def test_a_stalled_match_leaves_the_window_alive_and_ctrl_c_ends_it(desktop):
    with real_window(desktop, "stall") as (process, do):
        do("key h", "helping=True")
        process.send_signal(signal.SIGINT)
        assert process.wait() == -signal.SIGINT


def test_closing_stops_the_worker_before_returning():
    header, (opening, frame) = invent(line, steps=1)
    threads = set(threading.enumerate())

    def endless():
        yield opening
        pygame.event.post(pygame.Event(pygame.QUIT))
        yield from itertools.repeat(frame)

    pygame.display.init()
    show(header, endless())
    assert set(threading.enumerate()) <= threads


def test_the_error_of_a_match_reaches_the_caller():
    header, frames = invent(line, steps=1)

    def failing():
        yield from frames
        raise ValueError("the observer broke")

    with pytest.raises(ValueError, match="the observer broke"):
        show(header, failing())


def test_a_scene_window_shows_scenes_until_closed():
    window = SceneWindow("a\0game", fps=1000)
    window.show(line(0))
    assert pygame.transform.average_color(window._window.get_surface())[0] > 200
    window.close()
    window.show(line(1))
    window.close()


def test_the_pace_suits_short_and_long_matches():
    assert 6 < seconds_to(30) < 12 and 25 < seconds_to(300) < 45
    playback = Playback(end=100)
    playback.advance(seconds_to(2.5))
    assert (playback.index, playback.progress) == (3, pytest.approx(0.5))
    playback.paused = True
    playback.advance(60)
    assert playback.position == 3
