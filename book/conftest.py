"""How nbval reads the chapters. Its options are in pyproject.toml."""


def pytest_collectstart(collector):
    # Every output has a plain-text twin, which is compared. The HTML holds the pictures.
    if hasattr(collector, "skip_compare"):
        collector.skip_compare += ("text/html",)
