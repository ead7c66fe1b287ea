"""A demonstrator's feature expectations, from episodes of any length, ended or cut short."""

import numpy as np

from ...model.arrays import Floats, Ints
from ...model.mdp import MDP
from ...planning.evaluation import evaluate
from ..discounting import horizon
from ..evidence import Evidence


def feature_sums(mdp: MDP, occupancy: Floats) -> Floats:
    """Return the features (d,) that visits to each state and action (S, A) collect."""
    if mdp.features.ndim == 2:
        return np.asarray(occupancy.sum(1) @ mdp.features)
    return occupancy.ravel() @ mdp.features.reshape(-1, mdp.n_features)


def demonstrated(mdp: MDP, evidence: Evidence, discount: float) -> tuple[Floats, Floats]:
    """Return where the demonstrations start (S,), and their mean discounted features (d,).

    This is the usual mean over episodes, with two repairs. Discounting would waste all but the
    opening of a long episode, so each move with a `horizon` still to come also starts a
    demonstration, of weight 1 - discount. And what a cut leaves out is supplied by a policy
    cloned from the counts, since counting it as zero would favour policies that collect nothing.
    """
    episodes = [(states, actions) for states, actions in evidence.episodes if len(actions)]
    if not episodes:
        raise ValueError("apprenticeship learning needs at least one demonstrated move")
    lengths = np.array([len(actions) for _, actions in episodes])
    states = np.concatenate([states[: len(actions)] for states, actions in episodes])
    moves = states * mdp.n_actions + np.concatenate([actions for _, actions in episodes])
    lasts = lengths.cumsum() - 1
    times = np.arange(len(moves)) - (lasts + 1 - lengths).repeat(lengths)

    # Restarts stop at one time for all: going by each episode's length would favour survivors.
    last_restart = max(lengths.max() - horizon(discount), 0)
    openings = np.where(times == 0, 1, (1 - discount) * (times <= last_restart))
    weights = discount ** np.maximum(times - last_restart, 0) / openings.sum()
    start = _tally(states, openings / openings.sum(), mdp.n_states)
    occupancy = _tally(moves, weights, mdp.legal.size).reshape(mdp.legal.shape)

    finals = np.array([s[-1] if len(s) > len(a) else -1 for s, a in episodes])
    left, known = discount * weights[lasts], finals >= 0
    cuts = _tally(finals[known], left[known], mdp.n_states)
    if not known.all():
        ahead = mdp.transitions[moves[lasts[~known]]]
        ended = (ahead @ mdp.terminal.astype(float) > 0) & (lengths[~known] < lengths.max())
        cuts += ahead.T @ (left[~known] * ~ended)
    if cuts[~mdp.terminal].any():
        occupancy = occupancy + _continued(mdp, evidence.counts, cuts, discount)
    return start, feature_sums(mdp, occupancy)


def _tally(items: Ints, weights: Floats, size: int) -> Floats:
    return np.asarray(np.bincount(items, weights, size), np.float64)


def _continued(mdp: MDP, counts: Floats, cuts: Floats, discount: float) -> Floats:
    """Return the occupancy (S, A) of playing on from `cuts` with the moves that were seen.

    Where none was seen, play jumps to one of the seen moves; any guess there would be worse than
    the demonstrator, and so make it easier to beat.
    """
    seen = counts.sum(1)
    clone = counts / np.where(seen > 0, seen, 1)[:, None]
    visits = evaluate(mdp, clone, np.column_stack([cuts, seen / seen.sum()]), discount, True)
    jumps, repeats = ((seen == 0) & ~mdp.terminal) @ visits
    total = jumps / (1 - repeats) if repeats < 1 - 1e-9 else 0
    return np.asarray(clone * (visits @ [1, total])[:, None])
