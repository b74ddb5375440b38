"""From a CSV file or a DataFrame to cells of text. Nothing here interprets a cell."""

import csv
import io
import os
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import pandas as pd


class Cells(NamedTuple):
    text: pd.DataFrame  # its index is named "line" or "row", for messages
    separator: str
    notes: list[str]


def read_cells(path: str | os.PathLike, known: Collection[str], encoding: str) -> Cells:
    """Read a file whose header is the first line that names one of the ``known`` columns."""
    try:
        content = Path(path).expanduser().read_bytes().decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"Line {line} is not {encoding} text. Give `encoding`, such as 'cp1252' or 'utf-16'. "
            "Save a spreadsheet as CSV first, or pass it as a DataFrame."
        ) from None
    lines = io.StringIO(content, newline="").readlines()
    start, separator = _find_header(lines, {name.strip().casefold() for name in known})
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True, strict=True)
    rows = {}
    line = start + 1  # where the next row begins
    try:
        for row in reader:
            rows[line] = row
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise ValueError(
            f"Line {line} has a stray or unclosed quotation mark: {error}."
        ) from None
    header = rows.pop(start + 1)
    filled = {line: row for line, row in rows.items() if "".join(row).strip()}
    _check_rows(filled, header)
    notes = [f"Skipped {start} line(s) above the header."] * bool(start)
    notes += [f"Skipped {len(rows) - len(filled):,} empty row(s)."] * (len(filled) < len(rows))
    if any(f"{separator} " in line for line in lines[start:]):
        notes.append("Outside quotation marks, spaces after a separator do not count.")
    index = pd.Index(filled, name="line")
    return Cells(
        pd.DataFrame(list(filled.values()), index, header, dtype=object), separator, notes
    )


def _find_header(lines: list[str], known: set[str]) -> tuple[int, str]:
    """Return the header's place, and the mark that sets a known name apart there."""
    alone = None
    for number, line in enumerate(map(str.casefold, lines)):
        if not any(name in line.replace('""', '"') for name in known):
            continue
        for mark in ",;\t|":
            (fields,) = csv.reader([line], delimiter=mark, skipinitialspace=True)
            names = [field.strip() for field in fields if field.strip()]
            if known.intersection(names) and len(names) > 1:
                return number, mark
            if known.intersection(names) and not alone:  # a title, unless there is no other
                alone = number, mark if len(fields) > 1 else "\t"
    if not alone:
        raise ValueError(
            f"No line names the column {min(known)!r} between commas, semicolons, tabs or bars. "
            f"The file begins {''.join(lines[:2])[:120]!r}. If that is garbled, give `encoding`."
        )
    return alone


def _check_rows(rows: dict[int, list[str]], header: list[str]) -> None:
    for line, row in rows.items():
        if len(row) != len(header):
            raise ValueError(
                f"Line {line} has {len(row)} field(s), but the header has {len(header)}. Delete "
                "any comment, quote a cell that holds the separator, and name every column."
            )
        if row == header:
            raise ValueError(f"Line {line} repeats the header. Delete it.")


def frame_cells(frame: pd.DataFrame, decimal: str) -> Cells:
    """Write a DataFrame's cells as text, with every digit, so that one set of rules reads both."""

    def written(value: object) -> str:
        if isinstance(value, float):
            return repr(float(value)).removesuffix(".0").replace(".", decimal)
        return str(value)

    text = frame.astype(object).map(written).where(frame.notna(), "").astype(object)
    index = pd.RangeIndex(len(frame), name="row")
    return Cells(text.set_axis(index).rename(columns=str), ",", [])
