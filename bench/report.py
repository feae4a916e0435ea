"""Makes the Markdown table and the plot from a run's JSON, and writes them beside it."""

import argparse
import json
from pathlib import Path

import plot
from results import (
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


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:.0f}" if seconds >= 0.1 else f"{seconds * 1e3:#.3g}".rstrip(".")


def markdown_table(rows: list[list[str]], text_columns: int = 1) -> str:
    """The first row is the header. Text comes first in a row, and numbers follow."""
    rule = ["---"] * text_columns + ["--:"] * (len(rows[0]) - text_columns)
    return "\n".join(f"| {' | '.join(row)} |" for row in [rows[0], rule, *rows[1:]])


def row_of(product: Product, columns: list[Column], rivals: list[Column]) -> list[str]:
    ours = ROWMILL.best(product)
    runs = [column.best(product) for column in columns]
    ratio = speed_up(product, rivals)
    return [
        product["name"],
        f"{ours['nnz']:,}" if ours else "",
        *(f"{milliseconds(run['seconds'])} ({peak_of(run):.2f})" if run else "fails" for run in runs),
        milliseconds(ours["floor_seconds"]) if ours and ours["floor_seconds"] else "",
        f"{ratio:.2f}" if ratio else "",
    ]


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
    parts = [caption]
    for title, products in groups_of(results).items():
        header = [title, "entries of C", *(column.title for column in columns), "floor", "speed-up"]
        rows = [header, *(row_of(product, columns, rivals) for product in products)]
        if means := mean_speed_up(products, rivals):
            rows.append(["geometric mean", *[""] * (len(header) - 2), f"**{means[0]:.2f}**"])
        parts.append(markdown_table(rows))
    if results["failures"]:
        parts.append(f"**{len(results['failures'])} checks failed, so these figures do not count.**")
    return "\n\n".join(parts) + "\n"


def write_beside(json_file: Path) -> None:
    results = json.loads(json_file.read_text())
    if results.get("task", "product") != "product":
        raise SystemExit(
            f"{json_file} timed {results['task']}, which has no plot: publish.py makes its table"
        )
    text = tables(results)
    print(text, flush=True)
    json_file.with_suffix(".md").write_text(text)
    plot.draw(results, json_file.with_suffix(".png"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, metavar="RESULTS.json")
    write_beside(parser.parse_args().results)


if __name__ == "__main__":
    main()
