"""Reads Cassandra's .POMDP format. Later entries override earlier ones, and `*` means all."""

import math
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tomarena.model.arrays import Floats
from tomarena.model.checks import TooLarge, unknown

from .pomdp_tables import ALL, Chances, Problem, Reward, assemble

MAX_FILE_BYTES = 64_000_000
MAX_NAMES = 100_000
NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
LISTS = ("states", "actions", "observations")
HEADS = ("discount", "values", *LISTS, "start", "start include", "start exclude")
AXES = {
    "T": ("actions", "states", "states"),
    "O": ("actions", "states", "observations"),
    "R": ("actions", "states", "states", "observations"),
}
KEYWORDS = {*HEADS, *AXES}


class Word(NamedTuple):
    text: str
    line: int


class Statement(NamedTuple):
    head: str
    line: int
    words: list[Word]


def read_pomdp(source: str | Path) -> Problem:
    """Return the problem in a file, or in text of several lines."""
    if isinstance(source, str) and "\n" in source:
        return _Reader("the problem").read(source)
    if not isinstance(source, str | Path):
        raise ValueError(f"file must be the name of a .POMDP file, or its text, not {source!r}")
    if not (path := Path(source)).is_file():
        raise ValueError(f"there is no problem file {path}")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise TooLarge(f"{path.name} is too large; the limit is {MAX_FILE_BYTES // 10**6} MB")
    try:
        return _Reader(path.name).read(path.read_text("utf-8-sig"))
    except UnicodeError:
        raise ValueError(f"{path.name} is not UTF-8 text; save it with that encoding") from None


def _lacks_colon(words: list[Word], i: int) -> bool:
    """Return whether a word opens a line as a keyword would, and yet no colon follows it."""
    if i and (words[i - 1].line == words[i].line or words[i - 1].text == ":"):
        return False
    following = [word.text for word in words[i + 1 : i + 3]]
    return following[:1] != [":"] and following not in (["include", ":"], ["exclude", ":"])


class _Reader:
    def __init__(self, name: str) -> None:
        self.name = name
        self.heads: dict[str, Statement] = {}
        self.names: dict[str, dict[str, int]] = {}

    def fault(self, line: int, cause: object) -> ValueError:
        return ValueError(f"{self.name}, line {line}: {cause}")

    def read(self, text: str) -> Problem:
        entries = []
        for statement in self.statements(text):
            key = statement.head.split()[0]
            if key in AXES:
                entries.append(statement)
            elif (first := self.heads.setdefault(key, statement)) is not statement:
                raise self.fault(statement.line, f"{key} was already given on line {first.line}")
        for key in ("discount", *LISTS):
            if key not in self.heads:
                line = entries[0].line if entries else text.rstrip().count("\n") + 1
                raise self.fault(line, f"`{key}:` is missing; it belongs above the entries")
        self.names = {key: self.listed(self.heads[key]) for key in LISTS}
        states, actions, observations = ([*self.names[key]] for key in LISTS)
        discount, start, sign = self.discount(), self.start(), self.sign()

        moves = Chances("T", states, actions, len(states))
        readings = Chances("O", states, actions, len(observations))
        rewards = []
        for entry in entries:
            places, words = self.places(entry)
            shape = [len(self.names[axis]) for axis in AXES[entry.head][len(places) :]]
            if entry.head == "R":
                rewards.append(Reward(places, sign * self.numbers(entry, words, shape)))
            else:
                table = moves if entry.head == "T" else readings
                self.write(table, entry, places, words, shape, start)
        for table in (moves, readings):
            if flaw := table.flaw():
                raise self.fault(flaw[0] or self.heads["actions"].line, flaw[1])
        return assemble(observations, discount, start, moves, readings, rewards)

    def statements(self, text: str) -> Iterator[Statement]:
        """Split at each keyword that a colon follows, except as an entry's action or state."""
        words = [
            Word(word, number)
            for number, line in enumerate(text.split("\n"), 1)
            for word in line.partition("#")[0].replace(":", " : ").split()
        ]
        named = {word.text for before, word in pairwise(words) if before.text == ":"}
        current = None
        for i, word in enumerate(words):
            if word.text in KEYWORDS and _lacks_colon(words, i):
                listing = current and current.head.split()[0] in (*LISTS, "start")
                if not (listing and word.text in named):
                    raise self.fault(word.line, f"the keyword `{word.text}` lacks its colon")
            opens = word.text == ":" and i and (i < 2 or words[i - 2].text != ":" or not current)
            if opens or (word.text == ":" and current and current.head not in AXES):
                head = words[i - 1]
                length = 2 if head.text in ("include", "exclude") else 1
                name = " ".join(each.text for each in words[i - length : i])
                if name not in KEYWORDS:
                    raise self.fault(head.line, unknown("keyword", name, [*HEADS, *AXES]))
                if current:
                    del current.words[-length:]
                    yield current
                elif i > length:
                    break
                current = Statement(name, head.line, [])
            elif current:
                current.words.append(word)
        if current:
            yield current
        elif words:
            raise self.fault(words[0].line, f"expected a keyword, not {words[0].text!r}")

    def listed(self, statement: Statement) -> dict[str, int]:
        head, line, words = statement
        if len(words) == 1 and words[0].text.isdecimal():
            if not 1 <= (count := int(words[0].text[:18])) <= MAX_NAMES:
                raise self.fault(line, f"there must be 1 to {MAX_NAMES:,} {head}")
            return {str(i): i for i in range(count)}
        if not 1 <= len(words) <= MAX_NAMES:
            raise self.fault(line, f"give the number of {head}, or 1 to {MAX_NAMES:,} names")
        names: dict[str, int] = {}
        for word in words:
            if word.text in names or word.text == "*" or "," in word.text:
                rule = "must differ, be separated by spaces alone, and not be *"
                raise self.fault(word.line, f"the names of {head} {rule}: {word.text!r}")
            names[word.text] = len(names)
        return names

    def index(self, word: Word, axis: str) -> int:
        names = self.names[axis]
        if word.text in names:
            return names[word.text]
        if word.text.isdecimal() and len(word.text) < 18 and int(word.text) < len(names):
            return int(word.text)
        raise self.fault(word.line, unknown(axis[:-1], word.text, names))

    def discount(self) -> float:
        statement = self.heads["discount"]
        if not 0 <= (value := float(self.numbers(statement, statement.words, []))) <= 1:
            raise self.fault(statement.line, f"the discount must be from 0 to 1, not {value:g}")
        return value

    def sign(self) -> int:
        _, line, words = self.heads.get("values", ("", 0, [Word("reward", 0)]))
        if (said := " ".join(word.text for word in words)) not in ("reward", "cost"):
            raise self.fault(line, f"values must be `reward` or `cost`, not {said!r}")
        return 1 if said == "reward" else -1

    def start(self) -> Floats:
        n = len(self.names["states"])
        statement = self.heads.get("start")
        if statement is None or [word.text for word in statement.words] == ["uniform"]:
            return np.full(n, 1 / n)
        head, line, words = statement
        numeric = all(NUMBER.fullmatch(word.text) for word in words)
        lone = len(words) == 1 and words[0].text.isdecimal() and (n > 1 or words[0].text == "0")
        if head == "start" and numeric and not lone:
            chances = self.chances(statement, words, [n])
            if abs(chances.sum() - 1) > Chances.TOLERANCE:
                raise self.fault(line, f"the start must sum to 1, not {chances.sum():g}")
        else:
            named = np.isin(np.arange(n), [self.index(word, "states") for word in words])
            chances = (named != (head == "start exclude")) * 1.0
            if not chances.any():
                raise self.fault(line, "this leaves no state to start in")
        return np.asarray(chances / chances.sum())

    def places(self, entry: Statement) -> tuple[list[int], list[Word]]:
        """Split an entry into what it is about, with `ALL` for a star, and the words after."""
        head, line, words = entry
        axes, count = AXES[head], 1
        while 2 * count - 1 < len(words) and words[2 * count - 1].text == ":":
            count += 1
        if not len(axes) - 2 <= count <= len(axes) or len(words) < 2 * count - 1:
            form = " : ".join(axis[:-1] for axis in axes)
            raise self.fault(line, f"write `{head}: {form}`, or leave out its last one or two")
        named = zip(words[: 2 * count : 2], axes, strict=False)
        places = [ALL if word.text == "*" else self.index(word, axis) for word, axis in named]
        return places, words[2 * count - 1 :]

    def numbers(self, statement: Statement, words: list[Word], shape: list[int]) -> Floats:
        count = math.prod(shape)
        for word in words:
            if not NUMBER.fullmatch(word.text) or not math.isfinite(float(word.text)):
                raise self.fault(word.line, f"expected a number, not {word.text!r}")
        if len(words) != count:
            line = words[count].line if len(words) > count else statement.line
            wanted = " x ".join(map(str, shape)) + " numbers" if shape else "one number"
            raise self.fault(line, f"`{statement.head}:` needs {wanted} here, not {len(words)}")
        return np.array([float(word.text) for word in words]).reshape(shape)

    def chances(self, statement: Statement, words: list[Word], shape: list[int]) -> Floats:
        values = self.numbers(statement, words, shape)
        for word, value in zip(words, values.flat, strict=True):
            if not 0 <= value <= 1 + Chances.TOLERANCE:
                raise self.fault(word.line, f"{word.text} is not a probability")
        return values

    def write(
        self,
        table: Chances,
        entry: Statement,
        places: list[int],
        words: list[Word],
        shape: list[int],
        start: Floats,
    ) -> None:
        said = words[0].text if len(words) == 1 and shape else None
        action, state, column = [*places, ALL, ALL][:3]
        try:
            if said == "uniform":
                table.fill(action, state, np.full(table.width, 1 / table.width), entry.line)
            elif said == "reset" and entry.head == "T":
                table.fill(action, state, start, entry.line)
            elif said == "identity" and len(shape) == 2 and shape[0] == shape[1]:
                table.fill(action, ALL, np.zeros(table.width), entry.line)
                for row in range(table.width):
                    table.put(action, row, row, 1.0, entry.line)
            elif len(shape) == 2:
                for row, values in enumerate(self.chances(entry, words, shape)):
                    table.fill(action, row, values, words[row * table.width].line)
            elif shape or column == ALL:
                values = np.broadcast_to(self.chances(entry, words, shape), table.width)
                table.fill(action, state, values, words[0].line)
            else:
                table.put(action, state, column, float(self.chances(entry, words, [])), entry.line)
        except TooLarge as error:
            raise TooLarge(str(self.fault(entry.line, error))) from None
