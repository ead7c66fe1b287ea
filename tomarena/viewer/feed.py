"""Pulls a match in the background, so that a slow observer never freezes the window."""

import sys
from collections.abc import Iterable
from threading import Event, Thread

from .moment import Moment

# Drawing gives up Python's lock hundreds of times a picture, and waits this long to get it back.
SWITCH_SECONDS = 1e-4
GRACE_SECONDS = 0.5


class Feed:
    """A context in which `moments` fills up. Leaving it waits for the frame being computed;
    Ctrl-C waits only briefly, and no further frame is pulled.
    """

    def __init__(self, source: Iterable[Moment]) -> None:
        self.moments: list[Moment] = []
        self._error: BaseException | None = None
        self._stopping = Event()
        self._worker = Thread(target=self._pull, args=[source], daemon=True)

    def _pull(self, source: Iterable[Moment]) -> None:
        try:
            for moment in source:
                self.moments.append(moment)
                if self._stopping.is_set():
                    return
        except BaseException as error:
            self._error = error

    @property
    def live(self) -> bool:
        return self._worker.is_alive()

    def check(self) -> None:
        """Raise what the match raised, if anything."""
        if self._error:
            raise self._error

    def __enter__(self) -> "Feed":
        self._switch_seconds = sys.getswitchinterval()
        sys.setswitchinterval(SWITCH_SECONDS)
        self._worker.start()
        return self

    def __exit__(self, raised: type[BaseException] | None, *_: object) -> None:
        self._stopping.set()
        sys.setswitchinterval(self._switch_seconds)
        self._worker.join(GRACE_SECONDS if raised is KeyboardInterrupt else None)
        if not raised:
            self.check()
