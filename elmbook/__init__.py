"""Extreme Learning Machines that report on their own conditioning."""

from ._inputs.validation import ExtrapolationWarning, RankWarning
from .diagnostics import Report, diagnose
from .estimators import ELMClassifier, ELMRegressor
from .rbm import RBM

__all__ = ["RBM", "ELMClassifier", "ELMRegressor", "ExtrapolationWarning", "RankWarning"]
__all__ += ["Report", "diagnose"]
