"""How a benchmark fails, and the checks of `product`: equal results, and rowmill's bound on memory."""

import math
import platform
from typing import Any

# Values are positive, so the order of additions moves the weighted sum by rounding alone. One term that is
# missing among a billion moves it a thousand times as far as this.
TOLERANCE = 1e-12
# These multiply other values, chosen to give the same weighted sum.
OTHER_TYPES = {"rowmill-f32": 1e-6, "rowmill-c128": 1e-11}

# The libraries that add in rowmill's order. SciPy's builds for other processors fuse multiply and add.
SAME_BITS = {"rowmill", "rowmill-cpu", "rowmill-plain", "rowmill-64", "rowmill-serial"} | (
    {"scipy"} if platform.machine() == "x86_64" else set()
)


def require(holds: object, what: str) -> None:
    """Ends the run before any result is written."""
    if not holds:
        raise SystemExit(f"check failed: {what}")


def memory_bound(result_bytes: int, operand_bytes: float) -> float:
    return 1.25 * result_bytes + operand_bytes + 16e6


def operand_bytes_of(product: dict[str, Any], library: str) -> float:
    """No more than the operands hold in that library's types."""
    return float(product["operand_bytes"] * (2 / 3 if library == "rowmill-f32" else 1))


def difference(run: dict[str, Any], ours: dict[str, Any], task: str) -> str | None:
    if run["nnz"] != ours["nnz"]:
        return f"has {run['nnz']} entries, and rowmill {ours['nnz']}"
    our_pattern, our_bits, our_sum = ours["digests"][0]
    tolerance = OTHER_TYPES.get(run["library"], TOLERANCE)
    for call, (pattern, bits, weighted_sum) in enumerate(run["digests"], 1):
        if pattern != our_pattern:
            return f"call {call} has another pattern than rowmill's first"
        if not math.isclose(float(weighted_sum), float(our_sum), rel_tol=tolerance):
            return f"call {call} has the weighted sum {weighted_sum}, and rowmill's first {our_sum}"
        if (run["library"] in SAME_BITS or task == "triangles") and bits != our_bits:
            return f"call {call} has other bits than rowmill's first"
        if run["library"] in OTHER_TYPES and bits != run["digests"][0][1]:
            return f"call {call} has other bits than its first"
    return None


def fault(run: dict[str, Any], ours: dict[str, Any], operand_bytes: float, task: str) -> str | None:
    is_rowmill = run["library"].startswith("rowmill")
    if "error" in run:
        return f"failed: {run['error']}" if is_rowmill else None
    if is_rowmill and task in ("product", "scaling"):
        bound = memory_bound(run["result_bytes"], operand_bytes)
        if run["peak_bytes"] > bound:
            return f"held {run['peak_bytes']} bytes, and the contract allows {bound:.0f}"
    return None if "error" in ours else difference(run, ours, task)


def failures(product: dict[str, Any], task: str = "product") -> list[str]:
    """What is wrong with a product's runs, of which rowmill's is the first. A peer may give up."""
    runs = [run for run in product["runs"] if (task, run["library"]) != ("top10", "rowmill-plain")]
    faults = [(run, fault(run, runs[0], operand_bytes_of(product, run["library"]), task)) for run in runs]
    found = [f"{product['name']}: {run['library']} ({run['method']}) {text}" for run, text in faults if text]
    if len(runs) > 1 and all("error" in run for run in runs[1:]):
        found.append(f"{product['name']}: no peer finished, so the result is not checked")
    return found
