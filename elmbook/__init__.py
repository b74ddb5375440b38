"""Extreme Learning Machines that report on their own conditioning."""

from .alarm import RankWarning
from .diagnostics import Report, diagnose
from .estimators import ELMClassifier, ELMRegressor
from .rbm import RBM

__all__ = ["RBM", "ELMClassifier", "ELMRegressor", "RankWarning", "Report", "diagnose"]
