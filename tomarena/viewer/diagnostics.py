"""Finds the structure in an observer's named numbers."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Literal


def families(
    numbers: dict[str, float],
) -> Iterator[tuple[Literal["chance", "number"], str, list[str]]]:
    """Split off the numbers that open with the same words and sum to 1, such as "trust in"."""

    def whole(names: list[str]) -> bool:
        values = [numbers[name] for name in names]
        return len(names) > 1 and min(values) >= 0 and abs(sum(values) - 1) < 1e-4

    by_word, rest = defaultdict(list), dict(numbers)
    for name in numbers:
        by_word[name.partition(" ")[0]].append(name)
    for names in filter(whole, by_word.values()):
        columns = zip(*(name.split(" ")[:-1] for name in names), strict=False)
        shared = takewhile(lambda words: len({*words}) == 1 and words[0].isalnum(), columns)
        yield "chance", "".join(f"{words[0]} " for words in shared), names
        for name in names:
            del rest[name]
    if rest:
        yield "chance" if whole([*rest]) else "number", "", [*rest]


def tidied(names: Sequence[str]) -> Sequence[str]:
    """Of names that each spell out a table of parameters, keep only the entries that differ."""
    if not all("{" in name for name in names):
        return names
    entries = [re.sub(r"^= |[{}']", "", name).split(", ") for name in names]
    shared = set(entries[0]).intersection(*entries)
    return [", ".join([e for e in each if e not in shared] or each) for each in entries]
