"""What turns an observer's answers into moves."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from typing import NamedTuple

from numpy.typing import ArrayLike

from ..model.arrays import Floats
from ..model.estimate import Estimate
from ..model.step import Step, View
from .observer import Briefing


class Reading(NamedTuple):
    """What an observer makes of the actor now, checked. The costly answers are asked on demand.

    Attributes:
        prediction: the probability of each of the actor's actions on this move.
        estimate, policy, hypotheses: call the `Observer` methods of these names.
    """

    prediction: Floats
    estimate: Callable[[], Estimate]
    policy: Callable[[], Floats | None]
    hypotheses: Callable[[], tuple[Floats, Floats] | None]


class Responder(ABC):
    """Plays a seat for any observer. Each match gets a fresh instance; only `respond` is required.

    It gets the observer's briefing, views and steps. `respond` is skipped on forced moves.

    Attributes:
        needs: what the match must offer; see `Observer.needs`.
    """

    needs: Collection[str] = ()

    def start(self, briefing: Briefing) -> None:
        self.briefing = briefing

    def begin(self) -> None:  # noqa: B027
        """Open an episode."""

    @abstractmethod
    def respond(self, view: View, reading: Reading) -> ArrayLike:
        """Return the probability of each own action; they are renormalised over the legal ones."""

    def observe(self, step: Step, prediction: Floats) -> None:  # noqa: B027
        """See any move, forced or not, with what the observer had predicted for it."""
