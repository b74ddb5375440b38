"""Extreme Learning Machines that report on their own conditioning."""

from .diagnostics import Report, diagnose
from .estimators import ELMClassifier, ELMRegressor
from .rbm import RBM
from .readout import RankWarning

__all__ = ["RBM", "ELMClassifier", "ELMRegressor", "RankWarning", "Report", "diagnose"]
