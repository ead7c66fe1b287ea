"""What a picture costs: `python -m benchmarks.viewer [RECORD]...`, by default on two scenarios."""

import sys
import time
from collections import deque
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pygame

import tomarena as ta
from tomarena.arena.record import Frame, Record
from tomarena.viewer.dashboard import SIZE, draw_dashboard
from tomarena.viewer.moment import moments
from tomarena.viewer.video import export

TIMED = 200


def repeated(record: Record, count: int) -> Iterator[Frame]:
    return islice(cycle(record.frames), count)


def milliseconds(record: Record, length: int) -> str:
    """Time the last pictures of a match of this length: a new step, then a sprite's glide."""
    surface, times = pygame.Surface(SIZE, depth=32), []
    for moment in deque(moments(record.header, repeated(record, length)), TIMED):
        marks = [time.perf_counter()]
        for progress in (0.5, 1):
            draw_dashboard(surface, moment, progress)
            marks.append(time.perf_counter())
        times.append(1000 * np.diff(marks))
    step, glide = np.median(times, 0)
    return f"{step:.1f} ms a new step, {glide:.1f} ms between steps"


def gif(record: Record) -> str:
    with TemporaryDirectory() as folder:
        path, start = Path(folder, "match.gif"), time.perf_counter()
        export(path, record.header, record.frames)
        return f"{path.stat().st_size / 1000:.0f} kB in {time.perf_counter() - start:.1f} s"


if __name__ == "__main__":
    for record in [*map(ta.read_record, sys.argv[1:])] or map(ta.run, ("goals", "rps")):
        print(record.header.title)
        for length in (TIMED, 100_000):
            print(f"  by frame {length:,}: {milliseconds(record, length)}")
        print(f"  a GIF of its {len(record.frames)} frames: {gif(record)}")
