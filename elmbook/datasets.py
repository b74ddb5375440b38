"""The three data sets of the book. Credits and terms are in ``data/README.md``."""

from importlib.resources import files

import numpy as np
import pandas as pd

from ._inputs.validation import Seed, check_number, generator


def load_house_prices(*, categorical: bool = False) -> tuple[pd.DataFrame, pd.Series]:
    """Return 2,930 house sales in Ames, Iowa (De Cock, 2011), and their prices in dollars.

    The table has 33 numeric columns, unscaled. ``categorical=True`` adds the 40 of text.
    """
    X, y = _read("ames.csv.gz", target="Sale_Price")
    return (X if categorical else X.select_dtypes("number")), y


def load_letters() -> tuple[pd.DataFrame, pd.Series]:
    """Return 16 measurements, from 0 to 15, of 20,000 printed capitals, and the letters.

    The data are David J. Slate's (Frey and Slate, 1991).
    """
    return _read("letters.csv.gz", target="lettr")


def make_outlier_data(
    n_samples: int = 500,
    *,
    spread: float = 0.1,
    distance: float = 10.0,
    random_state: Seed = None,
) -> np.ndarray:
    """Return a tight cloud about the point (1, 3), whose last row is an outlier.

    The defaults give equation 10 of Huang and Wang (2018), which has no target. ``spread`` is
    the cloud's standard deviation, and the last row is ``distance`` times (1, 3), so that
    ``distance=1`` puts it at the centre of the cloud.
    """
    check_number("n_samples", n_samples, min_val=2, whole=True)
    check_number("spread", spread, min_val=0)
    check_number("distance", distance)
    centre = np.array([1.0, 3.0])
    X = generator(random_state).normal(centre, spread, size=(n_samples, 2))
    X[-1] = distance * centre
    return X


def _read(name: str, target: str) -> tuple[pd.DataFrame, pd.Series]:
    with (files(__package__) / "data" / name).open("rb") as stream:
        # "None" is a kind of masonry in Ames, not a missing value.
        table = pd.read_csv(stream, compression="gzip", keep_default_na=False)
    return table.drop(columns=target), table[target]
