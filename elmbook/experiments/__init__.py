"""The paper's four experiments, and a survey of many fits, as tidy tables.

Each takes a ``seed`` for all its draws and splits, and can show a ``progress`` bar.
"""

from .houses import initial_range, width
from .letters import pretraining
from .monitoring import survey
from .outliers import outlier

__all__ = ["initial_range", "outlier", "pretraining", "survey", "width"]
