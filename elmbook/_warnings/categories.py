"""The two kinds of warning."""


class RankWarning(UserWarning):
    """The fit may predict new rows far worse than it matches the training rows."""


class ExtrapolationWarning(UserWarning):
    """The rows being predicted are so unlike the training rows that the reported error is off."""
