"""What the defaults must reach on the 80 real tables."""

import pytest

from elmbook.experiments.real_tables import RIVALS, real_tables, summary


@pytest.fixture(scope="module")
def scores():
    return real_tables(seed=0)


def test_the_defaults_are_level_with_the_rivals_and_seldom_far_behind(scores):
    means = summary(scores)
    assert (means["the defaults"] > means[RIVALS].max(axis=1)).all()
    assert means["bad losses of the defaults"].sum() <= len(scores) / 60


def test_on_a_random_third_the_model_is_ridge_regression_and_its_intervals_cover(scores):
    means = summary(scores).loc["a random third"]
    assert means["without the fallback"] > means["the defaults"] - 0.04
    random = scores[scores["test rows"] == "a random third"]
    assert random["ordinary"].mean() > 0.8 and 0.87 < random["covered"].mean() < 0.93


def test_few_good_fits_are_warned_of(scores):
    assert scores["warned"][scores["the defaults"] > 0.5].mean() <= 1 / 20
