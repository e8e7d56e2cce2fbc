"""What the optimizers of both faces share, and `optim.Optimizer`."""

from .optimizer import Optimizer, Params, RuleOptimizer
from .rule import Options, Rule, State

__all__ = ["Optimizer", "Options", "Params", "Rule", "RuleOptimizer", "State"]
