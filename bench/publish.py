"""Keeps runs in docs/results, and from all that is there writes the manual's figures and plots.

A page asks for them between the marks `<!-- results WHAT -->` and `<!-- /results -->`. WHAT is one of:

    headline          the README's plot and means
    product, scaling  the runs of `product` with that task; `tasks` is all its other tasks
    overview          a plot of the speed-ups in the page's tables
    BENCHMARK [TITLE] the tables of another benchmark, or those with that title
"""

import argparse
import json
import re
import statistics
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import overview
import plot
import report
import scaling_report
import task_report
from results import GROUPS, Results, groups_of, rivals_of, rivals_title, speed_up
from tables import Record, Table, markdown_table, number_in
from tasks import TASKS

MARKED = re.compile(r"(<!-- results ([^>]+) -->\n).*?(?=<!-- /results -->)", re.DOTALL)
MAX_OPEN_ROWS = 9  # A longer table is folded away.
MAX_NAMED_LOSSES = 8
COSTS = "over the plain product"  # The first heading of the table of options.


@dataclass
class Kept:
    runs: dict[str, Results]  # Of `product`, by name, the GPU's first.
    records: list[Record]  # Of the other benchmarks.

    @staticmethod
    def read(folder: Path) -> "Kept":
        runs = {file.stem: json.loads(file.read_text()) for file in folder.glob("*.json")}
        order = sorted(runs, key=lambda name: (runs[name]["device"] != "cuda", name))
        records = [Record.read(file) for file in sorted(folder.glob("tables/*.json"))]
        records.sort(key=lambda record: "NVIDIA" not in record.hardware)
        return Kept({name: runs[name] for name in order}, records)

    def of_task(self, *tasks: str) -> dict[str, Results]:
        return {name: run for name, run in self.runs.items() if run.get("task", "product") in tasks}

    def tables(self, what: str) -> Iterator[tuple[Record, Table]]:
        benchmark, _, title = what.partition(" ")
        for record in (record for record in self.records if record.benchmark == benchmark):
            yield from ((record, table) for table in record.tables if title in ("", table.title))


def brief(hardware: str) -> str:
    return re.sub(r"NVIDIA | 80GB HBM3|Intel(\(R\))? |\(R\) Processor|AMD |, avx\w+", "", hardware).replace(
        " 1 threads", " 1 thread"
    )


def title_of(table: Table) -> str:
    return (
        (table.title[0].upper() + table.title[1:]).replace("_", " ") if table.title.islower() else table.title
    )


def folded(summary: str, text: str) -> str:
    return f'<details markdown="1"><summary>{summary}</summary>\n\n{text.strip()}\n\n</details>'


def losses_among(ratios: Iterable[tuple[str, float]]) -> str:
    names = list(dict.fromkeys(name for name, ratio in ratios if ratio < 1))
    more = f"; and {len(names) - MAX_NAMED_LOSSES} more" * (len(names) > MAX_NAMED_LOSSES)
    return f"Slower than the peer: {'; '.join(names[:MAX_NAMED_LOSSES])}{more}." if names else ""


def product_ratios(results: Results) -> Iterator[tuple[str, float]]:
    for product in results["products"]:
        if ratio := speed_up(product, rivals_of(results)):
            yield product["name"], ratio


def comparisons(kept: Kept) -> dict[tuple[str, str, str], list[float]]:
    """The speed-ups of `product`, by what is timed, where, and beside which peer."""
    found: dict[tuple[str, str, str], list[float]] = {}
    for results in kept.of_task("product").values():
        what = "Sweep" if GROUPS["sweep"] in groups_of(results) else "Product"
        peer = rivals_title(results).removeprefix("the faster of ").replace(" and ", " or ")
        key = what, brief(results["hardware"]), peer
        found.setdefault(key, []).extend(ratio for _, ratio in product_ratios(results))
    for name, task in TASKS.items():
        for results in kept.of_task(name).values():
            for peer_column in (one for one in task.columns if one.rival and "rowmill" not in one.library):
                ratios = (speed_up(product, [peer_column]) for product in results["products"])
                key = task.title, brief(results["hardware"]), peer_column.title
                found.setdefault(key, []).extend(filter(None, ratios))
    return {key: ratios for key, ratios in found.items() if ratios}


def option_costs(kept: Kept) -> overview.Lines:
    costs: overview.Lines = {}
    for record, table in kept.tables("options"):
        if table.rows[0][0] == COSTS:
            cells = (cell for row in table.rows[2:] for cell in row[1:-1])
            costs.setdefault(brief(record.hardware), []).extend(filter(None, map(number_in, cells)))
    return costs


def headline(kept: Kept, folder: Path) -> str:
    found, costs = comparisons(kept), option_costs(kept)
    overview.draw(
        folder / "headline.png",
        {f"{what} beside {peer}: {where}": ratios for (what, where, peer), ratios in found.items()},
        {f"With options: {where}": ratios for where, ratios in costs.items()},
    )
    together: dict[tuple[str, str], list[float]] = {}
    for (what, where, peer), ratios in found.items():
        if what in ("Product", "Sweep"):
            together.setdefault((where, peer), []).extend(ratios)
    rows = [["hardware", "beside", "products", "speed-up, geometric mean", "least", "losses"]]
    for key, ratios in together.items():
        figures = [f"{statistics.geometric_mean(ratios):.2f}", f"{min(ratios):.2f}"]
        rows.append([*key, str(len(ratios)), *figures, str(sum(ratio < 1 for ratio in ratios))])
    parts = [
        "![Speed-ups on all of the benchmark's products](docs/results/headline.png)",
        markdown_table(rows, 2),
    ]
    if costs:
        means = (f"{statistics.geometric_mean(ratios):.1f} ({where})" for where, ratios in costs.items())
        parts.append(
            f"Scores, thresholds, masks and top-k multiply the time by {' or '.join(means)} on average."
        )
    return "\n\n".join(parts)


def product_sections(kept: Kept, folder: Path) -> Iterator[str]:
    for name, results in kept.of_task("product").items():
        plot.draw(results, folder / f"{name}.png")
        groups = groups_of(results)
        yield f"### {brief(results['hardware'])}: {next(iter(groups))}{' and more' * (len(groups) > 1)}"
        yield f"![{'Speed-ups' if GROUPS['sweep'] in groups else 'Time and peak memory'}](results/{name}.png)"
        link = f"[Every method's figures](results/{name}.json), at the `{results['size']}` size."
        if GROUPS["sweep"] in groups:
            yield f"{report.tables(results)}\n{link}"
        else:
            yield losses_among(product_ratios(results))
            yield folded("The figures", f"{report.tables(results)}\n{link}")


def task_sections(kept: Kept) -> Iterator[str]:
    runs = kept.of_task(*TASKS.keys() - {"product", "scaling"})
    for task, results_of_task in task_report.by_task(list(runs.values())):
        yield f"### {task.title}"
        for results in results_of_task:
            text = task_report.table(results)
            yield (
                folded(brief(results["hardware"]), text) if len(results["products"]) > MAX_OPEN_ROWS else text
            )
            yield losses_among(task_report.ratios(results))


def table_sections(tables: Iterable[tuple[Record, Table]]) -> Iterator[str]:
    for record, table in tables:
        caption = f"{title_of(table)}: {', '.join(filter(None, [record.hardware, record.date]))}."
        if len(table.rows) - 1 > MAX_OPEN_ROWS:
            yield folded(caption, f"{table.note}\n\n{table.markdown()}")
        else:
            yield f"*{caption}* {table.note}".strip()
            yield table.markdown()
        yield losses_among(table.ratios())


def page_overview(page: Path, marks: list[str], kept: Kept, folder: Path) -> str:
    lines: overview.Lines = {}
    for record, table in (found for mark in marks for found in kept.tables(mark)):
        for _, ratio in table.ratios():
            lines.setdefault(f"{title_of(table)}: {brief(record.hardware)}", []).append(ratio)
    overview.draw(folder / f"{page.stem}.png", lines, {})
    return f"![The speed-ups on this page](results/{page.stem}.png)"


def rewrite(page: Path, kept: Kept, folder: Path) -> None:
    text = page.read_text(encoding="utf-8")

    def parts_for(what: str) -> Iterable[str]:
        match what:
            case "headline":
                return [headline(kept, folder)]
            case "overview":
                return [page_overview(page, marks_on(page), kept, folder)]
            case "product":
                return product_sections(kept, folder)
            case "scaling":
                runs = kept.of_task("scaling").values()
                return (folded(brief(run["hardware"]), scaling_report.table(run)) for run in runs)
            case "tasks":
                return task_sections(kept)
        return table_sections(kept.tables(what))

    def filled(mark: re.Match[str]) -> str:
        return mark[1] + "".join(f"\n{part.strip()}\n" for part in parts_for(mark[2]) if part) + "\n"

    page.write_text(MARKED.sub(filled, text), encoding="utf-8")


def marks_on(page: Path) -> list[str]:
    return [what for _, what in MARKED.findall(page.read_text(encoding="utf-8"))]


def require_one_place_each(records: list[Record], pages: list[Path]) -> None:
    marks = (mark for page in pages for mark in marks_on(page))
    places = Counter(id(table) for mark in marks for _, table in Kept({}, records).tables(mark))
    for record in records:
        for table in (table for table in record.tables if places[id(table)] != 1):
            mark = f"<!-- results {record.benchmark} {table.title} -->"
            raise SystemExit(f"exactly one page must have the mark {mark}, or that without its title")


def publish(json_files: list[Path], root: Path) -> None:
    folder = root / "docs" / "results"
    pages = [page for page in [root / "README.md", *root.glob("docs/performance*.md")] if page.exists()]
    copies = {}
    for file in json_files:
        results = json.loads(file.read_bytes())
        if results.get("failures"):
            raise SystemExit(f"{file.name} failed its checks, so its figures do not count")
        if "tables" in results:
            require_one_place_each([Record.read(file)], pages)
        copies[folder / ("tables" if "tables" in results else "") / file.name] = file.read_bytes()
    for copy, contents in copies.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(contents)

    kept = Kept.read(folder)
    require_one_place_each(kept.records, pages)
    for page in pages:
        rewrite(page, kept, folder)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument(
        "results", nargs="*", type=Path, metavar="NAME.json", help="replaces a run of that name"
    )


def main(arguments: argparse.Namespace) -> None:
    publish(arguments.results, Path(__file__).parents[1])
