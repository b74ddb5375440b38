"""Draw the cover, which is the opening puzzle at 34 steepnesses. Run it by hand."""

import numpy as np
from chapters import BOOK
from scipy.special import expit

SVG = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 800 360" fill="none" stroke="#dd5f14" '
    'stroke-width=".8" stroke-linecap="round" stroke-linejoin="round">{}</svg>\n'
)


def path(xs: np.ndarray, ys: np.ndarray, joint: str) -> str:
    points = zip(400 + 394 * xs, 312 - 36 * ys, strict=True)
    return "M" + joint.join(f"{x:.1f} {y:.1f}" for x, y in points)


def cover() -> str:
    x = np.r_[np.linspace(-1, -0.35, 20), np.linspace(0.35, 1, 20)]
    y = np.sin(3 * x) + np.random.default_rng(0).normal(0, 0.02, 40)
    centres = np.random.default_rng(0).uniform(-1, 1, 12)
    grid = np.linspace(-1, 1, 161)
    marks = []
    for step in np.linspace(1, 0, 34):
        H, on_grid = (expit((8 + 12 * step) * (each[:, None] - centres)) for each in (x, grid))
        curve = path(grid, on_grid @ np.linalg.lstsq(H, y)[0], " ")
        marks.append(f'<path d="{curve}" opacity="{0.75 - 0.4 * step:.2f}"/>')
    marks.append(f'<path d="{path(x, y, "h0M")}h0" stroke="#2b8fd0" stroke-width="6.5"/>')
    return SVG.format("".join(marks))


if __name__ == "__main__":
    (BOOK / "_static/site/cover.svg").write_text(cover(), encoding="utf-8")
