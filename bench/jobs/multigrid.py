"""The whole set-up of pyamg's smoothed aggregation, with SciPy's products and with rowmill's."""

import runpy
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from jobs import Row, Settings, compared, peer, require
from tables import milliseconds
from timer import best_after_warm_up

EXAMPLE = Path(__file__).parents[2] / "examples" / "python" / "multigrid.py"


def timed_set_up(
    settings: Settings, example: dict[str, Any], problem: tuple[Any, Any], multiply: Callable[[Any, Any], Any]
) -> tuple[float, float, object]:
    """The best seconds of the whole and of its products, and the solver's levels and iterations."""
    in_products: list[float] = []

    def timed_product(a: Any, b: Any) -> Any:
        start = time.perf_counter()
        c = multiply(a, b)
        in_products[-1] += time.perf_counter() - start
        return c

    def set_up() -> Any:
        in_products.append(0)
        return example["set_up"](*problem)

    with example["products_by"](timed_product):
        seconds, solver = settings.timed(set_up)
    return seconds, best_after_warm_up(in_products), example["summary"](solver)


def rows(settings: Settings) -> Iterator[Row]:
    gallery = peer("pyamg").gallery
    example = runpy.run_path(str(EXAMPLE))
    ours = partial(example["product"], device=settings.device, threads=settings.threads)
    poisson, elasticity = (30, 20) if settings.small else (700, 350)
    for name, problem in (
        (f"Poisson, {poisson}²", (gallery.poisson((poisson, poisson), format="csr"), None)),
        (f"elasticity, {elasticity}²", gallery.linear_elasticity((elasticity, elasticity))),
    ):
        theirs, their_products, expected = timed_set_up(settings, example, problem, example["scipys_matmul"])
        seconds, our_products, found = timed_set_up(settings, example, problem, ours)
        require(found == expected, f"{name} has the levels and iterations {found}, not {expected}")
        yield {
            "job": f"set-up: {name}",
            **compared("pyamg", theirs, seconds),
            "SciPy's products (ms)": milliseconds(their_products),
            "rowmill's (ms)": milliseconds(our_products),
        }
