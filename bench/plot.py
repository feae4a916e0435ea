"""Draws a run: for each group of products, the times above and the peak memory below.

A run with products of the sweep gets their heat map instead.
"""

from collections.abc import Callable
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

import heat_map
from results import GROUPS, ROWMILL, Column, Product, Results, Run, columns_of, groups_of, peak_of

# rowmill's first. They stay distinct for colour-blind readers.
COLOURS = ["#d55e00", "#0072b2", "#56b4e9", "#009e73", "#999999"]


def draw_bars(
    axes: Axes, products: list[Product], columns: list[Column], height: Callable[[Run], float]
) -> None:
    width = 0.8 / len(columns)
    for index, column in enumerate(columns):
        shift = (index + 0.5) * width - 0.4
        bars = {
            at + shift: height(run) for at, product in enumerate(products) if (run := column.best(product))
        }
        axes.bar(list(bars), list(bars.values()), width, color=COLOURS[index], label=column.title)
    axes.set_xticks(
        range(len(products)),
        [product["name"] for product in products],
        rotation=60,
        ha="right",
        size=8,
        rotation_mode="anchor",
    )
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", color="#e5e5e5")
    axes.set_axisbelow(True)


def use_log_scale(axes: Axes) -> None:
    axes.set_yscale("log")
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.yaxis.set_minor_formatter(NullFormatter())


def draw_times(axes: Axes, products: list[Product], columns: list[Column]) -> None:
    draw_bars(axes, products, columns, lambda run: 1e3 * run["seconds"])
    floors = {at: 1e3 * run["floor_seconds"] for at, p in enumerate(products) if (run := ROWMILL.best(p))}
    starts, ends = [at - 0.4 for at in floors], [at + 0.4 for at in floors]
    axes.hlines(list(floors.values()), starts, ends, color="black", label="memory floor")
    if floors:
        use_log_scale(axes)


def draw(results: Results, picture: Path) -> None:
    columns = columns_of(results)
    groups = groups_of(results)
    if GROUPS["sweep"] in groups:
        return heat_map.draw(results, picture)
    widths = [len(products) + 2 for products in groups.values()]
    figure = Figure(figsize=(min(18, max(9, 0.5 * sum(widths))), 6), layout="constrained")
    grid = figure.subplots(
        2, len(groups), sharex="col", squeeze=False, width_ratios=widths, height_ratios=[3, 2]
    )
    for (title, products), times, peaks in zip(groups.items(), grid[0], grid[1], strict=True):
        draw_times(times, products, columns)
        draw_bars(peaks, products, columns, peak_of)
        if peaks.get_ylim()[1] > 10:
            use_log_scale(peaks)
            peaks.set_ylim(bottom=0.5)
        times.set_title(title, loc="left", fontsize="medium")
    grid[0][0].set_ylabel("milliseconds (log scale)")
    grid[1][0].set_ylabel("peak memory / result")
    figure.suptitle(f"{results['hardware']}: lower is better")
    figure.legend(*grid[0][0].get_legend_handles_labels(), loc="outside lower center", ncols=6, frameon=False)
    figure.savefig(picture, dpi=110)
