import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import exact_least_squares, known_svd, relative_error

from elmbook.linalg import least_squares, sweep_widths

SHAPES = [(14, 6), (8, 8), (6, 14)]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("condition", [1, 1e4, 1e8, 1e12])
@pytest.mark.parametrize("alpha", [0, 1e-6])
def test_against_mpmath(rng, shape, condition, alpha):
    H = known_svd(rng, *shape, condition)[0]
    t = H @ rng.normal(size=shape[1])
    result = least_squares(H, t, alpha)
    assert result.rank == min(shape)
    assert relative_error(result.coef, exact_least_squares(H, t, alpha)) < 5e-15 * condition


@pytest.mark.parametrize("shape", [*SHAPES, (60_000, 40)])
@pytest.mark.parametrize("alpha", [0, 1e-5])
def test_cutoff_and_ridge_filter_a_known_spectrum(rng, shape, alpha):
    H, U, sigma, V = known_svd(rng, *shape, 1e12)
    T, kept = rng.normal(size=(shape[0], 3)), sigma > 3e-5
    result = least_squares(H, T, alpha, cutoff=3e-5)
    assert result.rank == kept.sum()
    assert relative_error(result.coef, V * (kept * sigma / (sigma**2 + alpha)) @ U.T @ T) < 1e-9


def test_default_cutoff_is_the_longer_side_times_epsilon():
    limit = 100 * np.finfo(float).eps
    H = np.eye(100, 3) * [1, 1.1 * limit, 0.9 * limit]
    assert least_squares(H, np.ones(100)).rank == 2


@pytest.mark.parametrize("seed", range(30))
def test_any_rank_gives_the_pseudoinverse(seed):
    rng = np.random.default_rng(seed)
    n, m = rng.integers(1, 12, size=2)
    rank = rng.integers(min(n, m) + 1)
    H = rng.integers(-3, 4, (n, rank)) @ rng.integers(-3, 4, (rank, m))
    X = least_squares(H, np.eye(n), cutoff=1e-12).coef
    for left, right in [(H @ X @ H, H), (X @ H @ X, X), (H @ X, X.T @ H.T), (X @ H, H.T @ X.T)]:
        assert_allclose(left, right, atol=1e-9)


def test_a_matrix_whose_gram_matrix_is_singular():
    H = np.array([[1, 1], [1e-9, 0], [0, 1e-9]])
    assert_allclose(least_squares(H, H @ [1, 2]).coef, [1, 2], rtol=1e-9)


def test_a_repeated_column_shares_its_weight(rng):
    A = rng.normal(size=(20, 3))
    result = least_squares(A[:, [0, 1, 2, 2]], A @ [1, 2, 6])
    assert result.rank == 3
    assert_allclose(result.coef, [1, 2, 3, 3])


@pytest.mark.parametrize("size", [1e-200, 1e200])
def test_extreme_magnitudes(rng, size):
    H = rng.normal(size=(9, 2)) * size
    assert_allclose(least_squares(H, H @ [1, 2]).coef, [1, 2])


def test_falls_back_when_the_svd_does_not_converge(rng, monkeypatch):
    def fail(*args, **kwargs):
        calls.append(args)
        raise np.linalg.LinAlgError("SVD did not converge")

    calls, H = [], rng.normal(size=(9, 2))
    monkeypatch.setattr(np.linalg, "svd", fail)
    assert_allclose(least_squares(H, H @ [1, 2]).coef, [1, 2])
    assert calls


@pytest.mark.parametrize("flaw", ["none", "repeated column", "zero column"])
def test_a_sweep_equals_refitting_each_width(rng, flaw):
    H, T = rng.normal(size=(12, 20)), rng.normal(size=(12, 2))
    H[:, 5] = {"none": H[:, 5], "repeated column": H[:, 2], "zero column": 0}[flaw]
    for k, solution in enumerate(sweep_widths(H, T, range(1, 21)), start=1):
        assert solution.rank == np.linalg.matrix_rank(H[:, :k])
        assert_allclose(solution.coef, np.linalg.lstsq(H[:, :k], T)[0], atol=1e-9)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[1, np.nan]], [1]), "column 1 of H"),
        (([[1], [2]], [1]), "H has 2, T has 1"),
        (([[1]], [1], -1), "alpha"),
        (([[1]], [1], 0, 2), "cutoff"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        least_squares(*arguments)


@pytest.mark.parametrize("shape", [(40, 200), (200, 40)])
def test_float32_is_solved_in_float64(rng, shape):
    H, t = (
        rng.normal(size=shape).astype(np.float32),
        rng.normal(size=shape[0]).astype(np.float32),
    )
    exact = np.linalg.lstsq(H.astype(float), t.astype(float))[0]
    assert relative_error(least_squares(H, t).coef, exact) < 1e-13
