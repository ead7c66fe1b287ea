"""Actors that follow a rule and make no plan."""

from abc import abstractmethod
from collections.abc import Collection, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

import tomarena as ta
from tomarena.model.arrays import Floats, Ints, probabilities
from tomarena.model.checks import number, position


class Random(ta.Policy):
    """Picks a legal move at random: evenly, or by `probs`."""

    def __init__(self, probs: ArrayLike | None = None) -> None:
        self.odds = None if probs is None else probabilities(probs, "probs")

    def probs(self, minds: ta.Minds, memory: object) -> Floats:
        return np.full(minds.n_actions, 1 / minds.n_actions) if self.odds is None else self.odds


class Scripted(ta.Policy):
    """Makes the move that its rule intends or, with chance `noise`, a random one."""

    def __init__(self, noise: float = 0.0) -> None:
        self.noise = number(noise, "noise", 0, 1)

    @abstractmethod
    def intends(self, minds: ta.Minds, memory: Any) -> Ints | int:
        """Return the move that each mind intends."""

    def probs(self, minds: ta.Minds, memory: Any) -> Floats:
        intended: Floats = np.eye(minds.n_actions)[self.intends(minds, memory)]
        return (1 - self.noise) * intended + self.noise / minds.n_actions


class Copycat(Scripted):
    """Opens with the first action, then plays the next player's last move: tit for tat."""

    needs: ClassVar[Collection[str]] = ("actions",)

    def intends(self, minds: ta.Minds, memory: ta.Percept) -> int:
        if (step := memory.step) is None:
            return 0
        return step.joint[(minds.player + 1) % len(step.joint)] % minds.n_actions


class WinStay(Scripted):
    """Repeats a move that paid more than `aspiration`, and otherwise takes the next action."""

    needs: ClassVar[Collection[str]] = ("state", "actions")

    def __init__(self, aspiration: float = 0.0, noise: float = 0.0) -> None:
        super().__init__(noise)
        self.aspiration = number(aspiration, "aspiration")

    def intends(self, minds: ta.Minds, memory: ta.Percept) -> Ints | int:
        if (step := memory.step) is None:
            return 0
        lost = minds.desire @ step.features() <= self.aspiration
        return np.asarray((step.action + lost) % minds.n_actions)


class Cycle(Scripted):
    """Plays a list of moves over and over; by default, every action in turn."""

    def __init__(self, moves: Sequence[str | int] | None = None, noise: float = 0.0) -> None:
        super().__init__(noise)
        if moves is not None and (not isinstance(moves, list | tuple) or not moves):
            raise ValueError(f"moves must be a list of actions, not {moves!r}")
        self.moves = moves

    def update(self, minds: ta.Minds, memory: int, percept: ta.Percept) -> int:
        return 0 if percept.step is None else memory + 1

    def intends(self, minds: ta.Minds, memory: int) -> int:
        names = minds.game.actions[minds.player]
        moves = self.moves or names
        return position(moves[memory % len(moves)], names, "action")
