"""Extreme Learning Machines that report on their own conditioning."""

from ._warnings.categories import ExtrapolationWarning, RankWarning
from .diagnostics import Report, diagnose
from .estimators import ELMClassifier, ELMRegressor
from .rbm import RBM

__all__ = [
    "RBM",
    "ELMClassifier",
    "ELMRegressor",
    "ExtrapolationWarning",
    "RankWarning",
    "Report",
    "diagnose",
]
