"""Independent random streams from one seed."""

import hashlib

import numpy as np

from ..model.checks import whole


def derive(seed: int, *purpose: str | int) -> int:
    """Hash one way: a generator spawned by NumPy would expose the seed that it came from."""
    text = repr((whole(seed, "seed"), *purpose))
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:16])


def stream(seed: int, *purpose: str | int) -> np.random.Generator:
    return np.random.default_rng(derive(seed, *purpose))
