"""Reads figures out of the JSON that `product` writes."""

import statistics
from dataclasses import dataclass
from typing import Any

Results = dict[str, Any]
Product = dict[str, Any]
Run = dict[str, Any]


@dataclass(frozen=True)
class Column:
    """A library as tables and plots show it: the fastest of these methods."""

    title: str
    library: str
    methods: tuple[str, ...]
    rival: bool = False  # A parallel library that gives a sorted result, as rowmill does.

    def best(self, product: Product) -> Run | None:
        runs = [run for run in product["runs"] if run["library"] == self.library and "error" not in run]
        chosen = [run for run in runs if run["method"] in self.methods]
        return min(chosen, key=lambda run: run["seconds"], default=None)


ROWMILL = Column("rowmill", "rowmill", ("default",))
COLUMNS = [
    ROWMILL,
    Column("cuSPARSE", "cusparse", ("alg1", "alg2", "alg3"), rival=True),
    Column("MKL", "mkl", ("sorted",), rival=True),
    Column("MKL unsorted", "mkl", ("unsorted",)),
    Column("GraphBLAS", "graphblas", ("default", "gustavson"), rival=True),
    Column("SciPy", "scipy", ("sorted",)),
]
GROUPS = {
    "workloads": "generated workloads",
    "resized": "resized workloads",
    "everyday": "everyday shapes",
    "large": "large matrices from files",
    "files": "matrices from files",
    "sweep": "products of the sweep",
    "cliffs": "awkward shapes",
    "limits": "limits",
}


def columns_of(results: Results) -> list[Column]:
    ran = {run["library"] for product in results["products"] for run in product["runs"]}
    return [column for column in COLUMNS if column.library in ran]


def rivals_of(results: Results) -> list[Column]:
    """What the speed-up is taken against: the rivals that ran, or failing those, any peer."""
    peers = columns_of(results)[1:]
    return [column for column in peers if column.rival] or peers


def rivals_title(results: Results) -> str:
    titles = [column.title for column in rivals_of(results)]
    return ("the faster of " if len(titles) > 1 else "") + " and ".join(titles)


def groups_of(results: Results) -> dict[str, list[Product]]:
    groups = {title: [p for p in results["products"] if p["group"] == key] for key, title in GROUPS.items()}
    return {title: products for title, products in groups.items() if products}


def peak_of(run: Run) -> float:
    return float(run["peak_bytes"] / run["result_bytes"])


def speed_up(product: Product, rivals: list[Column], time: str = "seconds") -> float | None:
    """`time` names which of rowmill's times is set against the rivals' best."""
    ours = ROWMILL.best(product)
    theirs = [run["seconds"] for column in rivals if (run := column.best(product))]
    return float(min(theirs) / ours[time]) if ours and time in ours and theirs else None


def mean_speed_up(
    products: list[Product], rivals: list[Column], time: str = "seconds"
) -> tuple[float, float] | None:
    """The geometric mean and the least, over the products that both sides finished."""
    ratios = [ratio for product in products if (ratio := speed_up(product, rivals, time))]
    return (statistics.geometric_mean(ratios), min(ratios)) if ratios else None
