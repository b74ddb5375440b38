"""Giving a warning at the user's own line."""

import inspect
import warnings


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Point at the first caller outside the package, however deep the call is."""
    frame = inspect.currentframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith("elmbook."):
        frame = frame.f_back
        level += 1
    warnings.warn(message, category, stacklevel=level)
