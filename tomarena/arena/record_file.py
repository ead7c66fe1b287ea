"""Records on disk, as JSON Lines: the header, then a frame a line, holding only what changed of
its scene. They are appended as play goes, so a cut-off file replays.
"""

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from ..model.estimate import NAMED_BY
from .blame import first_fault
from .record import VERSION, Frame, Header, Record

MAX_LINE_BYTES = 64_000_000
HEADER, FRAME = TypeAdapter(Header), TypeAdapter(Frame)


class RecordWriter:
    """Writes frames as they pass. An earlier file is replaced only by a finished match.

    Attributes:
        path: where the frames are now; beside the target until they can replace it.
    """

    def __init__(self, target: str | Path, header: Header) -> None:
        self._target = self.path = _replaceable(Path(target))
        self._target.parent.mkdir(parents=True, exist_ok=True)
        self._file = self._create()
        self._file.write(HEADER.dump_json(header) + b"\n")
        self._scene: dict[str, Any] = {}
        self.finished = False

    def _create(self) -> IO[bytes]:
        attempt = 0
        while True:
            try:
                return self.path.open("xb")
            except FileExistsError:
                attempt += 1
                self.path = self._target.with_stem(f"{self._target.stem}.unfinished-{attempt}")

    def write(self, frame: Frame) -> None:
        scene = vars(frame.scene)
        same = {key for key, value in self._scene.items() if scene[key] == value}
        self._scene = scene
        self._file.write(FRAME.dump_json(frame, exclude={"scene": same}) + b"\n")
        self._file.flush()
        if frame.last:
            os.fsync(self._file.fileno())
            self._file.close()
            self.path, self.finished = self.path.replace(self._target), True

    def through(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        with self._file:
            for frame in frames:
                self.write(frame)
                yield frame


def _replaceable(path: Path) -> Path:
    """Return the file that a path leads to, unless it is something other than a record."""
    if path.exists() and not path.is_file():
        kind = "a folder" if path.is_dir() else "not an ordinary file"
        raise ValueError(f"{path} is {kind}; name a file for the record")
    if path.is_file() and path.stat().st_size and path.suffix.lower() not in (".jsonl", ".json"):
        with path.open("rb") as file:
            try:
                _header(path, file.readline(MAX_LINE_BYTES))
            except ValueError:
                raise ValueError(f"{path} exists and is not a record; name another file") from None
    return path.resolve() if path.is_symlink() else path


def read_record(path: str | Path) -> Record:
    """Read as much of a record as is whole."""
    if not Path(path).is_file():
        raise ValueError(f"there is no record file {path}")
    frames: list[Frame] = []
    damage = None
    with Path(path).open("rb") as file:
        lines = enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), 1)
        filled = ((number, line) for number, line in lines if line.strip())
        header = _header(path, next(filled, (0, b""))[1])
        for number, line in filled:
            try:
                frames.append(_frame(line, header, frames[-1] if frames else None))
            except (ValueError, TypeError, RecursionError) as error:
                damage = f"{path} is cut off or corrupt at line {number} ({_cause(error)})"
                break
    if not damage and not (frames and frames[-1].last):
        damage = f"{path} stops before the end of its match"
    if not frames:
        raise ValueError(f"{damage}, and holds nothing to replay")
    return Record(header, frames, damage)


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return "it is not whole JSON"
    return first_fault(error) if isinstance(error, ValidationError) else str(error)


def _header(path: str | Path, line: bytes) -> Header:
    try:
        data = json.loads(line, parse_constant=_refuse_constant)
    except (ValueError, RecursionError):
        data = None
    if not isinstance(data, dict) or data.get("format") != Header.format:
        raise ValueError(f"{path} is not a tomarena record; `tomarena run --out FILE` writes one")
    if data.get("version") != VERSION:
        raise ValueError(
            f"{path} has version {data.get('version')!r}; this tomarena reads {VERSION}"
        )
    try:
        header = HEADER.validate_python(data)
        seats = range(len(header.players))
        _expect(len(header.actions) == len(header.truths) == len(seats), "players")
        _expect(
            all(p.actor in seats and p.seat in (None, *seats) for p in header.observers), "seats"
        )
        for truth in header.truths:
            _expect(truth.get("goal") in (None, *range(len(header.goals))), "goals")
            _expect(len(truth.get("desire", header.features)) == len(header.features), "features")
    except ValueError as error:
        raise ValueError(f"{path} is corrupt at line 1 ({_cause(error)})") from None
    return header


def _refuse_constant(name: str) -> None:
    raise ValueError(f"it holds {name}")


def _frame(line: bytes, header: Header, previous: Frame | None) -> Frame:
    data = json.loads(line, parse_constant=_refuse_constant)
    if previous and isinstance(data, dict) and "scene" in data:
        changed = FRAME.validate_python(data)
        kept = {k: v for k, v in vars(previous.scene).items() if k not in data["scene"]}
        data["scene"] = type(changed.scene)(**vars(changed.scene) | kept)
    frame = FRAME.validate_python(data)

    if frame.actions is None:
        follows = (previous.episode + 1 if previous else 0, 0)
    else:
        follows = (previous.episode, previous.step + 1) if previous else (0, -1)
        _expect(len(frame.actions) == len(frame.payoffs or ()) == len(header.players), "actions")
    if (frame.episode, frame.step) != follows or (previous and previous.last):
        raise ValueError("a line before it is missing or repeated")
    if previous and frame.actions:
        _expect(all(map(list.__contains__, previous.legal, frame.actions)), "actions")
    _expect(len(frame.legal) == len(header.players), "legal moves")
    for moves, names in zip(frame.legal, header.actions, strict=True):
        _expect(all(0 <= move < len(names) for move in moves), "legal moves")
    _expect(len(frame.thoughts) in (0, len(header.players)), "thoughts")
    _expect(frame.world in (None, *range(len(header.worlds))), "worlds")
    for thoughts in frame.thoughts:
        _expect(set(thoughts) <= set(NAMED_BY), "thoughts")
        _expect_named(thoughts, header)
    _expect(len(frame.reports) == len(header.observers), "reports")
    for report, post in zip(frame.reports, header.observers, strict=True):
        if not (frame.terminated or frame.truncated):
            probs = report.prediction or []
            _expect(len(probs) == len(header.actions[post.actor]), "predictions")
            _expect(min(probs) >= 0 and abs(sum(probs) - 1) < 1e-3, "predictions")
        answers: Any = report.estimate
        _expect_named({k: v["probs"] for k, v in answers.items() if k in NAMED_BY}, header)
        shapes = {"desire": (len(header.features),), "rationality": (), "discount": ()}
        for name, shape in shapes.items():
            if spread := answers.get(name):
                parts = np.array([*spread.values()], float)
                _expect(parts.shape == (4, *shape) and np.isfinite(parts).all(), "estimates")
    return frame


def _expect_named(answers: dict[str, list[float]], header: Header) -> None:
    for field, probs in answers.items():
        _expect(len(probs) == len(getattr(header, NAMED_BY[field])), NAMED_BY[field])


def _expect(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"its {what} do not fit the match")
