"""Writes results without harming what is already there."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO


def check_outputs(outputs: Iterable[tuple[Path | None, str]], inputs: Iterable[Path]) -> None:
    """Refuse, before any work is done, files that clash or lack the suffix paired with them."""
    taken = dict.fromkeys(inputs, "an input")
    for path, suffix in outputs:
        if path is None:
            continue
        for other, role in taken.items():
            linked = path.exists() and other.exists() and path.samefile(other)
            if linked or path.resolve() == other.resolve():
                raise ValueError(f"{path} is {role}; name another file for the result")
        if path.is_dir() or path.suffix.lower() != suffix:
            raise ValueError(f"cannot write {path}; name a {suffix} file")
        taken[path] = "named twice"


@contextmanager
def replacing(target: Path) -> Iterator[IO[bytes]]:
    """Open a file that takes the target's place only once it is whole."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".unfinished-", dir=target.parent) as folder:
        draft = Path(folder, target.name)
        with draft.open("wb") as file:
            yield file
        draft.replace(target)
