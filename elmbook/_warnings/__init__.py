"""The checks of a finished fit and of test points. They never change a prediction."""
