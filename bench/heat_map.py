"""Draws the sweep: a panel for each locality and width of B, with a cell for each pair of row lengths."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

import sweep
from results import Results, rivals_of, rivals_title, speed_up

COLOUR_RANGE = 16  # Either way from level.


def draw_panel(axes: Axes, speed_ups: dict[sweep.Cell, float]) -> AxesImage:
    grid = np.full((len(sweep.A_LENGTHS), len(sweep.B_LENGTHS)), np.nan)
    for cell, ratio in speed_ups.items():
        row, column = sweep.A_LENGTHS.index(cell.a_length), sweep.B_LENGTHS.index(cell.b_length)
        grid[row, column] = ratio
        label = f"{ratio:.{2 if ratio < 1 else 1 if ratio < 10 else 0}f} {cell.skew[0]}"
        is_dark = not 1 / 6 < ratio < 6
        axes.text(column, row, label, ha="center", va="center", size=8, color="white" if is_dark else "black")
    axes.set_xticks(range(len(sweep.B_LENGTHS)), [f"{length:,}" for length in sweep.B_LENGTHS], size=8)
    axes.set_yticks(range(len(sweep.A_LENGTHS)), [f"{length:,}" for length in sweep.A_LENGTHS], size=8)
    norm = LogNorm(1 / COLOUR_RANGE, COLOUR_RANGE)
    return axes.imshow(grid, cmap="RdBu", norm=norm, origin="lower", aspect="auto")


def draw(results: Results, picture: Path) -> None:
    speed_ups = {
        sweep.SHAPES[product["name"]]: ratio
        for product in results["products"]
        if product["group"] == "sweep" and (ratio := speed_up(product, rivals_of(results)))
    }
    figure = Figure(figsize=(13, 7.5), layout="constrained")
    panels = figure.subplots(len(sweep.LOCALITIES), len(sweep.WIDTHS), sharex=True, sharey=True)
    for locality, row in zip(sweep.LOCALITIES, panels, strict=True):
        for width, axes in zip(sweep.WIDTHS, row, strict=True):
            own = {c: ratio for c, ratio in speed_ups.items() if (c.locality, c.width) == (locality, width)}
            image = draw_panel(axes, own)
            axes.set_title(f"{locality}; B has {width:,} columns", size=9)
    figure.colorbar(image, ax=panels, shrink=0.6, ticks=[1 / 16, 1 / 4, 1, 4, 16], format="{x:g}")
    figure.supxlabel("Entries in a row of B. Skew: (e)qual, (p)ower law, or (s)orted by degree", size=10)
    figure.supylabel("Entries in a row of A", size=10)
    figure.suptitle(f"{results['hardware']}: speed-up over {rivals_title(results)}")
    figure.savefig(picture, dpi=100)
