"""The error for an operand of a kind that rowmill does not take. Nothing here imports its package."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ._arrays import is_dense

_ONLY_FIRST = (
    "only the first operand of multiply, multiply_in_blocks, top_k and nearest(queries, data, k) "
    "is read in blocks"
)

# By a class's package, or by that and its name. `{0}` is the operand.
_CONVERSIONS = {
    "dask": "give it to rowmill.dask, or load it with {0}.compute()",
    "sparse": "convert it with {0}.to_scipy_sparse()",
    "sparse.DOK": "convert it with {0}.to_coo().to_scipy_sparse()",
    "graphblas": "convert it with graphblas.io.to_scipy_sparse({0})",
    "anndata": (
        "load it with {0}.to_memory(), or open it for rowmill.dask with anndata.experimental.read_elem_lazy; "
        f"{_ONLY_FIRST}, if it is in CSR"
    ),
    "anndata.AnnData": "pass its matrix, {0}.X",
    "anndata.Raw": "pass its matrix, {0}.X",
    "pandas": "convert it with {0}.sparse.to_coo() if it is sparse, or else {0}.to_numpy()",
    "xarray": "pass its array, {0}.data",
    "h5py": "load it with {0}[...]",
    "zarr": "load it with {0}[...]",
    "numpy.MaskedArray": "convert it with {0}.filled(0)",
    "builtins.list": "convert numbers with scipy.sparse.csr_array({0}), or pass blocks of rows as iter({0})",
}


def packages_of(thing: object) -> list[str]:
    """Of its class, and of those that it derives from."""
    return [base.__module__.partition(".")[0] for base in type(thing).__mro__]


def _described(thing: Any) -> tuple[str, str]:
    """What it is, and the advice for it, if any."""
    kind, packages = type(thing), packages_of(thing)
    keys = [f"{packages[0]}.{kind.__name__}", *packages]
    advice = next((_CONVERSIONS[key] for key in keys if key in _CONVERSIONS), "")
    if is_dense(thing):
        what = f"a dense {kind.__name__}"
        advice = "convert it with scipy.sparse.csr_array({0})" if isinstance(thing, np.ndarray) else ""
    else:
        what = (
            kind.__name__ if packages[0] == "builtins" else f"{kind.__name__.lstrip('_')} from {packages[0]}"
        )
    if not advice and hasattr(thing, "tocsr"):
        advice = "convert it with {0}.tocsr()"
    if isinstance(thing, Iterator):
        advice = "stack its blocks with scipy.sparse.vstack; " + _ONLY_FIRST
    return what, advice


def _variable(name: str) -> str:
    return "block" if name.startswith("each block") else name.removeprefix("the ").lower()


def refusal(name: str, thing: Any) -> TypeError:
    what, advice = _described(thing)
    return TypeError(
        f"{name} must be a sparse array, matrix or tensor of SciPy, CuPy or PyTorch, not {what}"
        + (advice and ": " + advice.format(_variable(name)))
    )


def chunk_refusal(name: str, chunk: Any) -> TypeError:
    """For a Dask array, which has none of its chunks' methods."""
    (what, advice), array = _described(chunk), _variable(name)
    message = f"the chunks of {name} must be sparse matrices of SciPy or CuPy, not {what}"
    if isinstance(chunk, np.ndarray) or "to_scipy_sparse" in advice:
        converted = advice.removeprefix("convert it with ").format("chunk")
        converted += "" if is_dense(chunk) else ".tocsr()"
        meta = f"scipy.sparse.csr_array((0, 0), dtype={array}.dtype)"
        message += f": convert them with {array}.map_blocks(lambda chunk: {converted}, meta={meta})"
    if name == "B" and isinstance(chunk, np.ndarray):
        message += "; multiply also takes a dense B in memory, b.compute()"
    return TypeError(message)
