"""A user's mistake gets one message and a non-zero exit. Only our own faults show a traceback."""

import io
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from ..arena.blame import blame, users_line


def plain(text: str) -> str:
    """Keep text from a file from acting on the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)


def tell(message: str) -> None:
    print(f"tomarena: {plain(message)}", file=sys.stderr)


@contextmanager
def explained() -> Iterator[None]:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    # Being told to stop unwinds like Ctrl-C, so that half-written files are cleared away.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        tell("interrupted")
        raise typer.Exit(130) from None
    except (typer.Exit, BrokenPipeError):
        raise
    except Exception as error:
        if users_line(error):
            tell(str(blame("a plug-in", error)))
        elif isinstance(error, ValueError | OSError | MemoryError):
            tell(str(error) or "out of memory")
        else:
            raise
        raise typer.Exit(1) from None
    finally:
        signal.signal(signal.SIGTERM, previous)
