"""Makes the Markdown table and the plot of a run of `product` again, beside its JSON."""

import argparse
import json
import statistics
from pathlib import Path

from results import (
    GROUPS,
    ROWMILL,
    Column,
    Product,
    Results,
    columns_of,
    groups_of,
    mean_speed_up,
    peak_of,
    rivals_of,
    rivals_title,
    speed_up,
)
from tables import milliseconds, table_of

SPEED_UPS = {"speed-up": "seconds", "at first call": "first_seconds"}
MOST_LISTED = 30  # Products of the sweep. Its heat map shows more.


def cells_of(product: Product, columns: list[Column], rivals: list[Column]) -> dict[str, str]:
    ours = ROWMILL.best(product)
    cells = {"entries of C": f"{ours['nnz']:,}" if ours else ""}
    for column in columns:
        run = column.best(product)
        cells[column.title] = f"{milliseconds(run['seconds'])} ({peak_of(run):.2f})" if run else "fails"
    floor = ours["floor_seconds"] if ours else 0
    cells["over floor"] = f"{ours['seconds'] / floor:.1f}" if ours and floor else ""
    for title, time in SPEED_UPS.items():
        ratio = speed_up(product, rivals, time)
        cells[title] = f"{ratio:.2f}" if ratio else ""
    return cells


def sweep_summary(products: list[Product], rivals: list[Column]) -> str:
    ratios = [ratio for product in products if (ratio := speed_up(product, rivals))]
    return (
        f"Of {len(products)} {GROUPS['sweep']}, a peer finished {len(ratios)}. "
        f"The geometric mean of the speed-ups is **{statistics.geometric_mean(ratios):.2f}**, "
        f"the least is {min(ratios):.2f}, and {sum(ratio < 1 for ratio in ratios)} are below 1."
    )


def group_table(title: str, products: list[Product], columns: list[Column], rivals: list[Column]) -> str:
    if title == GROUPS["sweep"] and len(products) > MOST_LISTED and mean_speed_up(products, rivals):
        return sweep_summary(products, rivals)
    rows = [{title: product["name"], **cells_of(product, columns, rivals)} for product in products]
    if title != GROUPS["limits"] and mean_speed_up(products, rivals):
        means = {key: mean_speed_up(products, rivals, time) for key, time in SPEED_UPS.items()}
        rows.append(
            {title: "geometric mean", **{key: f"**{mean[0]:.2f}**" for key, mean in means.items() if mean}}
        )
    return table_of(rows)


def footer(results: Results) -> list[str]:
    count = len(results["failures"])
    return [f"**{count} checks failed, so these figures do not count.**"] if count else []


def versions_of(results: Results, columns: list[Column]) -> str:
    titles = {column.library: column.title for column in reversed(columns)}
    versions = results["versions"].items()
    return ", ".join(f"{titles[name]} {version}" for name, version in versions if name in titles)


def tables(results: Results) -> str:
    columns = columns_of(results)
    rivals = rivals_of(results)
    caption = f"{results['hardware']}; {versions_of(results, columns)}; {results['date']}. "
    caption += "Milliseconds, and in brackets the peak memory over the result's size."
    if rivals:
        caption += f" The speed-up is over {rivals_title(results)}."
    else:
        caption += " No peer was timed."
    parts = [group_table(title, products, columns, rivals) for title, products in groups_of(results).items()]
    return "\n\n".join([caption, *parts, *footer(results)]) + "\n"


def write_beside(json_file: Path) -> None:
    import plot  # Tables alone need no matplotlib.

    results = json.loads(json_file.read_text())
    if results.get("task", "product") != "product":
        raise SystemExit(f"{json_file} timed {results['task']}, which has no plot: `publish` makes its table")
    text = tables(results)
    print(text, flush=True)
    json_file.with_suffix(".md").write_text(text)
    plot.draw(results, json_file.with_suffix(".png"))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Path, metavar="RESULTS.json")


def main(arguments: argparse.Namespace) -> None:
    write_beside(arguments.results)
