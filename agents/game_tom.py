"""The game theory of mind observer."""

import math
from collections.abc import Sequence

import numpy as np

import tomarena as ta
from tomarena.inference.levels import learners, planners
from tomarena.inference.levels.candidates import candidates, level_choices
from tomarena.inference.levels.learners import LearnerPosterior
from tomarena.inference.levels.planners import BestLevel, OneAbove, PlannerPosterior
from tomarena.model.arrays import Floats, softmax
from tomarena.model.checks import number, unknown, whole
from tomarena.model.mind import MAX_LEVEL
from tomarena.planning.board import BoardGame
from tomarena.planning.levels import MAX_ENTRIES, Ladder, excess
from tomarena.planning.repeated import is_repeated
from tomarena.planning.response import greedy, joint_values, own_values

MODELS = ("auto", "planners", "learners")
REPLIES = ("best", "above")
PLANNER_LEVELS = range(5)
LEARNER_LEVELS = range(4)
MAX_LISTED = 256  # minds at each level; a larger prior is sampled
MAX_DRAWS = 32
MAX_ROUND = 5_000_000  # the work of weighing one state's joint actions for every player
DRAWN_ENTRIES = 4_000_000  # in the policies of drawn minds, which keeps the start to seconds
# Differences in what follows its moves, below this share of the payoff's range, are taken as noise.
SLIGHT = 0.05


class GameToM(ta.Observer):
    """Infers how deeply a player reasons, with its desire; in a seat, it answers that.

    After Yoshida, Dolan and Friston (2008). The candidates are the minds of the published prior,
    as `level_k` planners or, in a repeated game, as `learner`s.

    Args:
        levels: the candidate levels, or the highest of them counting from 0. By default those of
            the prior or, if it names none, 0 to 4 for planners and 0 to 3 for learners.
        forgetting: what each move multiplies the evidence of earlier ones by; by default 0.95 for
            planners and 0.99 for learners.
        model: "planners" or "learners", to overrule what the game's tables suggest.
        reply: with one partner on a board, "best" plays the level expected to earn most, and
            "above" the paper's rule: one above the likeliest. Other planners get the paper's.
    """

    needs = ("tables", "state", "actions")

    def __init__(
        self,
        levels: int | Sequence[int] | None = None,
        forgetting: float | None = None,
        model: str = "auto",
        reply: str = "best",
    ) -> None:
        if levels is not None and not isinstance(levels, list | tuple | range):
            levels = range(whole(levels, "levels", 0, MAX_LEVEL) + 1)
        if levels is not None and not levels:
            raise ValueError("levels must list at least one level")
        self.levels = sorted({whole(k, "each level", 0, MAX_LEVEL) for k in levels or ()})
        self.forgetting = None if forgetting is None else number(forgetting, "forgetting", 0, 1)
        if model not in MODELS:
            raise unknown("model", model, MODELS)
        if reply not in REPLIES:
            raise unknown("reply", reply, REPLIES)
        self.model, self.reply = model, reply

    def lacks(self, briefing: ta.Briefing) -> str | None:
        if lack := briefing.lacks(self.needs):
            return lack
        game, players = briefing.game, len(briefing.game.players)
        if (joints := math.prod(map(len, game.actions))) * players**2 > MAX_ROUND:
            return (
                f"fewer players or actions: {joints:,} joint actions, times the square of "
                f"{players} players, pass its limit of {MAX_ROUND:,}"
            )
        if self.model == "learners" and not is_repeated(game):
            return f"a repeated game for its learners, and {game.name} is not one"
        choices = level_choices(briefing.prior, self.levels, PLANNER_LEVELS)
        top = max(level for choice in choices for level in choice.options)
        return excess(game, (top + 1) * (players + 1))

    def start(self, briefing: ta.Briefing) -> None:
        self.briefing, game = briefing, briefing.game
        seat = None if briefing.seat is None else game.seat(briefing.seat)
        # A player must answer everyone. Of those on whom it is not briefed, it reads the level.
        priors = {briefing.player: briefing.prior}
        for other in range(len(game.players)) if seat is not None else ():
            if other != seat:
                priors.setdefault(other, ta.Prior())
        self.own = None if seat is None else ta.Minds(game, seat, [briefing.mind or ta.Mind()])
        self.planner: OneAbove | BestLevel | None = None
        self.posteriors: dict[int, PlannerPosterior | LearnerPosterior]
        if self.model != "planners" and is_repeated(game):
            self.posteriors = {p: self._learners(p, prior) for p, prior in priors.items()}
        else:
            ladder = Ladder(game)
            read = {p: self._planners(ladder, p, prior) for p, prior in priors.items()}
            self.posteriors = dict(read)
            if self.own:
                others = [read[p] for p in read if p != seat]
                if self.reply == "best" and isinstance(game, BoardGame) and len(others) == 1:
                    self.planner = BestLevel(ladder, self.own, others[0])
                else:
                    self.planner = OneAbove(ladder, self.own, others)
        self.watched = self.posteriors[briefing.player]

    def _planners(self, ladder: Ladder, player: int, prior: ta.Prior) -> PlannerPosterior:
        game = ladder.game
        choices = level_choices(
            prior, self.levels, PLANNER_LEVELS[: 2 if len(game.players) == 1 else None]
        )
        entries = game.tables.legal[player].size * sum(len(c.options) for c in choices)
        listed = min(MAX_LISTED, max(MAX_ENTRIES // 4 // entries, 1))
        draws = min(MAX_DRAWS, max(DRAWN_ENTRIES // entries, 1))
        found = candidates(game, prior, choices, self.briefing.rng, listed, draws)
        kept = planners.FORGETTING if self.forgetting is None else self.forgetting
        return PlannerPosterior(ladder, player, found, kept)

    def _learners(self, player: int, prior: ta.Prior) -> LearnerPosterior:
        game, kinds = self.briefing.game, prior.kinds.options
        desire = ta.Prior(desire=kinds[0].get("desire"))
        tastes = desire.gaussian_desire(game) if len(kinds) == 1 and not desire.finite else None
        if tastes:
            prior = prior.overridden({"desire": None})
        choices = level_choices(prior, self.levels, LEARNER_LEVELS)
        found = candidates(game, prior, choices, self.briefing.rng, MAX_LISTED, MAX_DRAWS)
        kept = learners.FORGETTING if self.forgetting is None else self.forgetting
        return LearnerPosterior(game, player, found, tastes, kept)

    def predict(self, view: ta.View) -> Floats:
        return self.watched.predict(view.index)

    def observe(self, step: ta.Step) -> None:
        for posterior in self.posteriors.values():
            posterior.observe(step)

    def policy(self) -> Floats:
        return self.watched.policy()

    def hypotheses(self) -> tuple[Floats, Floats]:
        return self.watched.hypotheses()

    def estimate(self) -> ta.Estimate:
        estimate = self.watched.estimate()
        if self.planner:
            estimate.diagnostics["own level"] = self.planner.level
        return estimate

    def act(self, view: ta.View) -> int:
        probs = self.planner.probs(view.index) if self.planner else self._reply(view.index)
        return int(self.briefing.rng.choice(len(probs), p=probs))

    def _reply(self, state: int) -> Floats:
        """Plan against the forecasts, and make a best move unless its mind has a rationality."""
        own, tables = self.own, self.briefing.game.tables
        assert own is not None
        seat, discount = own.player, float(own.discount[0])
        policies = [
            tables.uniform(seat) if player == seat else self.posteriors[player].policy()
            for player in range(len(tables.legal))
        ]
        reward, legal = tables.features[seat] @ own.desire[0], tables.legal[seat][state]
        immediate, slight = own_values(reward, policies, seat), SLIGHT * np.ptp(reward)
        gains = immediate[state]
        # No plan can gain more than the states' best rounds differ by, on every later round.
        best = immediate[~tables.terminal][:, legal].max(1)
        if discount * np.ptp(best) > (1 - discount) * slight:
            worth = joint_values(tables, seat, policies, reward, discount)
            planned = own_values(worth, policies, seat)[state]
            if np.ptp((planned - gains)[legal]) > slight:
                gains = planned
        if own[0].rationality is None:
            return greedy(gains, legal)
        return softmax(np.where(legal, own.rationality * gains, -np.inf))
