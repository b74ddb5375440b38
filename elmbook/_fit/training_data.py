"""What one call of ``fit`` or ``partial_fit`` learns from."""

from typing import NamedTuple

import numpy as np

from .._inputs.row_blocks import Block, Rows
from ..linalg.qr import Factor


class TrainingData(NamedTuple):
    rows: Rows
    sample: Block  # of the rows, in memory
    earlier: Factor | None  # the earlier batches of a stream
    streaming: bool
    fold_labels: np.ndarray | None  # for cross-validation
