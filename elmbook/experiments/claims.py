"""A claim of the paper, the settings in which it was judged, and the verdict that follows."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

Results: TypeAlias = Mapping[str, Any]  # each experiment's tables, under its name
# For each setting: its name, the numbers that decide it, and whether they meet the rule.
Settings: TypeAlias = Iterator[tuple[str, str, object]]


def verdict(met: Mapping[str, bool]) -> str:
    if all(met.values()):
        return "holds"
    where = [condition for condition, passed in met.items() if passed]
    return f"conditional: {'; or '.join(where)}" if where else "not replicated"


class Claim(NamedTuple):
    place: str
    evidence: str  # a chapter and its section
    paper: str
    rule: str
    judge: Callable[[Results], Settings]
    word: Callable[[Mapping[str, bool]], str] = verdict


def claim(
    place: str, evidence: str, paper: str, rule: str, word: Callable = verdict
) -> Callable:
    """Make a function that judges some settings into a claim."""
    return lambda judge: Claim(place, evidence, paper, rule, judge, word)
