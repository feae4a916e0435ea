"""Sparse matrix products on CPUs and NVIDIA GPUs, for SciPy, CuPy and PyTorch.

>>> import rowmill, scipy.sparse as sp
>>> a = sp.csr_array([[1.0, 2.0], [0.0, 3.0]])
>>> rowmill.multiply(a, a).toarray()
array([[1., 8.],
       [0., 9.]])
"""

from importlib import import_module as _import_module
from types import ModuleType as _ModuleType

from . import batched, columns
from ._algebra import hstack, vstack
from ._blocks import multiply_in_blocks, triple_product_in_blocks
from ._devices import devices, release_memory
from ._matrix import Matrix
from ._native import version as _version
from ._neighbours import nearest, within
from ._options import Options
from ._plans import Plan, TripleProductPlan
from ._products import Size, estimate, multiply, sampled, top_k, triple_product

__version__: str = _version
__all__ = [
    "Matrix",
    "Options",
    "Plan",
    "Size",
    "TripleProductPlan",
    "batched",
    "columns",
    "devices",
    "estimate",
    "hstack",
    "multiply",
    "multiply_in_blocks",
    "nearest",
    "release_memory",
    "sampled",
    "top_k",
    "triple_product",
    "triple_product_in_blocks",
    "vstack",
    "within",
]


def __getattr__(name: str) -> _ModuleType:
    """`rowmill.sklearn` and `rowmill.dask` import those packages, so they wait until they are used."""
    if name not in ("dask", "sklearn"):
        raise AttributeError(f"module 'rowmill' has no attribute {name!r}")
    return _import_module(f"rowmill.{name}")
