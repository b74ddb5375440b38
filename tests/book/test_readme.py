"""The README's figures, against the experiments that give them."""

from pathlib import Path

from elmbook import experiments
from elmbook.experiments.monitoring import auc
from elmbook.experiments.real_tables import real_tables, summary

README = " ".join((Path(__file__).parents[2] / "README.md").read_text(encoding="utf-8").split())


def test_the_crossed_experiment():
    fits = experiments.crossed()
    low, high = fits.query("leverage < 0.5")["failed"], fits.query("leverage > 10")["failed"]
    assert f"{low.sum()} of {len(low)} fits with a mean test leverage under 0.5" in README
    assert f"against {high.sum()} of {len(high)} above 10" in README


def test_the_monitors():
    fits = experiments.survey()
    assert f"Over {len(fits)} fits" in README
    assert f"ROC curve of {auc(fits, 'mean test leverage'):.2f}" in README
    assert f"test inputs, gets {auc(fits, 'leave-one-out error'):.2f}" in README
    assert f"watching, gets {auc(fits, 'smallest eigenvalue'):.2f}" in README


def test_the_real_tables():
    means = summary(real_tables(seed=0))
    for name, sentence in {
        "the defaults": "is {:.2f} on a random third and {:.2f} on each",
        "plain leave-one-out": "the same units gets {:.2f} and {:.2f}",
        "extra trees": "Extra trees get {:.2f} and {:.2f}",
        "linear ridge": "linear ridge regression {:.2f} and {:.2f}",
    }.items():
        assert sentence.format(*means[name]) in README
