"""What was found in a fit. The report's notes and the warning are both written from that."""

from collections.abc import Sequence
from typing import NamedTuple


class Finding(NamedTuple):
    """A ``cause`` makes a note. Only ``evidence`` that the fit will fail makes a warning."""

    evidence: str = ""
    cause: str = ""
    remedy: str = ""


def notes_of(findings: list[Finding]) -> tuple[str, ...]:
    return tuple(f"{found.cause} {found.remedy}".strip() for found in findings if found.cause)


def warning_of(findings: list[Finding]) -> str | None:
    evidence = ", and ".join(found.evidence for found in findings if found.evidence)
    remedies = dict.fromkeys(found.remedy for found in findings if not found.cause)
    sentences = [f"This fit may fail on new rows: {evidence}.", *notes_of(findings), *remedies]
    return " ".join(sentences) if evidence else None


def listed(noun: str, names: Sequence[object]) -> str:
    """Return, say, "rows 3, 7"."""
    more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
    return f"{noun}{'s' * (len(names) > 1)} {', '.join(map(repr, names[:5]))}{more}"
