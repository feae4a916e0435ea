"""Makes the table of a run that timed reuse, transposes, top 10, blocks or triangles."""

import copy
from collections.abc import Iterator

from report import footer, versions_of
from results import ROWMILL, Column, Product, Results, Run, mean_speed_up, speed_up
from tables import milliseconds, table_of
from tasks import TASKS, Task


def memory_cells(task: str, product: Product, ours: Run) -> dict[str, str]:
    if task == "reuse":
        matrices = product["operand_bytes"] + ours["result_bytes"]
        return {"plan / (A + B + C)": f"{ours['peak_bytes'] / matrices:.2f}"}
    return {
        "workspace, MB": f"{(ours['peak_bytes'] - ours['result_bytes']) / 1e6:.1f}",
        "operands, MB": f"{product['operand_bytes'] / 1e6:.1f}",
    }


def cells_of(task: str, product: Product, peers: list[Column]) -> dict[str, str]:
    ours = ROWMILL.best(product)
    cells = {"product": product["name"], "entries of C": f"{ours['nnz']:,}" if ours else ""}
    for column in [ROWMILL, *peers]:
        run = column.best(product)
        cells[column.title] = milliseconds(run["seconds"]) if run else "fails"
    for rival in (column for column in peers if column.rival):
        ratio = speed_up(product, [rival])
        cells[f"over {rival.title}"] = f"{ratio:.2f}" if ratio else ""
    return cells | (memory_cells(task, product, ours) if ours else {})


def table(results: Results) -> str:
    products = results["products"]
    ran = {run["library"] for product in products for run in product["runs"]}
    peers = [column for column in TASKS[results["task"]].columns if column.library in ran]
    rows = [cells_of(results["task"], product, peers) for product in products]
    means = {
        f"over {column.title}": f"**{mean[0]:.2f}**"
        for column in peers
        if column.rival and (mean := mean_speed_up(products, [column]))
    }
    if means and len(rows) > 1:
        rows.append({"product": "geometric mean", **means})
    versions = versions_of(results, [ROWMILL, *(peer for peer in peers if "rowmill" not in peer.library)])
    caption = f"{results['hardware']}; {versions}; {results['date']}. Milliseconds, then speed-ups."
    if "peers_hardware" in results:
        caption += f" GraphBLAS ran on {results['peers_hardware']}."
    return "\n\n".join([caption, table_of(rows), *footer(results)]) + "\n"


def with_graphblas(on_gpu: Results, on_cpu: Results) -> Results:
    """Sets a GPU's triangles against GraphBLAS's in another run, if that had the same results."""
    theirs = {product["digest"]: product["runs"] for product in on_cpu["products"]}
    if "graphblas" not in on_cpu["versions"] or any(p["digest"] not in theirs for p in on_gpu["products"]):
        return on_gpu
    joined = copy.deepcopy(on_gpu)
    joined["peers_hardware"] = on_cpu["hardware"]
    joined["versions"]["graphblas"] = on_cpu["versions"]["graphblas"]
    for product in joined["products"]:
        product["runs"] += [run for run in theirs[product["digest"]] if run["library"] == "graphblas"]
    return joined


def by_task(runs: list[Results]) -> Iterator[tuple[Task, list[Results]]]:
    """Every task that has a run, the GPU's first."""
    for name, task in TASKS.items():
        on_gpu, on_cpu = (
            [results for results in runs if (results["task"], results["device"]) == (name, device)]
            for device in ("cuda", "cpu")
        )
        if name == "triangles" and on_cpu:
            on_gpu = [with_graphblas(results, on_cpu[0]) for results in on_gpu]
        if on_gpu or on_cpu:
            yield task, on_gpu + on_cpu


def ratios(results: Results) -> Iterator[tuple[str, float]]:
    """Each product's speed-up over the other libraries."""
    peers = [one for one in TASKS[results["task"]].columns if one.rival and "rowmill" not in one.library]
    for product in results["products"]:
        if ratio := speed_up(product, peers):
            yield product["name"], ratio
