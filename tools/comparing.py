"""Comparing the outputs that nbval cannot: pictures, HTML, and the traces of our figures."""

import re
import warnings
from base64 import b64decode
from collections.abc import Iterator
from difflib import unified_diff
from io import BytesIO
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np
from PIL import Image

from elmbook.display.traces import KIND

# In thousandths of a panel's width or height.
TOLERANCE = 10
ROUNDING_TOLERANCE = 200
SHADES = 4  # of 255, by which a pixel may differ
# What differs between two runs: addresses, random and running ids, and an SVG's date.
ARBITRARY = re.compile(
    r"0x[\da-fA-F]+|\bT_[\da-f]{5}|[\da-f]{8}(?:-?[\da-f]{4}){3}-?[\da-f]{12}|-id-\d+"
    r"|\b[mph][\da-f]{10}\b|\bimage[\da-f]{10}\b|<dc:date>.*?</dc:date>"
)


def of_kind(outputs: list, *kinds: str) -> list:
    return [
        out["data"][kind] for out in outputs for kind in kinds if kind in out.get("data", {})
    ]


def changed_markup(new: list, stored: list) -> Iterator[str]:
    """Compare HTML and SVG line by line. Our own figures are left to their traces."""
    pairs = zip_longest(
        *(of_kind(each, "text/html", "image/svg+xml") for each in (stored, new))
    )
    for pair in pairs:
        if re.search("elm-(figure|table)", pair[0] or ""):
            continue
        old_lines, new_lines = (ARBITRARY.sub("", text or "").splitlines() for text in pair)
        if lines := list(unified_diff(old_lines, new_lines, "stored", "new", n=0, lineterm="")):
            yield "\n".join(["Its HTML or SVG changed.", *(line[:200] for line in lines[:12])])


def changed_pictures(new: list, stored: list, stem: Path) -> Iterator[str]:
    """Compare pictures by their pixels, and save those that differ under names from ``stem``."""
    pairs = zip_longest(*(of_kind(each, "image/png", "image/jpeg") for each in (stored, new)))
    for number, pair in enumerate(pairs, start=1):
        if pair[0] is None:  # it was saved without its pictures
            continue
        if pair[1] is None:
            yield f"Picture {number} is no longer drawn."
            continue
        old, now = (Image.open(BytesIO(b64decode(each))) for each in pair)
        if old.info.get("Software") != now.info.get("Software"):
            warnings.warn(
                "Another Matplotlib drew this figure. Run `make refresh`.", stacklevel=1
            )
        elif change := _change_of_pixels(old, now):
            stem.parent.mkdir(parents=True, exist_ok=True)
            old.save(before := f"{stem}-{number}-stored.png")
            now.save(after := f"{stem}-{number}-new.png")
            yield f"A figure changed: {change}. Compare\n  {before}\n  {after}"


def _change_of_pixels(old: Image.Image, new: Image.Image) -> str | None:
    if old.size != new.size:
        return "it was {} by {} pixels, and is {} by {}".format(*old.size, *new.size)
    gaps = np.abs(np.array(old.convert("RGBA"), int) - np.array(new.convert("RGBA")))
    differing = (gaps.max(axis=2) > SHADES).mean()
    return f"{100 * differing:.2g}% of its pixels differ" if differing else None


def changed_traces(new: list, stored: list) -> Iterator[str]:
    """Say which marks of our figures have moved. Only `make refresh` stores their traces."""
    old_lines, new_lines = ([*chain(*of_kind(each, KIND))] for each in (stored, new))
    for pair in zip_longest(old_lines, new_lines, fillvalue="nothing |") if old_lines else ():
        (old_name, old), (name, now) = map(_parsed, pair)
        if name != old_name or len(old) != len(now):
            yield f'A figure changed. It had "{old_name}", and now has "{name}".'
            return  # the marks after it are out of step
        movement = np.abs(now - old).max(initial=0)
        if movement > (ROUNDING_TOLERANCE if name.endswith("rounding") else TOLERANCE):
            scale = "colour scale" if name.endswith("shades") else "panel"
            yield f'A figure changed: "{name}" moved by {movement / 10:.0f}% of its {scale}.'


def _parsed(trace: str) -> tuple[str, np.ndarray]:
    name, _, numbers = trace.rpartition("|")
    return name.strip(), np.array(numbers.split(), int)
