"""The multi-agent methods, one round at a time."""

from collections.abc import Sequence
from copy import copy

from ...model.arrays import Floats
from ...model.estimate import Estimate, Gaussian
from ...model.game import Game
from ...planning.equilibrium import NoEquilibrium
from . import forms
from .caution import Caution
from .tally import Tally
from .two_step import TwoStep

TRANSITIONS_PER_ROUND = 20_000  # of the tables, that a round may pay to have evaluated
COSTLY = 25  # about how many passes of the two-step estimator the other forms cost
OVERCONFIDENT = (
    "The model has predicted this player's moves worse than a vaguer guess, so predictions are "
    "hedged, and the weights may be far outside their error bars."
)


class Schedule:
    """Spaces out costly work: often while evidence is scarce, then at a fixed wait."""

    def __init__(self, longest_wait: int, shortest_wait: int = 0) -> None:
        self._longest_wait, self._shortest_wait = longest_wait, shortest_wait
        self._rounds, self._due = 0, shortest_wait

    def due(self) -> bool:
        """Count a round, and return whether the work falls in it."""
        self._rounds += 1
        if self._rounds < self._due:
            return False
        wait = max(self._shortest_wait, 1 + self._rounds // 3)
        self._due = self._rounds + min(self._longest_wait, wait)
        return True


class OnlineTwoStep:
    """Models all players, and reports on one.

    That player's second step is taken every round. The rest is done less often in a larger game.
    """

    def __init__(
        self, game: Game, player: int, priors: Sequence[Gaussian], forgetting: float = 1.0
    ) -> None:
        self._game, self._player = game, player
        self._first = TwoStep(Tally(game.tables, forgetting), priors)
        self._wait = 1 + game.tables.transitions.nnz // TRANSITIONS_PER_ROUND
        self._passes = Schedule(self._wait, self._wait // 8)
        self._legal, self._caution = game.tables.legal[player], Caution(forgetting)

    def observe(self, state: int, joint: Sequence[int]) -> None:
        if (legal := self._legal[state]).sum() > 1:
            (probs,) = self._modelled(slice(state, state + 1))
            self._caution.observe(probs, legal, joint[self._player])
        self._first.tally.observe(state, joint)
        if self._passes.due():
            self._first.refresh()
        else:
            self._first.refit(self._player)

    def policy(self, rows: slice = slice(None)) -> Floats:
        return self._caution.hedged(self._modelled(rows), self._legal[rows])

    def estimate(self) -> Estimate:
        estimate = copy(self._inferred())
        estimate.notes = (OVERCONFIDENT,) * self._caution.overconfident + estimate.notes
        return estimate

    def _modelled(self, rows: slice) -> Floats:
        return self._first.policy(self._player, rows)

    def _inferred(self) -> Estimate:
        return forms.two_step(self._game, self._first).estimate(self._player)


class OnlineForm(OnlineTwoStep):
    """Reads the first step by another of the `FORMS`, from time to time."""

    def __init__(
        self, game: Game, player: int, priors: Sequence[Gaussian], forgetting: float, form: str
    ) -> None:
        super().__init__(game, player, priors, forgetting)
        self._form, self._readings = forms.FORMS[form], Schedule(COSTLY * self._wait)
        self._read()

    def _read(self) -> None:
        try:
            reading = self._form(self._game, self._first)
            self._estimate, self._policy = (
                reading.estimate(self._player),
                reading.policy(self._player),
            )
        except NoEquilibrium as failure:
            self._estimate = Estimate(notes=[f"No desire is reported: {failure}."])
            self._policy = super()._modelled(slice(None))

    def observe(self, state: int, joint: Sequence[int]) -> None:
        super().observe(state, joint)
        if self._readings.due():
            self._read()

    def _modelled(self, rows: slice) -> Floats:
        return self._policy[rows]

    def _inferred(self) -> Estimate:
        return self._estimate
