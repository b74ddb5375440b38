"""Two classes that pickles of format 1 name, in modules that the package does not have."""

import sys


class Readout:
    """It holds a ridge path, which the migration takes out."""


class Repeats:
    """Its contents are dropped on opening."""


sys.modules["elmbook.readout"] = sys.modules["elmbook.repeats"] = sys.modules[__name__]
