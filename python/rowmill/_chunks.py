"""Steps on chunks of operands that no one place holds whole. Together they have the whole product's bits."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._algebra import vstack
from ._arrays import HOST, NUMPY, Array, DType, Library, library_of
from ._calls import Call
from ._devices import chosen_device, executor_on
from ._fp_mode import in_default_fp_mode
from ._matrix import Matrix, holding, operand_of
from ._options import Sparse, read_options
from ._values import BOOL, INT64, MOST_INT64, NAMES, UINT64, arithmetic_for

_OF_RUNNING = ("threads", "memory_limit")

# They shape the sums. All other options apply to finished ones.
_OF_SUMS = ("semiring", "conjugate_a", "conjugate_b", "repeats", "type", "device")

_OF_JOINING = ("score", "threshold", "relative_to", "drop_zeros", "top_k", "smallest")


def some_of(options: Mapping[str, Any], names: Sequence[str]) -> dict[str, Any]:
    return {name: options[name] for name in names if name in options}


@in_default_fp_mode
def _multiply(a: Sparse, b: Sparse, **options: Any) -> Any:
    return Call({"A": a, "B": b}, options).form()


def _diagonal(size: int, value: Any, like: Matrix) -> Matrix:
    arrays = np.full(size, value, like.dtype), np.arange(size), np.arange(size + 1)
    return Matrix(import_module("scipy.sparse").csr_array(arrays, (size, size)), device=like.device)


def held(name: str, chunk: Sparse, options: Mapping[str, Any], device: str | None = None) -> Matrix:
    """A chunk as a `Matrix` that can be cut and stacked, which would forget that its repeats were summed."""
    operand_of(name, chunk)
    if isinstance(chunk, Matrix) and device in (None, chunk.device):
        matrix = chunk
    else:
        matrix = Matrix(chunk, device=device, repeats=options.get("repeats"))
    if matrix._csr.summed_repeat and name != "the mask":
        csr_array = import_module("scipy.sparse").csr_array
        rule = some_of(options, ("semiring", "repeats"))
        _multiply(matrix, csr_array((0, matrix.shape[1]), dtype=matrix.dtype), transpose_b=True, **rule)
    return matrix


class Kind(NamedTuple):
    """What results are made as: the class of the first operand, on its device."""

    kind: type
    device: int

    @staticmethod
    def of(matrix: Sparse) -> "Kind":
        operand = operand_of("A", matrix)
        return Kind(operand.kind, operand.device)

    @property
    def library(self) -> Library:
        return library_of(self.kind)

    def sparse(self, c: Matrix) -> Sparse:
        if self.kind is Matrix:
            return c
        if self.library.name == "CuPy" and c.dtype == INT64:  # Counts.
            c = c.astype(np.float64)
        return c._exported(self.library, self.device, self.kind)

    def dense(self, array: Array) -> Array:
        return self.library.from_host(array, self.device)


class Sums:
    """Aᵀ·B from blocks of the rows of both, in order.

    The sums S so far enter the next product as each entry's first term: [I; A]ᵀ·[S; B], where I has the
    multiplication's identity. So every entry takes its terms in the whole product's order.
    """

    def __init__(self, options: Mapping[str, Any]) -> None:
        """The options are the user's, without the transposes, and have no `score` or `progress`."""
        self._options = options
        self._semiring = read_options(options).get("semiring", "plus_times")
        self._sums: Matrix | None = None
        self._dtype: DType = INT64  # The result's.

    def __sizeof__(self) -> int:
        return object.__sizeof__(self) + self._sums.__sizeof__()

    def _in_type(self, a: Matrix, b: Matrix) -> tuple[Matrix, Matrix]:
        options = read_options(self._options)
        dtypes = (a.dtype, b.dtype, *([operand_of("D", options["add"]).dtype] if "add" in options else []))
        arithmetic = arithmetic_for(dtypes, options.get("type"), options, False)
        self._dtype = arithmetic.result
        if not arithmetic.reads_values:
            return a, b
        dtype = arithmetic.result if arithmetic.result in (BOOL, UINT64) else arithmetic.computed

        def converted(one: Matrix) -> Matrix:
            if one.dtype == dtype:
                return one
            return Matrix(one, type=dtype) if dtype in NAMES else one.astype(dtype)

        return (converted(a),) * 2 if a is b else (converted(a), converted(b))

    def _resumed(self) -> Matrix:
        assert self._sums is not None
        # 1·(∞ + i) is not ∞ + i.
        if self._sums.dtype.kind == "c" and not np.isfinite(self._sums.to_scipy().data).all():
            raise ValueError("complex sums over blocks of rows must stay finite, but one is infinite or NaN")
        return self._sums

    def _identity(self, size: int, like: Matrix) -> Matrix:
        is_real, is_signed = like.dtype.kind == "f", like.dtype.kind == "i"
        identities = {
            "plus": -0.0,
            "min": np.inf if is_real else MOST_INT64,
            "max": -np.inf if is_real else -MOST_INT64 - 1 if is_signed else 0,
        }
        return _diagonal(size, identities.get(self._semiring.partition("_")[2], 1), like)

    def add(self, a: Matrix, b: Matrix) -> None:
        a, b = self._in_type(a, b)
        names = (
            "semiring",
            "conjugate_a",
            "conjugate_b",
            "triangle",
            "mask",
            "complement_mask",
            *_OF_RUNNING,
        )
        options = {**some_of(self._options, names), "transpose_a": True}
        if self._sums is None or self._semiring == "plus_pair":
            self._sums = _multiply(a, b, add=self._sums, **options)
            return
        sums = self._resumed()
        if self._semiring.endswith("_first"):
            above = sums.T, self._identity(sums.shape[1], sums)
        else:
            identity = self._identity(sums.shape[0], sums)
            is_conjugated = sums.dtype.kind == "c" and options.get("conjugate_b")
            above = identity, _multiply(identity, sums, conjugate_b=True) if is_conjugated else sums
        a, b = vstack([above[0], a]), vstack([above[1], b])
        del above, sums
        self._sums = _multiply(a, b, **options)

    def finished(self, ranks: bool = False) -> Any:
        """A `Matrix`, or NumPy's array under `dense`. For `ranks` integers stay in int64."""
        assert self._sums is not None
        options = {name: value for name, value in self._options.items() if name not in _OF_SUMS}
        c, dtype = self._sums, INT64 if ranks and self._dtype.kind in "iu" else self._dtype
        if read_options(options).keys() - {"triangle", *_OF_RUNNING}:
            c = self._resumed()
            if options.get("dense") and c.dtype != dtype:
                c = c.astype(dtype)
            passing = self._semiring.partition("_")[0] + "_second"
            options["semiring"] = self._semiring if self._semiring in ("plus_times", "pattern") else passing
            if "add" in options:
                options.update(some_of(self._options, ("repeats", "type")))
            c = _multiply(_diagonal(c.shape[0], 1, c), c, **options)
        return c if c.dtype == dtype or not isinstance(c, Matrix) else c.astype(dtype)


def _on_host(matrix: Matrix) -> Matrix:
    return matrix if matrix._device == HOST else Matrix(matrix, device="cpu")


def joined(panels: Sequence[Matrix], options: Mapping[str, Any], are_all: bool) -> Matrix:
    """`join_panels` of rowmill/sparse/parts.hpp, on the host."""
    panels, host = [_on_host(one) for one in panels], executor_on(HOST, NUMPY, options.get("threads") or 0)
    rules = read_options(some_of(options, _OF_JOINING))
    c = _native.join_panels(host, [one._csr for one in panels], rules, are_all)
    return holding(c, host, panels[0].dtype, panels[0]._wide, is_all_true=False)


def ranking(best: Matrix, options: Mapping[str, Any], like: Kind) -> tuple[Array, Array]:
    """What `top_k` gives, from a result under the option `top_k`."""
    best = _on_host(best.astype(INT64) if best.dtype.kind in "biu" and best.dtype != INT64 else best)
    host = executor_on(HOST, NUMPY, options.get("threads") or 0)
    indices, scores = _native.rank_entries(host, best._csr, options["top_k"], bool(options.get("smallest")))
    return like.dense(NUMPY.adopt(indices, HOST)), like.dense(NUMPY.adopt(scores, HOST))


def resident_device(options: Mapping[str, Any], matrix: Sparse) -> str | None:
    """Where a matrix that many chunks meet is kept. On the host, each product may still go to a GPU."""
    asked = options.get("device")
    if asked in (None, "auto") or options.get("gpu_memory"):
        return None
    chosen_device(asked, operand_of("B", matrix).device)
    return str(asked)
