"""A user's matrix on its way to the native layer."""

from collections.abc import Callable
from math import prod

from ._arrays import HOST, NUMPY, Array, library_of
from ._devices import executor_on
from ._errors import Field, exception_of, restate
from ._formats import format_of, indices, stored_arrays
from ._native import Csr, Executor
from ._options import Sparse
from ._refusals import refusal
from ._values import BOOL, INT64, MOST_INT64, NAMES, UINT64, Arithmetic, holder_of


class Operand:
    """`shape` is always a matrix's: a vector is a row, until it is made a column."""

    resident = False  # Whether it is a `Matrix`.
    has_arrays = True  # Whether it has `stored`.
    repeats: str | None = None  # How `load` merges them, where it has to.
    labels: tuple[Array | None, ...] = None, None  # What its rows and columns stand for, once renumbered.
    by_columns = False
    read_format = staticmethod(format_of)
    read_arrays = staticmethod(stored_arrays)

    def __init__(self, name: str, matrix: Sparse) -> None:
        self.name = name
        kind: type = matrix.__class__
        self.kind = kind
        self.library = library = library_of(kind)
        self.format = self.read_format(matrix, library)
        if getattr(matrix, "fill_value", 0) != 0 and hasattr(matrix, "nnz"):
            raise ValueError(
                f"{name} has the fill value {matrix.fill_value}, but what a matrix does not store must be 0"
            )
        if not self.format:
            raise refusal(name, matrix)
        shape = tuple(matrix.shape)
        if len(shape) > 2:
            raise ValueError(f"{name} must be a matrix or a vector, but has shape {shape}")
        try:
            self.stored = stored = self.read_arrays(matrix, self.format, library)
            self.device = self.device_of_arrays = library.device(stored.values)
            self.dtype = library.dtype(stored.values)
            self.wide: bool = stored.first.itemsize == 8 or stored.second.itemsize == 8
        except (TypeError, ValueError) as failure:
            self.name_in(failure)
            raise
        except AttributeError as failure:
            raise TypeError(f"{name} holds something other than arrays: {failure}") from None
        self.origin: object = stored  # The same for an operand's twins.
        self.entries: int = prod(stored.values.shape)
        self.is_vector = len(shape) == 1
        self.shape: tuple[int, int] = (1, shape[0]) if self.is_vector else shape
        self.block: tuple[int, int] | None = matrix.blocksize if self.format == "bsr" else None
        self.by_columns = stored.layout == "csc"

    def again(self, name: str) -> "Operand":
        """The same matrix in another place of the product."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), name=name)
        return twin

    def make_column(self) -> None:
        self.shape = self.shape[1], 1
        self.by_columns = True

    def store_by_columns(self) -> None:
        """For triplets."""
        self.origin = self.stored = self.stored._replace(first=self.stored.second, second=self.stored.first)
        self.by_columns = True

    def with_arrays(self) -> "Operand":
        """One that has arrays."""
        return self

    def place(self) -> str:
        return "the CPU" if self.device == HOST else f"cuda:{self.device}"

    def is_all_true(self) -> bool:
        """For bool."""
        _, _, columns, values = self.stored
        with self.library.on(self.device_of_arrays):
            return bool(
                values.shape == columns.shape and self.library.module.count_nonzero(values) == len(values)
            )

    def as_given(self, field: Field, transposed: bool) -> Field:
        """A position in the matrix as it was renumbered, or in its transpose, as one in the user's."""
        if field.kind != "position":
            return field
        position = (field.column, field.row) if transposed else (field.row, field.column)
        pairs = zip(position, self.labels, strict=True)
        return field.at(*(index if labels is None else int(labels[index]) for index, labels in pairs))

    def name_in(self, failure: Exception) -> None:
        """For an error that speaks of its arrays alone."""
        restate(failure, lambda field: self.as_given(field, self.by_columns), self.name)

    def require_beside(self, other: "Operand") -> None:
        if other.library is not self.library and not (self.resident or other.resident):
            raise TypeError(
                f"{self.name} is from {self.library.name} and {other.name} from {other.library.name}: "
                "convert one of them first"
            )
        if other.device != self.device:
            raise ValueError(f"{self.name} is on {self.place()} and {other.name} on {other.place()}")

    def lend(self, executor: Executor, values: Array | None) -> Csr:
        """The stored pattern with these values; the transpose, if `by_columns`."""
        library, (layout, first, second, _) = self.library, self.stored
        rows, cols = self.shape[::-1] if self.by_columns else self.shape
        wide = layout == "coo" and (self.wide or library.dtype(first) != library.dtype(second))
        first, second = indices(first, library, wide), indices(second, library, wide)
        lent = library.lend(first), library.lend(second), None if values is None else library.lend(values)
        if layout == "coo":
            return Csr.from_triplets(executor, rows, cols, *lent, self.repeats)
        return Csr.borrow(rows, cols, *lent)

    def load(self, executor: Executor, arithmetic: Arithmetic | None, merged: bool = False) -> Csr:
        """What `lend` gives, with values to compute in, or with none. If `merged`, it has no repeats."""
        if arithmetic is None or not arithmetic.reads_values:
            return self.lend(executor, None)
        if self.dtype == arithmetic.computed and not merged:
            if self.library is NUMPY and self.stored.layout != "coo":
                rows, cols = self.shape[::-1] if self.by_columns else self.shape
                try:  # Nearly all arrays are fit as they are, and the native layer sees that soonest.
                    return Csr.borrow(rows, cols, *self.stored[1:])
                except (TypeError, ValueError):
                    pass
            return self.lend(executor, self.library.cast(self.stored.values, self.dtype))
        with self.library.on(self.device_of_arrays):
            return self._converted(executor, arithmetic)

    def placed(self, executor: Executor, home: Executor, arithmetic: Arithmetic | None) -> Csr:
        """What `load` gives, on the executor's device. `home` is on the operand's own."""
        try:
            matrix = self.load(executor if self.resident else home, arithmetic)
            if self.resident or executor.device == home.device:
                return matrix
            return matrix.moved(executor if home.device == HOST else home)
        except (TypeError, ValueError, OverflowError) as failure:
            self.name_in(failure)
            raise

    def by_rows(self, executor: Executor, arithmetic: Arithmetic | None) -> Csr:
        """The matrix itself in CSR, on the executor's device."""
        matrix = self.placed(executor, executor_on(self.device, NUMPY), arithmetic)
        return matrix.transposed(executor, self.repeats) if self.by_columns else matrix

    def _converted(self, executor: Executor, arithmetic: Arithmetic) -> Csr:
        """Repeats are merged in the type that holds the operand's, before it is promoted."""
        unsigned = self.dtype == UINT64
        held = arithmetic.computed if unsigned and not arithmetic.exact else holder_of(self.dtype)
        values = self.library.cast(self.stored.values, held)
        if unsigned and held == INT64:
            matrix, values = self._merged_unsigned(executor, values)
            if not arithmetic.unsigned and len(values) and (least := int(values.min())) < 0:
                raise exception_of(
                    OverflowError,
                    [f"i64 cannot hold the value {least % 2**64}: ", ("conversion", "", "", "f64", 0, 0)],
                )
        else:
            try:
                matrix, _ = self._merged(executor, values, in_view=self.dtype == BOOL)
            except OverflowError:
                if arithmetic.computed == INT64 or arithmetic.exact:
                    raise
                # Sums that leave int64 are rounded, as the values would have been.
                held = arithmetic.computed
                matrix, _ = self._merged(executor, self.library.cast(values, held), in_view=False)
        if arithmetic.exact:
            matrix.require_exact_reals(executor)
        return (
            matrix if held == arithmetic.computed else matrix.converted(executor, NAMES[arithmetic.computed])
        )

    def _merged(self, executor: Executor, values: Array, in_view: bool) -> tuple[Csr, Array]:
        """The sorted matrix with these values; and, if `in_view`, an array of those that it has then."""
        matrix = self.lend(executor, values)
        if self.stored.layout != "coo":
            values = values[: matrix.nnz]
        if not matrix.check_sorted(executor):
            matrix = matrix.sorted(executor, self.repeats)
        if len(values) == matrix.nnz or not in_view:
            return matrix, values
        if self.dtype == BOOL:  # A sum of truths is their greatest.
            return self._revalued(
                executor, matrix, lambda sums: self.library.cast(sums != 0, holder_of(BOOL))
            )
        return self._revalued(executor, matrix, lambda merged: merged)

    def _revalued(
        self, executor: Executor, owned: Csr, change: Callable[[Array], Array]
    ) -> tuple[Csr, Array]:
        """Moves a matrix into the library's arrays, and changes its values there."""
        library, rows, cols, summed = self.library, owned.rows, owned.cols, owned.summed_repeat
        offsets, columns, values = (
            library.adopt(given, executor.device) for given in owned.release(executor, executor, True)
        )
        values = change(values)
        matrix = Csr.borrow(rows, cols, *map(library.lend, (offsets, columns, values)))
        matrix.summed_repeat = summed
        return matrix, values

    def _merged_unsigned(self, executor: Executor, bits: Array) -> tuple[Csr, Array]:
        """What `_merged` gives for uint64 in int64's bits, which have another order and another range."""
        if not len(bits) or (int(bits.min()) >= 0 and int(bits.max()) * len(bits) <= MOST_INT64):
            return self._merged(executor, bits, in_view=True)

        def merged(values: Array, change: Callable[[Array], Array]) -> tuple[Csr, Array]:
            matrix = self.lend(executor, values).sorted(executor, self.repeats)
            return self._revalued(executor, matrix, change)

        if self.repeats in ("min", "max"):
            sign = -MOST_INT64 - 1
            return merged(bits ^ sign, lambda extremes: extremes ^ sign)
        half = 2**32 - 1
        low = merged(bits & half, lambda sums: sums)[1]

        def joined(high: Array) -> Array:
            high = high + (low >> 32)
            if len(high) and int(high.max()) > half:
                raise OverflowError('uint64 cannot hold the sum of some repeats: pass type="f64"')
            return (high << 32) | (low & half)

        return merged((bits >> 32) & half, joined)
