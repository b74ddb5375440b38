"""A reader's own file and own equation, taken through the chapters' cells tagged `recipe`."""

import numpy as np
import pandas as pd
import pytest
from chapters import BOOK, read, tags
from scipy import special
from scipy.integrate import solve_bvp, solve_ivp
from scipy.optimize import brentq


def recipe(name):
    return [
        cell.source for cell in read(BOOK / f"{name}.ipynb").cells if "recipe" in tags(cell)
    ]


@pytest.mark.parametrize(("target", "column"), [("price", "high"), ("kind", "probability")])
def test_the_recipe_takes_a_readers_file_to_a_prediction(rng, tmp_path, target, column, capsys):
    size = rng.uniform(40, 200, 200)
    kind = np.where(size > 120, "house", "flat")
    table = pd.DataFrame(
        {"size": size, "kind": kind, "price": 3 * size + rng.normal(0, 9, 200)}
    )
    table.to_csv(tmp_path / "mine.csv", sep=";", decimal=",")
    names = {}
    exec("\n".join(recipe("your-data")), names)
    fit = names["fit_file"](tmp_path / "mine.csv", target)
    assert fit.score > 0.9 and "baseline" in capsys.readouterr().out
    assert column in names["predict_file"](fit, tmp_path / "mine.csv")


@pytest.fixture(scope="module")
def solve():
    names = {}
    exec("\n".join(recipe("today")), names)
    return names["solve"]


def bratu(x):
    theta = brentq(lambda t: t - np.sqrt(2) * np.cosh(t / 4), 0, 4)
    return -2 * np.log(np.cosh((x - 0.5) * theta / 2) / np.cosh(theta / 4))


def error(u, truth, interval):
    grid = np.linspace(*interval, 777)
    return abs(u(grid) - truth(grid)).max() / abs(truth(grid)).max()


EQUATIONS = {
    "Bratu": (lambda x, u, du, ddu: ddu + np.exp(u), (0, 1), bratu),
    "Airy": (lambda x, u, du, ddu: ddu - x * u, (-10, 5), lambda x: special.airy(x)[0]),
    "Bessel": (lambda x, u, du, ddu: ddu + du / x + u, (1, 20), special.j0),
    "sin x as a coefficient": (
        lambda x, u, du, ddu: ddu + np.sin(x) * du + np.cos(x) * u,
        (0, 3),
        lambda x: np.exp(np.cos(x)),
    ),
    "a cube": (lambda x, u, du, ddu: -ddu + 2 * u**3, (0, 2), lambda x: 1 / (1 + x)),
    "a constant": (lambda x, u, du, ddu: -ddu + u - 1, (-1, 1), lambda x: 1 + np.cosh(x)),
    "a far interval": (lambda x, u, du, ddu: ddu + u, (1000, 1010), np.sin),
    "a tiny one": (lambda x, u, du, ddu: ddu + 1e12 * u, (0, 1e-5), lambda x: np.cos(1e6 * x)),
    "a backward one": (lambda x, u, du, ddu: ddu - u, (3, 0), np.exp),
    "a straight line": (lambda x, u, du, ddu: ddu, (0, 3), lambda x: 300 + x),
    "nearly a line": (lambda x, u, du, ddu: ddu - 2e-3, (0, 1), lambda x: 300 + 1e-3 * x**2),
}


@pytest.mark.parametrize("case", EQUATIONS)
def test_a_smooth_solution_gets_nine_digits(solve, case):
    equation, interval, truth = EQUATIONS[case]
    u, _ = solve(equation, interval, truth(np.array(interval, float)), seed=1)
    assert error(u, truth, interval) < 1e-9


CONDITIONS = {  # each holds for u = eˣ on (0, 1)
    "Neumann at one end": lambda ua, dua, ub, dub: (ua - 1, dub - np.e),
    "Neumann at both": lambda ua, dua, ub, dub: (dua - 1, dub - np.e),
    "Robin": lambda ua, dua, ub, dub: (2 * ua - dua - 1, ub + dub - 2 * np.e),
    "radiation": lambda ua, dua, ub, dub: (ua - 1, dub + ub**4 - np.e - np.e**4),
    "final values": lambda ua, dua, ub, dub: (ub - np.e, dub - np.e),
}


@pytest.mark.parametrize("case", CONDITIONS)
def test_conditions_on_derivatives(solve, case):
    u, _ = solve(lambda x, u, du, ddu: ddu - u, (0, 1), CONDITIONS[case])
    assert error(u, np.exp, (0, 1)) < 1e-9


def test_periodic_conditions(solve):
    def periodic(ua, dua, ub, dub):
        return ua - ub, dua - dub

    u, _ = solve(lambda x, u, du, ddu: ddu - u + 2 * np.sin(x), (0, 2 * np.pi), periodic)
    assert error(u, np.sin, (0, 2 * np.pi)) < 1e-9


ACCELERATIONS = {
    "a spring": (lambda x, u, du: -u, 20, 0, 1),
    "a damped, driven spring": (lambda x, u, du: np.cos(2 * x) - u - du / 5, 15, 1, 0),
    "growth": (lambda x, u, du: u, 8, 1, 1),
    "a pendulum": (lambda x, u, du: -np.sin(u), 10, 1, 0),
    "a high pendulum": (lambda x, u, du: -np.sin(u), 10, 2.5, 0),
    "a pushed pendulum": (lambda x, u, du: -np.sin(u), 10, 0, 1),
    "Duffing": (lambda x, u, du: -u - u**3, 6, 1, 0),
    "van der Pol": (lambda x, u, du: (1 - u**2) * du - u, 5, 2, 0),
    "Lane and Emden": (
        lambda x, u, du: (
            -2 * du / max(x, 1e-30) - u**3 if np.isscalar(x) else -2 * du / x - u**3
        ),
        4,
        1,
        0,
    ),
}


@pytest.mark.parametrize("case", ACCELERATIONS)
def test_initial_values_get_eight_digits(solve, case):
    f, end, *start = ACCELERATIONS[case]
    options = {"rtol": 1e-13, "atol": 1e-13, "dense_output": True}
    peer = solve_ivp(lambda x, v: [v[1], f(x, *v)], (0, end), start, "DOP853", **options).sol
    u, _ = solve(
        lambda x, u, du, ddu: ddu - f(x, u, du),
        (0, end),
        lambda ua, dua, ub, dub: (ua - start[0], dua - start[1]),
    )
    assert error(u, lambda x: peer(x)[0], (0, end)) < 1e-8


def test_a_power_that_is_undefined_below_the_solution(solve):
    x = np.linspace(0, 1, 50)
    peer = solve_bvp(
        lambda x, v: [v[1], abs(v[0]) ** 1.5],
        lambda a, b: [a[0] - 1, b[0]],
        x,
        [1 - x, -x],
        tol=1e-8,
    )
    u, _ = solve(lambda x, u, du, ddu: ddu - u**1.5, (0, 1), (1, 0))
    assert u(0.5) == pytest.approx(peer.sol(0.5)[0], abs=1e-8)


NONE = {
    "Bratu's, too long": (lambda x, u, du, ddu: ddu + np.exp(u), (0, 2), (0, 0)),
    "Bratu's, just too hot": (lambda x, u, du, ddu: ddu + 3.52 * np.exp(u), (0, 1), (0, 0)),
    "resonance": (lambda x, u, du, ddu: ddu + u, (0, np.pi), (0, 1)),
    "forced resonance": (lambda x, u, du, ddu: ddu + u - np.sin(x), (0, np.pi), (0, 0)),
    "heat with no way out": (
        lambda x, u, du, ddu: ddu + 1,
        (0, 1),
        lambda a, da, b, db: (da, db),
    ),
    "a blow-up": (
        lambda x, u, du, ddu: ddu - 2 * u**3,
        (0, 2),
        lambda a, da, b, db: (a - 1, da - 1),
    ),
    "no real root": (lambda x, u, du, ddu: ddu**2 + 1, (0, 1), (0, 0)),
    "undefined": (lambda x, u, du, ddu: ddu - np.log(u), (0, 1), (-1, -1)),
    "first order, two ends": (lambda x, u, du, ddu: du - u, (0, 1), (1, 1)),
}


@pytest.mark.parametrize("case", NONE)
def test_an_equation_with_no_solution_is_refused(solve, case):
    with pytest.raises(ValueError, match="residual"):
        solve(*NONE[case])
