"""Draws many results in one picture: a line for each comparison, and on it a dot for each product."""

import statistics
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

Lines = dict[str, list[float]]

WIN, LOSS, NEUTRAL = "#0072b2", "#d55e00", "#777777"


def draw_lines(axes: Axes, lines: Lines, label: str, are_speed_ups: bool) -> None:
    random = np.random.default_rng(0)  # Spreads the dots, so that they do not hide each other.
    for at, ratios in enumerate(lines.values()):
        colours = [(LOSS if ratio < 1 else WIN) if are_speed_ups else NEUTRAL for ratio in ratios]
        spread = random.uniform(-0.25, 0.25, len(ratios)) * (len(ratios) > 3)
        axes.scatter(ratios, at + spread, s=16, c=colours, alpha=0.6, linewidths=0)
        axes.vlines(statistics.geometric_mean(ratios), at - 0.4, at + 0.4, color="black")
    axes.axvline(1, color=NEUTRAL, linewidth=0.8)
    axes.set(xscale="log", xlabel=label, ylim=(len(lines) - 0.5, -0.5))
    axes.set_yticks(range(len(lines)), list(lines))
    axes.tick_params(axis="y", length=0)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.grid(axis="x", color="#e5e5e5")
    axes.set_axisbelow(True)


def draw(picture: Path, speed_ups: Lines, costs: Lines) -> None:
    """`costs` are times over the plain product's. They get a panel of their own."""
    panels = [
        (speed_ups, "speed-up; a bar is the geometric mean, and orange is a loss", True),
        (costs, "time over the plain product's; lower is better", False),
    ]
    panels = [panel for panel in panels if panel[0]]
    heights = [len(lines) for lines, _, _ in panels]
    figure = Figure(figsize=(10, 0.27 * sum(heights) + 0.7 * len(panels)), layout="constrained")
    grid = figure.subplots(len(panels), squeeze=False, height_ratios=heights)
    for [axes], panel in zip(grid, panels, strict=True):
        draw_lines(axes, *panel)
    figure.savefig(picture, dpi=110)
