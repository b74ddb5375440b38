"""Tying the book's sentences to its results, without stopping a reader who changes them."""

from collections.abc import Callable
from decimal import Decimal

from .outputs import note


def check(condition: object | Callable[[], object], words: str) -> None:
    """Say gently, on stderr, if the quoted words of the text do not hold for this run.

    That fails nbval and the build. Give the condition as a function if an edit could break it.
    """
    finding(condition, words)


def finding(condition: object | Callable[[], object], words: str) -> str:
    """Check some words for a caption. Return them if they hold, and nothing otherwise."""
    try:
        if condition() if callable(condition) else condition:
            return words
    except (LookupError, ValueError, TypeError, ArithmeticError):
        pass  # the words are about something that this run lacks
    note(f'Note: this run differs from the text, which says "{words}"')
    return ""


def rounds_to(x: float, stated: str) -> bool:
    """Say whether x, to the digits of ``stated`` ("0.0028", "2e-12", "92.5%"), is that number."""
    number = Decimal(stated.removesuffix("%"))
    half_step = 10.0 ** int(number.as_tuple().exponent) / 2
    return bool(
        abs(x * (100 if stated.endswith("%") else 1) - float(number)) <= half_step * 1.000001
    )
