"""What a file's columns are. That is settled at ``fit_file``, and then enforced on new rows."""

import os
import re
from collections.abc import Collection
from typing import NamedTuple, TypeAlias
from unicodedata import normalize

import numpy as np
import pandas as pd

from .column_types import MISSING, Marks, kind_of, marks_of, present, read_dates, refuse_unless
from .csv_cells import Cells, frame_cells, read_cells

Source: TypeAlias = str | os.PathLike | pd.DataFrame
ROW_NAME = re.compile(
    r"(?i:|unnamed: [\d.]+|#|(?:row|.*[ _.])?id|index|row(?:names)?)|.*[a-z]I[Dd]"
)
TOTAL = re.compile(r"(?i)(?:grand )?(?:totals?|sum|mean|average):?")


class Options(NamedTuple):
    encoding: str = "utf-8"
    decimal: str | None = None
    thousands: str | None = None
    dateformat: str | None = None
    text: Collection[str] = ()
    keep: Collection[str] = ()

    @property
    def marks(self) -> Marks | None:
        if not (self.decimal or self.thousands):
            return None
        decimal = self.decimal or ("," if self.thousands == "." else ".")
        if (
            decimal not in (".", ",")
            or self.thousands == decimal
            or len(self.thousands or "") > 1
        ):
            raise ValueError(
                "`decimal` must be '.' or ',', and `thousands` one other character."
            )
        return Marks(decimal, re.sub(r"\s", " ", self.thousands or ""))


def open_cells(source: Source, known: Collection[str], options: Options) -> Cells:
    """Return the cells, tidied, and under their ``known`` names."""
    if isinstance(source, pd.DataFrame):
        raw, separator, notes = frame_cells(
            source, options.marks.decimal if options.marks else "."
        )
    else:
        raw, separator, notes = read_cells(source, known, options.encoding)
    if raw.empty:
        raise ValueError("There are no rows below the header.")
    text = raw.map(_tidy).astype(object).rename(columns=_tidy)
    if spaced := np.count_nonzero(text.to_numpy() != raw.to_numpy()):
        notes.append(f"Made the spaces or accents regular in {spaced:,} cell(s).")
    spelling = {_tidy(name).casefold(): name for name in known if name not in text}
    text = text.rename(
        columns=lambda name: name if name in known else spelling.get(name.casefold(), name)
    )
    if twice := [name for name in text.columns[text.columns.duplicated()] if name]:
        raise ValueError(f"Two columns are named {twice[0]!r}. Rename one.")
    if absent := [name for name in known if name not in text]:
        raise ValueError(
            f"There is no column {absent[0]!r}. The columns are {list(text)[:12]}."
        )
    if "" in text:
        notes.append("Dropped what has no name in the header, such as a saved index.")
    text = text.drop(columns="", errors="ignore")
    for name, cells in text.items():
        summed = TOTAL.fullmatch(cells.iloc[-1]) and (cells == cells.iloc[-1]).sum() == 1
        if summed and name not in options.text:
            refuse_unless(cells != cells.iloc[-1], cells, "a row of data", "`text`")
    return Cells(text, separator, notes)


def _tidy(cell: str) -> str:
    """Give one spelling to cells that look alike: single plain spaces, and composed accents."""
    return normalize("NFC", " ".join(cell.split()))


def find_kinds(cells: Cells, target: str, options: Options) -> dict[str, str]:
    """Say whether each column is a number, a date or text, and drop those that tell nothing."""
    kinds = {}
    for name, column in cells.text.items():
        values = present(column)
        kind = "text" if name in options.text else kind_of(values)
        if kind != "date" and options.dateformat and name not in options.text and len(values):
            dates = pd.to_datetime(values, format=options.dateformat, errors="coerce", utc=True)
            kind = "date" if dates.notna().all() else kind
        kept = name == target or name in options.keep or name in options.text
        if reason := None if kept else _why_useless(column, values, kind):
            cells.notes.append(f"Dropped {name!r}: {reason}. To use it, give `keep`.")
            continue
        kinds[name] = kind
        if kind == "text" and name not in options.text and len(labels := column.unique()) <= 50:
            lower = pd.Series(labels, dtype=object).map(str.casefold)
            twins = column.isin(labels[lower.duplicated()])
            refuse_unless(~twins, column, "in the letter case of its twins", "`text`")
    return kinds


def _why_useless(column: pd.Series, values: pd.Series, kind: str) -> str | None:
    """In a sorted file, anything that numbers the rows would give the target away."""
    if values.empty and column.nunique() == 1:
        return "it is empty"
    first = {"0": 0, "1": 1}.get(column.iloc[0])
    counts = first is not None and all(cell == str(i) for i, cell in enumerate(column, first))
    if counts or (
        ROW_NAME.fullmatch(column.name)
        and (
            kind == "number"
            and values.nunique() > len(column) / 2
            or "unnamed" in column.name.lower()
        )
    ):
        return "it only numbers the rows"
    return (
        "no label comes twice"
        if kind == "text" and values.is_unique and len(values) > 20
        else None
    )


def convert(
    cells: Cells,
    kinds: dict[str, str],
    options: Options,
    usual: dict,
    target: str | None = None,
) -> tuple[pd.DataFrame, dict]:
    """Return the typed table, and how its numbers and dates were written.

    ``usual`` is how they were written in the file that was fitted. It settles any ambiguity.
    """
    values = {}
    for name, kind in kinds.items():
        # "NA" may be a label, and among targets such as 1 and 2, so may "None".
        missing = {""} if kind == "text" else MISSING - {"none"} if name == target else MISSING
        values[name] = present(cells.text[name], missing)
    numbers = [values[name] for name in kinds if kinds[name] == "number"]
    default = (".", "") if cells.separator == "," else None
    known = usual.get("marks", {}).get(cells.separator, default)
    marks = options.marks or marks_of(numbers, known and Marks(*known))
    forms = {}
    for name, kind in kinds.items():
        if kind == "number":
            values[name] = marks.read(values[name])
        elif kind == "date":
            form = options.dateformat or usual.get("dates", {}).get(name)
            values[name], forms[name] = read_dates(values[name], form)
    table = pd.DataFrame(
        {name: each.reindex(cells.text.index) for name, each in values.items()}
    )
    return table, {"marks": {cells.separator: tuple(marks)}, "dates": forms}
