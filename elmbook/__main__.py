"""The replication from a shell: ``python -m elmbook --out DIR``."""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from textwrap import fill
from typing import NoReturn

import matplotlib

from . import experiments
from .display.style import STYLE
from .experiments.crossing import crossed_figure
from .experiments.letters import Pretraining, rbm_figure
from .experiments.outliers import outlier_figure
from .experiments.ranges import range_figure
from .experiments.scorecard import scorecard
from .experiments.widths import width_figure
from .tables import fit_file

FIGURES: dict[Callable, Callable | None] = {
    experiments.initial_range: range_figure,
    experiments.width: width_figure,
    experiments.outlier: outlier_figure,
    experiments.pretraining: rbm_figure,
    experiments.crossed: crossed_figure,
    experiments.survey: None,
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\n")


def main(arguments: list[str] | None = None) -> None:
    parser = _Parser(
        prog="python -m elmbook",
        description="Rerun the four experiments of Huang and Wang (2018) and a survey of fits, "
        "print the scorecard, and write figures (PDF and PNG) and tables (CSV). "
        "Takes about three minutes.",
    )
    parser.add_argument(
        "--out", required=True, metavar="DIR", help="the folder to write to; made if missing"
    )
    parser.add_argument(
        "--seed",
        type=int,
        default=0,
        help="fixes every split and draw (default: 0, the book's)",
    )
    parser.add_argument(
        "--data", metavar="FILE", help="a CSV file to use in place of the book's"
    )
    parser.add_argument(
        "--target",
        metavar="NAME",
        help="its column to predict. Labels get the RBM's experiment, and numbers all the others",
    )
    options = parser.parse_args(arguments)
    if (options.data is None) != (options.target is None):
        parser.error("give both --data and --target, or neither")
    if options.seed < 0:
        parser.error(f"--seed must be 0 or more; got {options.seed}")
    if not options.out.strip():
        parser.error("--out is empty; name a folder, or . for this one")
    out = Path(os.path.expanduser(options.out))
    try:
        table = _own_table(options.data, options.target) if options.data else {}
    except (OSError, ValueError) as error:
        parser.error(f"cannot use {options.data}: {error}")
    try:
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
        replicate(out, options.seed, table)
    except OSError as error:
        reason = "it is a file, not a folder" if os.path.isfile(out) else error.strerror
        parser.error(f"cannot write to {out}: {reason}")
    except ValueError as error:
        parser.error(str(error))
    except KeyboardInterrupt:
        parser.exit(130, "\nInterrupted.\n")


def _own_table(path: str, target: str) -> dict:
    """Read a file as ``fit_file`` does, which also prints what it understood."""
    fit = fit_file(path, target)
    y = fit.table[target]
    return {"X": fit.pipeline["encode"].transform(fit.table.drop(columns=target)), "y": y}


def replicate(out: Path, seed: int, data: dict) -> None:
    results = {}
    for experiment, draw in FIGURES.items():
        if data and (data["y"].dtype.kind == "f") == (experiment is experiments.pretraining):
            continue
        name = experiment.__name__
        result = results[name] = experiment(seed, progress=True, **data)
        tables = {name: result}
        if isinstance(result, Pretraining):
            tables = {f"{name}_{part}": table for part, table in result._asdict().items()}
        for stem, table in tables.items():
            write_whole(out / f"{stem}.csv", partial(table.to_csv, index=False))
        if draw:
            with matplotlib.rc_context(STYLE):
                figure = draw(result)
                for suffix in ("png", "pdf"):
                    write_whole(out / f"{name}.{suffix}", figure.savefig)
    card = scorecard(results)
    # The byte-order mark tells spreadsheets that this one is UTF-8.
    write_whole(out / "scorecard.csv", partial(card.to_csv, index=False, encoding="utf-8-sig"))
    lines = ["", "Spreads are medians, with the 10% and 90% points in brackets."]
    for row in card.to_dict("records"):
        lines += ["", f"{row['claim']}: {row['verdict']}"]
        for part in ("paper", "rule", "ours"):
            for line in row[part].splitlines():
                lines.append(fill(f"  {part:<7}{line}", 96, subsequent_indent=" " * 9))
    text = "\n".join([*lines, "", f"Figures and tables are in {out}"])
    encoding = sys.stdout.encoding or "utf-8"
    print(text.replace("−", "-").encode(encoding, "replace").decode(encoding))


def write_whole(path: Path, write: Callable[[Path], object]) -> None:
    """Write a file under another name first, so that nobody ever finds half of it."""
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        write(Path(folder, path.name))
        Path(folder, path.name).replace(path)


if __name__ == "__main__":
    main()
