"""The output layer of a fitted model: from hidden rows to predictions, and how sure they are."""

from dataclasses import dataclass

import numpy as np

from .. import method


@dataclass(frozen=True, eq=False)
class Readout:
    """A ridge path from its smallest chosen ridge upwards, and each target's place on it."""

    path: method.RidgePath
    chosen: np.ndarray
    n_rows: int
    mean_weight: float  # a query counts as a row of this weight
    validated: bool  # whether a query may have a larger ridge than the chosen one
    pooled: bool  # whether all the targets of a query get the same ridges

    def coefficients(self) -> tuple[np.ndarray, np.ndarray]:
        return method.coefficients(self.path, self.chosen)

    def predict(self, H: np.ndarray) -> np.ndarray:
        """Average the ridges' predictions for each row, each by its share."""
        path = self.path
        Z, leverages = method.project(path, H)
        leverages[:, -1] = path.base  # that of the mean, even if a row's squares overflow
        Q, answers = method.unexplained(path), np.empty((len(H), len(self.chosen)))
        together = [slice(None)] if self.pooled else [[j] for j in range(len(self.chosen))]
        for targets in together:
            larger = slice(self.chosen[targets][0], None)
            doubts = method.doubts(
                Q[larger, targets].sum(axis=1),
                self.mean_weight * leverages[:, larger],
                path.dof[larger],
                self.n_rows,
            )
            filters = method.shares(doubts) @ path.filters[larger]
            answers[:, targets] = np.multiply(filters, Z, out=filters) @ path.loads[:, targets]
        return path.t_mean + answers

    def deviations(self, H: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        """Return the deviation of a new target about each answer.

        ``gaps`` are how far the answers lie from the predictions of the chosen ridges.
        """
        path, own = self.path, (self.chosen, range(len(self.chosen)))
        if self.validated:
            noise = method.unexplained(path)[own] / max(self.n_rows - 1, 1)
        else:  # Q would be far too small under a tiny ridge
            spare = self.n_rows - path.dof[self.chosen]
            noise = np.full(len(spare), np.inf)
            np.divide(path.rss[own], spare, out=noise, where=spare > method.LEAST_SLACK)
        leverages = method.project(path, H)[1][:, self.chosen]
        return np.sqrt(noise * (1 / self.mean_weight + leverages) + gaps**2)
