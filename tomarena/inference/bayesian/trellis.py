"""What a spectator has read, kept so that any stationary policy can be scored on it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...model.game import State
from .chain import Chain, Layer
from .passes import Packed


@dataclass
class Stretch:
    """Layers from one moment whose state is certain, or from an opening, to the next."""

    layers: list[Layer]
    weight: float = 1.0


def pack(stretches: Sequence[Stretch]) -> Packed:
    layers = [layer for stretch in stretches for layer in stretch.layers]
    return Packed(
        np.cumsum([0, *(len(stretch.layers) for stretch in stretches)]),
        np.array([stretch.weight for stretch in stretches], float),
        np.cumsum([0, *(len(layer.states) for layer in layers)]),
        np.concatenate([layer.states for layer in layers]),
        np.concatenate([layer.fit for layer in layers]),
        np.array([layer.evidence for layer in layers]),
    )


class Trellis:
    """The likelihood is a product over stretches, so those that repeat are kept once.

    Attributes:
        counts: (S, A), the moves that are certain.
        closed: the other stretches, oldest first.
        open: the stretch that play is in.
        breaks: how many readings the rules did not allow.
        guessed: whether other players' moves have had to be guessed.
        n_layers, n_states: the size of what is held.
    """

    def __init__(self, chain: Chain) -> None:
        self.chain = chain
        self.counts = np.zeros(chain.tables.legal[chain.player].shape)
        self.closed: dict[bytes, Stretch] = {}
        self.open = Stretch([chain.afresh(None, False)])
        self.breaks, self.guessed = 0, False
        self.n_layers = self.n_states = 0

    @property
    def now(self) -> Layer:
        return self.open.layers[-1]

    def begin(self, reading: State | None) -> bool:
        """Open an episode, and return whether the rules allow the reading."""
        layer = self.chain.opening(reading)
        self.breaks += layer is None
        self.restart(layer or self.chain.afresh(reading, False))
        return layer is not None

    def advance(self, seen: Sequence[int], reading: State | None, ended: bool | None) -> bool:
        """Take in a step, and return whether the rules allow it."""
        layer = self.chain.following(self.now, seen, reading, ended)
        if layer is None:
            self.breaks += 1
            self.restart(self.chain.afresh(reading, ended))
            return False
        self.guessed |= layer.guessed
        if layer.action >= 0:
            self.counts[self.now.states[0], layer.action] += 1
        else:
            self.open.layers.append(layer)
            self._hold([layer], 1)
        if len(layer.states) == 1:
            self.restart(self.chain.layer(layer.states, np.ones(1)))
        return True

    def restart(self, layer: Layer) -> None:
        """Close the open stretch, and open one with this layer."""
        ended, self.open = self.open, Stretch([layer])
        if len(ended.layers) > 1:
            kept = self.closed.setdefault(_digest(ended), ended)
            if kept is not ended:
                kept.weight += ended.weight
                self._hold(ended.layers[1:], -1)

    def _hold(self, layers: list[Layer], sign: int) -> None:
        self.n_layers += sign * len(layers)
        self.n_states += sign * sum(len(layer.states) for layer in layers)

    def fade(self, factor: float) -> None:
        self.counts *= factor
        for stretch in self.closed.values():
            stretch.weight *= factor

    def shed(self, n_layers: int) -> list[Stretch]:
        """Remove and return the oldest stretches, until no more than so many layers are held."""
        oldest = []
        while self.closed and self.n_layers > n_layers:
            oldest.append(self.closed.pop(next(iter(self.closed))))
            self._hold(oldest[-1].layers[1:], -1)
        return oldest

    def packed(self) -> Packed:
        return pack([*self.closed.values(), self.open])


def _digest(stretch: Stretch) -> bytes:
    digest = hashlib.blake2b()
    for layer in stretch.layers:
        for part in (np.array(len(layer.states)), layer.states, layer.fit, layer.evidence):
            digest.update(part.tobytes())
    return digest.digest()
