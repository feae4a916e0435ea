"""Puts runs into the manual: keeps their JSON in docs/results, and from all that is there writes the tables
and plots of docs/performance.md, those of docs/performance-options.md and the headline of README.md.
"""

import argparse
import json
import re
import statistics
from pathlib import Path

import plot
import report
import scaling_report
import task_report
from results import GROUPS, Results, groups_of, rivals_of, rivals_title, speed_up
from tasks import TASKS


def replace_results(page: Path, text: str) -> None:
    between_marks = re.compile(r"(?<=<!-- results -->\n).*(?=<!-- /results -->)", re.DOTALL)
    changed, count = between_marks.subn(lambda _: text, page.read_text())
    if count != 1:
        raise SystemExit(f"{page} lacks the marks <!-- results --> and <!-- /results -->")
    page.write_text(changed)


def headline(runs: list[Results]) -> str:
    """A row for the named products of each machine's runs together, and one for its sweep."""
    rows = [["hardware", "products", "against", "mean speed-up", "least"]]
    together: dict[tuple[str, str, str], list[float]] = {}
    for results in runs:
        for product in results["products"]:
            if product["group"] != "limits" and (ratio := speed_up(product, rivals_of(results))):
                kind = GROUPS["sweep"] if product["group"] == "sweep" else "generated and real"
                together.setdefault((results["hardware"], kind, rivals_title(results)), []).append(ratio)
    for (hardware, kind, rivals), ratios in together.items():
        figures = [f"{statistics.geometric_mean(ratios):.2f}", f"{min(ratios):.2f}"]
        rows.append([hardware, f"{len(ratios)} {kind}", rivals, *figures])
    return report.markdown_table(rows, text_columns=3)


def publish(json_files: list[Path], root: Path) -> None:
    folder = root / "docs" / "results"
    texts = {file.name: file.read_text() for file in json_files}
    for name, text in texts.items():
        if json.loads(text)["failures"]:
            raise SystemExit(f"{name} failed its checks, so its figures do not count")
    folder.mkdir(exist_ok=True)
    for name, text in texts.items():
        (folder / name).write_text(text)

    kept = {file.stem: json.loads(file.read_text()) for file in folder.glob("*.json")}
    if not kept:
        raise SystemExit(f"{folder} holds no results")
    pages: dict[str, dict[str, Results]] = {"product": {}, "scaling": {}, "options": {}}
    for name in sorted(kept, key=lambda name: (kept[name]["device"] != "cuda", name)):
        pages.get(kept[name].get("task", "product"), pages["options"])[name] = kept[name]
    if pages["options"]:
        text = task_report.sections(list(pages["options"].values()))
        replace_results(root / "docs" / "performance-options.md", text)
    if pages["product"] or pages["scaling"]:
        publish_products(pages["product"], list(pages["scaling"].values()), root)


def publish_products(products: dict[str, Results], scaling: list[Results], root: Path) -> None:
    sections = []
    for name, results in products.items():
        plot.draw(results, root / "docs" / "results" / f"{name}.png")
        is_sweep = GROUPS["sweep"] in groups_of(results)
        picture = f"![{'Speed-ups' if is_sweep else 'Time and peak memory'}](results/{name}.png)"
        size = f"Workloads at the `{results['size']}` size; " if not is_sweep else "The sweep; "
        size += f"[every method's figures](results/{name}.json)."
        heading = results["hardware"] + ": the sweep" * is_sweep
        sections.append(f"### {heading}\n\n{picture}\n\n{size}\n{report.tables(results)}")
    if scaling:
        sections += [f"### {TASKS['scaling'].title}\n", *map(scaling_report.table, scaling)]
    replace_results(root / "docs" / "performance.md", "\n".join(sections) + "\n")
    if products:
        picture = f"![Time and peak memory](docs/results/{next(iter(products))}.png)"
        replace_results(root / "README.md", f"{headline(list(products.values()))}\n\n{picture}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "results", nargs="*", type=Path, metavar="NAME.json", help="replaces a run of that name"
    )
    publish(parser.parse_args().results, Path(__file__).parents[1])


if __name__ == "__main__":
    main()
