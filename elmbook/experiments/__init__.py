"""The paper's four experiments, their crossing, and a survey of many fits, as tidy tables.

Each takes a ``seed`` for all its draws and splits, and can show a ``progress`` bar. Each takes
a table of your own as ``X`` and ``y``, and a ``model`` of your own, or its parameters.
"""

from .anatomy import anatomy
from .crossing import crossed
from .letters import pretraining
from .monitoring import survey
from .outliers import outlier
from .ranges import initial_range
from .widths import width

__all__ = ["anatomy", "crossed", "initial_range", "outlier", "pretraining", "survey", "width"]
