"""From cells of text to numbers, dates and labels. A type must fit every cell of its column."""

import re
from typing import NamedTuple, NoReturn

import numpy as np
import pandas as pd

MISSING = {"", "na", "n/a", "nan", "nat", "null", "none", "#n/a", "<na>", "?", "-", ".", "--"}
NUMERAL = re.compile(
    r"[^\w#]*(?:[A-Z]{3} )?\d[\d\W]*(?:[eE]\W?\d+|[^\W\d]{1,5}\d?\W?)?"
)  # "194 m2"
DATE = re.compile(
    r"(?:\d+\W(?:\d\d?|[^\W\d]{3,9})\W+\d+|\d{4}-\d\d|[^\W\d]{3,9}\W+\d+\W+\d{4})(?:[ T].*)?"
)
ORDERS = ["%d/%m/%Y", "%m/%d/%Y", "%Y/%m/%d", "%d/%m/%y", "%m/%d/%y", "%y/%m/%d", "%d/%b/%Y"]
ORDERS += ["%d/%B/%Y", "%d/%b/%y", "%y/%b/%d", "%b %d, %Y", "%B %d, %Y"]
TIMES = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]


class Marks(NamedTuple):
    """How a file writes numbers."""

    decimal: str
    thousands: str

    def fits(self, cells: pd.Series) -> pd.Series:
        # A leading zero marks a code, and a whole number of over 15 digits would be rounded.
        whole = r"(?:0|[1-9]\d{0,14})"
        if self.thousands:
            whole = rf"(?:{whole}|[1-9]\d{{0,2}}(?:{re.escape(self.thousands)}\d{{3}}){{1,4}})"
        point = re.escape(self.decimal)
        number = re.compile(
            rf"[-+]?(?:{whole}(?:{point}\d*)?|{point}\d+)(?:[eE][-+]?\d\d?\d?)?"
        )
        return cells.map(number.fullmatch).notna()

    def read(self, cells: pd.Series) -> pd.Series:
        refuse_unless(self.fits(cells), cells, "a number", "`decimal`, `thousands` or `text`")
        plain = str.maketrans(self.decimal, ".", self.thousands)
        numbers = cells.map(lambda cell: cell.translate(plain)).astype(float)
        refuse_unless(np.isfinite(numbers), cells, "finite", "`text`")
        return numbers


def refuse_unless(fine: pd.Series, cells: pd.Series, kind: str, options: str) -> None:
    if not fine.all():
        _refuse(cells[~fine], f"which is not {kind}. Mend it, or give {options}.")


def _refuse(cells: pd.Series, why: str) -> NoReturn:
    place = f"{cells.index.name} {cells.index[0]}"
    raise ValueError(f"Column {cells.name!r} holds {cells.iloc[0]!r} at {place}, {why}")


def present(cells: pd.Series, missing: set[str] = MISSING) -> pd.Series:
    return cells[~cells.map(str.lower).isin(missing)]


def kind_of(cells: pd.Series) -> str:
    """Say what most of these cells look like. Reading them then holds every cell to that."""
    sample = cells.iloc[:: 1 + len(cells) // 2000]
    if sample.map(DATE.fullmatch).notna().mean() > 0.5 > _any_number(sample).mean():
        return "date"
    codes = sample.nunique() <= 10 and not _any_number(sample).any()  # such as 1st, 2nd, 3rd
    return (
        "number"
        if sample.map(NUMERAL.fullmatch).notna().mean() >= 0.5 and not codes
        else "text"
    )


def _any_number(cells: pd.Series) -> pd.Series:
    return Marks(".", ",").fits(cells) | Marks(",", ".").fits(cells) | cells.map(str.isdigit)


def marks_of(columns: list[pd.Series], usual: Marks | None) -> Marks:
    """Return the one way to write numbers that fits every column. ``usual`` settles a tie."""
    ways = [Marks(".", ","), Marks(",", ".")]
    for cells in columns:
        fitting = [marks for marks in ways if marks.fits(cells).all()]
        if not fitting:  # the way that fits most cells names the first that it does not
            max(ways, key=lambda marks: marks.fits(cells).sum()).read(cells)
        ways = fitting
        if len(ways) == 1:
            return ways[0]
    for cells in columns:
        marked = cells[cells.str.contains("[.,]")]
        if len(marked) and not (usual and usual.fits(cells).all()):
            _refuse(marked, "whose mark may be a decimal or a thousands mark. Give `decimal`.")
    return usual or ways[0]


def read_dates(cells: pd.Series, usual: str | None) -> tuple[pd.Series, str]:
    """Read dates in the ``usual`` format if it fits, and else in the only one that does."""

    def read(cells: pd.Series, form: str) -> pd.Series:
        dates = pd.to_datetime(cells, format=form, errors="coerce", utc=True)
        return dates.dt.tz_localize(None).astype("datetime64[us]")

    if usual and (dates := read(cells, usual)).notna().all():
        return dates, usual
    first = cells.iloc[:1]
    forms = ["ISO8601"]
    if not re.match(r"\d{4}-\d\d", "".join(first)):
        forms = [
            day.replace("/", mark) + time for day in ORDERS for mark in "/.- " for time in TIMES
        ]
    readings = {
        form: read(cells, form)
        for form in dict.fromkeys(forms)
        if read(first, form).notna().all()
    }
    fitting = {form: dates for form, dates in readings.items() if dates.notna().all()}
    if not fitting:
        best = max(readings.values(), key=pd.Series.count, default=read(cells, "%Y"))
        refuse_unless(best.notna(), cells, "a date like the rest", "`dateformat` or `text`")
    form, dates = next(iter(fitting.items()))
    if not all(dates.equals(other) for other in fitting.values()):
        _refuse(cells, f"which fits each of {list(fitting)}. Give `dateformat`.")
    return dates, form
