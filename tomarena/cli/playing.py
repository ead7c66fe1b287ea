"""`tomarena run` and `tomarena replay`."""

import json
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import redirect_stdout
from pathlib import Path

from ..arena.match import Match
from ..arena.record import Frame, Header
from ..arena.record_file import RecordWriter, read_record
from ..scoring.scores import Scorecard
from .errors import tell
from .progress import tracked
from .results import print_results


def play(
    scenario: str,
    observers: Sequence[str] | None,
    seed: int,
    headless: bool,
    video: Path | None,
    out: Path | None,
    as_json: bool,
) -> None:
    _check_video(video, out)
    with redirect_stdout(sys.stderr):  # what a plug-in prints is not the result
        match = Match(scenario, observers, seed)
        writer = None if out is None else RecordWriter(out, match.header)
        try:
            card = _present(
                match.header, writer.through(match) if writer else match, headless, video
            )
        finally:
            if writer and not writer.finished:
                tell(f"the match is unfinished; what was played is in {writer.path}")
    _report(card, as_json)


def replay(path: Path, headless: bool, video: Path | None, as_json: bool) -> None:
    _check_video(video, path)
    record = read_record(path)
    if record.damage:
        tell(f"{record.damage}; replaying the {len(record.frames)} whole frames")
    _report(_present(record.header, record.frames, headless, video), as_json)


def _check_video(video: Path | None, record: Path | None) -> None:
    if video:
        from ..viewer.video import check_path

        check_path(video)
        if record and record.resolve() == video.resolve():
            raise ValueError(f"the video and the record cannot both be {video}")


def _present(
    header: Header, frames: Iterable[Frame], headless: bool, video: Path | None
) -> Scorecard:
    """Pass the frames through the scorer, and on to a window, a video, both or neither."""
    card = Scorecard(header)
    frames = card.through(frames)
    if not headless:
        from ..viewer.window import has_display, show

        if has_display():
            shown: list[Frame] = []
            show(header, _kept(frames, shown))
            frames = shown
        else:
            tell("there is no display, so this plays headless")
    frames = tracked(frames, "playing")
    if video:
        from ..viewer.video import export

        export(video, header, frames)
        tell(f"wrote {video}")
    deque(frames, maxlen=0)
    return card


def _kept(frames: Iterable[Frame], kept: list[Frame]) -> Iterator[Frame]:
    for frame in frames:
        kept.append(frame)
        yield frame


def _report(card: Scorecard, as_json: bool) -> None:
    header = card.header
    if not as_json:
        print_results(card)
        return
    result = {
        "scenario": header.title,
        "seed": header.seed,
        "moves": card.moves,
        "finished": card.finished,
        "features": header.features,
        "goals": header.goals,
        "worlds": header.worlds,
        "truths": dict(zip(header.players, header.truths, strict=True)),
        "final_truths": {name: card.truths(seat) for seat, name in enumerate(header.players)},
        "payoffs": dict(zip(header.players, card.returns, strict=True)),
        "observers": card.results(),
    }
    print(json.dumps(result))
