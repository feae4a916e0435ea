"""A matrix that rowmill holds itself, and how it takes part in a call."""

from __future__ import annotations

import numbers
import weakref
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from . import _algebra
from ._arrays import HOST, NUMPY, Array, DType, Library, cupy_library, pytorch_library
from ._devices import chosen_device, executor_on, name_of
from ._errors import Field
from ._formats import adopted, sparse_like, triplets_like
from ._fp_mode import in_default_fp_mode
from ._hypersparse import MAX_OFFSETS_PER_ENTRY, renumber
from ._native import Csr, Executor, Op
from ._operands import Operand
from ._options import Options, Scalar, Sparse, read_options
from ._snapshots import guard
from ._values import BOOL, NAMES, UINT64, Arithmetic, arithmetic_of, holder_of

if TYPE_CHECKING:
    from typing_extensions import Unpack

# Offsets let a product read only the rows of B that it needs, which is worth up to 4 GB of them.
_MAX_EMPTY_ROWS = 2**29


def _is_tall(rows: int, entries: int) -> bool:
    return rows > _MAX_EMPTY_ROWS and rows > MAX_OFFSETS_PER_ENTRY * entries


class Matrix:
    """A checked and sorted copy of a sparse matrix, in CSR, that stays on a device and never changes.

    Every call takes one for any operand, beside matrices of any one library, and neither checks, sorts nor
    copies it again. The call runs on its GPU, if it is on one. A product whose first operand is a `Matrix`
    is a `Matrix`, on the device that computed it. A GPU needs neither CuPy nor PyTorch.

    `device` and `type` are those of `multiply`. By default the matrix stays where it is, and keeps its type.

    `repeats` says how the values at one position become one: "sum", "min" or "max". By default they are
    summed, and the matrix remembers it, since the additions min and max must then refuse it.

    It has the operators of SciPy's sparse arrays: `@`, `+`, `-`, element-wise `*`, `/`, `**` and `abs`, and
    their indexing by rows or columns. Each gives a new `Matrix` on the same device. Unlike SciPy's, an entry
    that cancels stays, and an integer that does not fit is an `OverflowError`.

    >>> a = sp.csr_array([[1.0, 2.0], [0.0, 3.0]])
    >>> held = rowmill.Matrix(a, device="cpu")
    >>> rowmill.multiply(held, a)
    <rowmill.Matrix: 2 x 2, 3 entries of float64, on cpu>
    >>> rowmill.multiply(held, held.T).to_scipy().toarray()
    array([[5., 6.],
           [6., 9.]])
    >>> (held @ held - 2 * held)[[1, 0]].toarray()
    array([[ 0.,  3.],
           [-1.,  4.]])
    """

    ndim = 2
    __array_ufunc__ = None  # So NumPy's operators hand over to this class's.

    __slots__ = (
        "__weakref__",
        "_copies",
        "_csr",
        "_device",
        "_dtype",
        "_is_all_true",
        "_original",
        "_rows",
        "_wide",
    )
    _csr: Csr  # A prepared matrix of the library, whose values have the type that holds `_dtype`.
    _rows: tuple[int, Array] | None  # If it is tall, how many rows it has, and which of them `_csr` has.
    _copies: dict[str, Matrix]  # `T`, and other types, from when they are first needed.
    _original: weakref.ref[Matrix] | None  # The matrix whose transpose it is.
    _device: int
    _dtype: DType
    _is_all_true: bool  # It is of bool, and known to store no False.
    _wide: bool

    @in_default_fp_mode
    def __init__(
        self,
        matrix: Sparse,
        *,
        device: str | None = None,
        type: Any = None,
        repeats: Literal["sum", "min", "max"] | None = None,
    ) -> None:
        source = operand_of("the matrix", matrix)
        if source.is_vector:
            raise ValueError("the matrix is a vector: reshape it to a row or a column")
        options = read_options({"type": type, "repeats": repeats})
        arithmetic, source.repeats = arithmetic_of(options.get("type", source.dtype)), options.get("repeats")
        target = chosen_device(device, source.device)
        here = executor_on(source.device, source.library)
        guard(source, here)
        rows = None
        if _is_tall(source.shape[0], source.entries) and (
            source.by_columns or source.format in ("coo", "dok", "dia")
        ):
            rows = source.shape[0], renumber([(source, 0)])
        try:
            csr = source.load(here, arithmetic)
            if arithmetic.narrowed_to and arithmetic.result is not BOOL and csr.nnz < source.entries:
                csr.require_fit(here, arithmetic.narrowed_to, "", 0)  # Sums of repeats may not.
            if target != source.device:
                there = executor_on(target, source.library)
                csr, here = csr.moved(here if target == HOST else there), there
            if repeats or not (source.by_columns or csr.check_sorted(here)):
                csr = csr.sorted(here, source.repeats)
            if source.by_columns:
                csr = csr.transposed(here, None)
        except (TypeError, ValueError, OverflowError) as failure:
            source.name_in(failure)
            raise
        is_all_true = arithmetic.result is BOOL and source.is_all_true()
        self._hold(csr, here, arithmetic.result, source.wide, is_all_true)
        self._rows = rows
        if rows and not source.resident and (summed := csr.summed_repeat):
            csr.summed_repeat = int(rows[1][summed[0]]), summed[1]

    def _hold(self, csr: Csr, made_on: Executor, dtype: DType, wide: bool, is_all_true: bool) -> Matrix:
        # What products derive from it comes later, so from no stream, allocator or threads of one call.
        csr.prepare(made_on, executor_on(made_on.device, NUMPY))
        self._csr, self._device, self._dtype = csr, made_on.device, dtype
        self._wide, self._is_all_true = wide, is_all_true
        self._copies = {}
        self._rows = self._original = None
        return self

    @property
    def shape(self) -> tuple[int, int]:
        """Its rows and columns."""
        return self._rows[0] if self._rows else self._csr.rows, self._csr.cols

    @property
    def nnz(self) -> int:
        """The entries that it stores, zeros too."""
        return self._csr.nnz

    @property
    def dtype(self) -> DType:
        """NumPy's type of its values."""
        return self._dtype

    @property
    def device(self) -> str:
        """As `devices()` names it."""
        return name_of(self._device)

    @property
    def T(self) -> Matrix:
        """The transpose, on the same device. It is made once, and kept."""
        if self._original and (original := self._original()) is not None:
            return original
        if "T" not in self._copies and (self._rows or _is_tall(self.shape[1], self.nnz)):
            summed = self._csr.summed_repeat
            self._copies["T"] = _restored(self.to_scipy().T, self.device, summed and (summed[1], summed[0]))
        transpose = self._copy("T", lambda on: self._csr.transposed(on, None), self._dtype)
        transpose._original = weakref.ref(self)
        return transpose

    def _copy(self, name: str, make: Callable[[Executor], Csr], dtype: DType) -> Matrix:
        if name not in self._copies:
            here = executor_on(self._device, NUMPY)
            is_all_true = self._is_all_true and dtype == BOOL
            self._copies.setdefault(name, holding(make(here), here, dtype, self._wide, is_all_true))
        return self._copies[name]

    @property
    def nbytes(self) -> int:
        """Of its offsets, columns and values as it holds them: narrow integers take 8 bytes, and bool 4."""
        return self._csr.bytes + (self._rows[1].nbytes if self._rows else 0)

    def __sizeof__(self) -> int:
        """With all that it keeps for products: transposes, norms and indexes. Dask goes by this."""
        kept = sum(map(Matrix.__sizeof__, tuple(self._copies.values())))
        return object.__sizeof__(self) + self.nbytes - self._csr.bytes + self._csr.prepared_bytes + kept

    def __matmul__(self, other: Any) -> Any:
        from ._products import multiply

        return multiply(self, other) if _algebra.is_factor(other) else NotImplemented

    def __rmatmul__(self, other: Any) -> Any:
        from ._products import multiply

        return multiply(other, self) if _algebra.is_factor(other) else NotImplemented

    def __add__(self, other: Any) -> Any:
        return _algebra.combined(Op.plus, self, other)

    def __radd__(self, other: Any) -> Any:
        return _algebra.combined(Op.plus, self, other, reflected=True)

    def __sub__(self, other: Any) -> Any:
        return _algebra.combined(Op.minus, self, other)

    def __rsub__(self, other: Any) -> Any:
        return _algebra.combined(Op.minus, self, other, reflected=True)

    def __mul__(self, other: Any) -> Any:
        return _algebra.combined(Op.times, self, other)

    def __rmul__(self, other: Any) -> Any:
        return _algebra.combined(Op.times, self, other, reflected=True)

    def __truediv__(self, other: Any) -> Any:
        return _algebra.combined(Op.divide, self, other)

    def __neg__(self) -> Matrix:
        return _algebra.negated(self)

    def __abs__(self) -> Matrix:
        return _algebra.magnitudes(self)

    def __pow__(self, exponent: Scalar) -> Matrix:
        return self.power(exponent)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, numbers.Number) or _algebra.is_factor(other):
            raise TypeError("a Matrix has no element-wise comparison: use equals, or select for some entries")
        return NotImplemented

    __hash__ = object.__hash__

    def __bool__(self) -> bool:
        raise ValueError("the truth of a Matrix is ambiguous: test its nnz")

    def __getitem__(self, key: Any) -> Any:
        return _algebra.indexed(self, key)

    def multiply(self, other: Any) -> Matrix:
        """`self * other`: element-wise with a matrix, or by a number, or by a broadcast row or column.

        >>> m = rowmill.Matrix(sp.csr_array([[1, -2], [0, 3]]))
        >>> m.multiply([10, 100]).toarray()
        array([[  10, -200],
               [   0,  300]])
        """
        return _algebra.required(Op.times, self, other)

    def minimum(self, other: Any, *, explicit: bool = False) -> Matrix:
        """Element-wise, where an entry that is not stored is 0. A number below 0 fills the matrix.

        If it is `explicit`, an entry that only one of two matrices stores is kept as it is.

        >>> m = rowmill.Matrix(sp.csr_array([[1, -2], [0, 3]]))
        >>> m.minimum(m.T).toarray()
        array([[ 1, -2],
               [-2,  3]])
        """
        return _algebra.required(Op.min, self, other, explicit)

    def maximum(self, other: Any, *, explicit: bool = False) -> Matrix:
        """Element-wise, on the terms of `minimum`. A number above 0 fills the matrix.

        >>> m = rowmill.Matrix(sp.csr_array([[1, -2], [0, 3]]))
        >>> m.maximum(0).toarray()
        array([[1, 0],
               [0, 3]])
        """
        return _algebra.required(Op.max, self, other, explicit)

    def power(self, n: Scalar, dtype: Any = None) -> Matrix:
        """Raises each stored entry. Complex values take only whole exponents, and integers no negative one.

        >>> m = rowmill.Matrix(sp.csr_array([[1, -2], [0, 3]]))
        >>> m.power(2).toarray()
        array([[1, 4],
               [0, 9]])
        """
        return _algebra.raised(self, n, dtype)

    def sum(self, axis: int | None = None, *, keepdims: bool = False) -> Any:
        """A NumPy vector of the sums along an axis, by rising index; or else the sum of the rows' sums.

        With `keepdims` they stay on the device, as a `Matrix` of one row or column for `*` and `/`.

        >>> m = rowmill.Matrix(sp.csr_array([[1, -2], [0, 3]]))
        >>> m.sum(axis=0), int(m.sum())
        (array([1, 1]), 2)
        >>> (m / abs(m).sum(axis=1, keepdims=True)).toarray().round(2)
        array([[ 0.33, -0.67],
               [ 0.  ,  1.  ]])
        """
        return _algebra.reduced(Op.plus, self, axis, keepdims)

    def max(self, axis: int | None = None, *, explicit: bool = False, keepdims: bool = False) -> Any:
        """The greatest element, or along an axis a 1-D `coo_array` of them, as in SciPy.

        Zeros that are not stored count, unless it is `explicit`. `keepdims` is that of `sum`.

        >>> m = rowmill.Matrix(sp.csr_array([[1, -2], [0, 3]]))
        >>> m.max(axis=1).toarray()
        array([1, 3])
        """
        return _algebra.reduced(Op.max, self, axis, keepdims, explicit)

    def min(self, axis: int | None = None, *, explicit: bool = False, keepdims: bool = False) -> Any:
        """The least element, on the terms of `max`.

        >>> m = rowmill.Matrix(sp.csr_array([[1, -2], [0, 3]]))
        >>> m.min(axis=1).toarray(), m.min(axis=1, explicit=True).toarray()
        (array([-2,  0]), array([-2,  3]))
        """
        return _algebra.reduced(Op.min, self, axis, keepdims, explicit)

    def diagonal(self, k: int = 0) -> Array:
        """A NumPy vector of the elements (i, i + k).

        >>> m = rowmill.Matrix(sp.csr_array([[1, -2], [0, 3]]))
        >>> m.diagonal(), m.diagonal(1)
        (array([1, 3]), array([-2]))
        """
        return _algebra.diagonal_of(self, k)

    def astype(self, dtype: Any) -> Matrix:
        """With values of another type. Fractions are cut off; a value that does not fit is an error.

        >>> m = rowmill.Matrix(sp.csr_array([[1, -2], [0, 3]]))
        >>> (m / 2).astype(np.int8).toarray()
        array([[ 0, -1],
               [ 0,  1]], dtype=int8)
        """
        return _algebra.converted(self, dtype)

    def toarray(self) -> Array:
        """A dense copy, in NumPy.

        >>> rowmill.Matrix(sp.eye_array(2)).toarray()
        array([[1., 0.],
               [0., 1.]])
        """
        return _algebra.to_array(self)

    def equals(self, other: Sparse) -> bool:
        """Whether both have one shape, store the same positions, and have equal values there, or both NaN.

        >>> m = rowmill.Matrix(sp.csr_array([[1, -2], [0, 3]]))
        >>> m.equals(m.T.T), m.equals(m + 0 * m.T)
        (True, False)
        """
        return _algebra.are_equal(self, other)

    def select(self, **options: Unpack[Options]) -> Matrix:
        """The entries that these options of `multiply` keep, by the same rules and in the same order.

        It takes `mask`, `complement_mask`, `triangle`, `drop_diagonal`, `threshold`, `relative_to`,
        `drop_zeros`, `top_k`, `smallest`, `per`, `memory_limit` and `threads`.

        >>> m = rowmill.Matrix(sp.csr_array([[1, -2], [0, 3]]))
        >>> m.select(top_k=1, smallest=True).toarray()
        array([[ 0, -2],
               [ 0,  3]])
        """
        return _algebra.selected(self, options)

    def to_scipy(self) -> Sparse:
        """A copy on the host, as a `csr_array`; or in COO, if most of more than 2²⁹ rows are empty.

        >>> m = rowmill.Matrix(sp.csr_array([[1.0, 2.0], [0.0, 3.0]]))
        >>> m.to_scipy().indices.tolist()
        [0, 1, 1]
        """
        copy = self._copy_for(NUMPY, HOST)
        if not self._rows:
            return copy
        positions = np.repeat(self._rows[1], np.diff(copy.indptr)), copy.indices
        listed = import_module("scipy.sparse").coo_array((copy.data, positions), self.shape)
        listed.has_canonical_format = True
        return listed

    def to_cupy(self) -> Sparse:
        """A copy on its GPU, or on the current one if it is on the host, as a `csr_matrix`.

        >>> m = rowmill.Matrix(sp.csr_array([[1.0, 2.0], [0.0, 3.0]]))
        >>> m.to_cupy().data  # doctest: +SKIP
        array([1., 2., 3.])
        """
        if self._dtype.kind in "iu":
            raise TypeError('CuPy\'s sparse matrices hold no integers: make the Matrix with type="f64"')
        return self._exported(cupy_library(), chosen_device("cuda", self._device))

    def to_torch(self) -> Sparse:
        """A copy on its device, as a tensor in CSR.

        >>> m = rowmill.Matrix(sp.csr_array([[1.0, 2.0], [0.0, 3.0]]))
        >>> m.to_torch().values().tolist()  # doctest: +SKIP
        [1.0, 2.0, 3.0]
        """
        library = pytorch_library()
        if self._device != HOST and not library.module.cuda.is_available():
            raise ValueError('this PyTorch cannot use a GPU: copy the matrix with device="cpu" first')
        return self._exported(library, self._device)

    def _exported(self, library: Library, device: int, kind: type = object) -> Sparse:
        return (
            triplets_like(library, device, self.to_scipy())
            if self._rows
            else self._copy_for(library, device, kind)
        )

    def _copy_for(self, library: Library, device: int, kind: type = object) -> Sparse:
        """Of `_csr`, as an array or a matrix, whichever `kind` is."""
        there, shape = executor_on(device, library), (self._csr.rows, self._csr.cols)
        if device == self._device:
            csr = self._csr.copied(there)
        else:
            csr = self._csr.moved(executor_on(self._device, library) if device == HOST else there)
        there.fence()  # This matrix may be freed on another stream.
        if narrowed_to := arithmetic_of(self._dtype).narrowed_to:
            csr.narrow(there, narrowed_to, "", 0)
        offsets, columns, values = adopted(csr, there, there, library, self._wide)
        return sparse_like(kind, library, "csr", shape, offsets, columns, library.cast(values, self._dtype))

    def __repr__(self) -> str:
        rows, cols = self.shape
        return f"<rowmill.Matrix: {rows} x {cols}, {self.nnz} entries of {self._dtype}, on {self.device}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self.to_scipy(), self.device, self._csr.summed_repeat)


def _restored(matrix: Sparse, device: str, summed: tuple[int, int] | None = None) -> Matrix:
    """Pickles name this function."""
    restored = Matrix(matrix, device=device)
    if summed:
        restored._csr.summed_repeat = summed
    return restored


def holding(csr: Csr, made_on: Executor, dtype: DType, wide: bool, is_all_true: bool) -> Matrix:
    """Takes over a sorted matrix."""
    return Matrix.__new__(Matrix)._hold(csr, made_on, dtype, wide, is_all_true)


class Resident(Operand):
    """A `Matrix` as an operand. It belongs to no library, and has no arrays to lend."""

    resident = True
    has_arrays = False
    kind = Matrix
    library = NUMPY
    format = "csr"
    is_vector = False
    block = None

    def __init__(self, name: str, matrix: Matrix) -> None:
        self.name = name
        self.origin = self._matrix = matrix
        self.shape, self.entries = (matrix._csr.rows, matrix._csr.cols), matrix._csr.nnz
        self.device, self.dtype = matrix._device, matrix._dtype
        self.wide = matrix._wide

    def load(self, executor: Executor, arithmetic: Arithmetic | None, merged: bool = False) -> Csr:
        """On the executor's device."""
        matrix = self._matrix
        csr = matrix._csr
        if arithmetic and arithmetic.reads_values and self._must_convert(arithmetic):
            name = NAMES[arithmetic.computed] + " exact" * arithmetic.exact
            csr = matrix._copy(name, lambda on: self._converted(on, arithmetic), arithmetic.computed)._csr
        if executor.device == self.device:
            return csr
        return csr.moved(executor_on(self.device, NUMPY) if executor.device == HOST else executor)

    def _must_convert(self, arithmetic: Arithmetic) -> bool:
        if self.dtype == UINT64:
            return not arithmetic.unsigned
        return holder_of(self.dtype) != arithmetic.computed

    def _converted(self, executor: Executor, arithmetic: Arithmetic) -> Csr:
        if self.dtype == UINT64:
            # The native layer would take values of 2⁶³ or more for negative ones.
            return self.with_arrays().load(executor, arithmetic)
        if arithmetic.exact:
            self._matrix._csr.require_exact_reals(executor)
        return self._matrix._csr.converted(executor, NAMES[arithmetic.computed])

    def with_arrays(self) -> Operand:
        return HostCopy(self.name, self._matrix)

    def is_all_true(self) -> bool:
        return self._matrix._is_all_true


class HostCopy(Operand):
    """A `Matrix` as an operand, by way of a copy in SciPy's arrays."""

    resident = True

    def __init__(self, name: str, matrix: Matrix) -> None:
        super().__init__(name, matrix.to_scipy())
        self.kind, self.device, self.wide = Matrix, matrix._device, matrix._wide
        self._summed_repeat = matrix._csr.summed_repeat

    def load(self, executor: Executor, arithmetic: Arithmetic | None, merged: bool = False) -> Csr:
        """On the executor's device."""
        csr = super().load(executor_on(HOST, NUMPY), arithmetic, merged)
        if (at := self._summed_repeat) and arithmetic and arithmetic.reads_values:
            csr.summed_repeat = (at[1], at[0]) if self.by_columns else at
        return csr if executor.device == HOST else csr.moved(executor)

    def as_given(self, field: Field, transposed: bool) -> Field:
        """Its entries were checked, so the one position that an error can name is that."""
        return field.at(*self._summed_repeat) if self._summed_repeat else super().as_given(field, transposed)


def operand_of(name: str, matrix: Sparse) -> Operand:
    if not isinstance(matrix, Matrix):
        return Operand(name, matrix)
    return HostCopy(name, matrix) if matrix._rows else Resident(name, matrix)
