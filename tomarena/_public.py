"""The public names."""

from .model.estimate import Estimate, Gaussian
from .model.mdp import MDP

__all__ = ["MDP", "Estimate", "Gaussian"]
