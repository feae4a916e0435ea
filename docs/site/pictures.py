"""Draws the guide's pictures into docs/guide/pictures. It needs NumPy and matplotlib."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

FOLDER = Path(__file__).parents[1] / "guide" / "pictures"
COLOURS = ListedColormap(["white", "#cfe3f2", "#f6c9a0"])  # No entry, an entry, and one to look at.
MAX_LABELLED_ROWS = 8


class Panel(NamedTuple):
    title: str
    matrix: np.ndarray
    marked: np.ndarray | bool = False
    then: str = ""  # The sign before the next panel.


def draw_matrix(axes: Axes, panel: Panel) -> None:
    stored = panel.matrix != 0
    axes.pcolormesh(stored * (1 + panel.marked), cmap=COLOURS, vmin=0, vmax=2, edgecolors="#e5e5e5", lw=0.5)
    if len(stored) <= MAX_LABELLED_ROWS:
        for row, column in np.argwhere(stored):
            axes.text(column + 0.5, row + 0.5, f"{panel.matrix[row, column]:.2g}", ha="center", va="center")
    axes.text(1.04, 0.5, panel.then, transform=axes.transAxes, va="center", size=16)
    axes.set(aspect="equal", xticks=[], yticks=[], ylim=(len(stored), 0))
    axes.set_title(panel.title, size=11)


def draw(name: str, *panels: Panel) -> None:
    figure = Figure(figsize=(7.5, 2.5), layout="constrained")
    widths = [panel.matrix.shape[1] for panel in panels]
    for axes, panel in zip(figure.subplots(1, len(panels), width_ratios=widths), panels, strict=True):
        draw_matrix(axes, panel)
    figure.savefig(FOLDER / f"{name}.png", dpi=100)


def chain(size: int) -> np.ndarray:
    return np.asarray(2 * np.eye(size) - np.eye(size, k=1) - np.eye(size, k=-1))


def main() -> None:
    roads = np.zeros((6, 6))
    roads[[0, 0, 1, 1, 2, 2, 3, 4, 4, 5], [1, 2, 3, 4, 3, 5, 5, 3, 5, 0]] = 1
    first, named = np.arange(6)[:, None] == 0, roads[:1].T != 0
    draw(
        "product",
        Panel("A", roads, first, "·"),
        Panel("B = A", roads, named, "="),
        Panel("C", roads @ roads, first),
    )

    x = np.array([[5.0, 3, 0], [4, 0, 1], [0, 0, 2]])
    dots = x @ x.T
    cosines = dots / np.sqrt(np.outer(dots.diagonal(), dots.diagonal()))
    others = cosines * (1 - np.eye(3))
    best = others == others.max(axis=1, keepdims=True)
    steps = Panel("x·xᵀ", dots, then="→"), Panel("cosine", cosines, best, "→")
    draw("similar", *steps, Panel("top 1, off the diagonal", others * best, True))

    lower = np.zeros((5, 5))
    lower[[1, 2, 2, 3, 3, 4, 4], [0, 0, 1, 1, 2, 0, 3]] = 1
    common = lower @ lower.T
    steps = Panel("L", lower, then="→"), Panel("L·Lᵀ", common, lower != 0, "→")
    draw("triangles", *steps, Panel("masked by L", common * lower, True))

    a, p = chain(6), np.repeat(np.eye(3), 2, axis=0)
    factors = Panel("Pᵀ", p.T, then="·"), Panel("A", a, then="·"), Panel("P", p, then="=")
    draw("galerkin", *factors, Panel("PᵀAP", p.T @ a @ p, True))

    grid = np.kron(np.eye(3), chain(5)) + np.kron(chain(3), np.eye(5))
    in_lines = np.kron(np.eye(3), np.ones((5, 5))) != 0
    parts = Panel("solved exactly", grid * in_lines, True, "+"), Panel("iterated", grid * ~in_lines)
    draw("lines", Panel("3 lines of 5 cells", grid, in_lines, "="), *parts)


if __name__ == "__main__":
    main()
