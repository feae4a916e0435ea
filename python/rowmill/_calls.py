"""One call of a product: from the user's operands and options to the native layer's."""

from collections.abc import Callable, Mapping
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

from . import _assembly, _native, _results
from ._arrays import HOST, NUMPY, CuPy
from ._devices import chosen_device, executor_on, faster_device
from ._errors import Field, restate
from ._fp_mode import in_default_fp_mode
from ._hypersparse import MAX_FREE_OFFSETS, spare_offsets
from ._layout import Goal, Layout
from ._matrix import operand_of
from ._native import Csr, Executor
from ._operands import Operand
from ._options import LOOK_AT_VALUES, Sparse, read_options
from ._snapshots import Snapshots, other_code_may_run
from ._values import BOOL, INT64, NAMES, PATTERN, TYPES, Arithmetic, arithmetic_for, arithmetic_of
from ._vectors import VECTORS, lend_vectors

T = TypeVar("T")

_dtype_of = attrgetter("dtype")

# Operands with fewer entries, rows and columns than this are done before threads would have woken.
_MIN_SHARED_SIZE = 2048
_PRODUCTS_PER_ENTRY = 8  # That take as long.
_ENTRY_BYTES = 12

# Under these alone, a product of truths that are all true is its pattern.
_KEEP_TRUTHS = frozenset(
    (
        *("transpose_a", "transpose_b", "conjugate_a", "conjugate_b", "repeats", "memory_limit", "progress"),
        *("mask", "complement_mask", "triangle", "drop_diagonal", "drop_zeros"),
    )
)


class Part(NamedTuple):
    """`product_part` of rowmill/sparse/parts.hpp."""

    diagonal: int = 0
    is_panel: bool = False
    metric: int | None = None


class Call:
    """`factors` are A and B; or R, A and P, or A and P alone.

    A plan's run gives the arithmetic that was `planned`, and may `inspect` each operand first. The product
    may be a `part` of a larger one.
    """

    operand_of = staticmethod(operand_of)
    add: Operand | None = None
    mask: Operand | None = None
    takes_differences = False  # Of its operands' values, which rounding would lose.
    offloads = True  # Whether the library can take its operands from the host to a GPU, in tiles.
    gpu: Executor | None = None  # The one that it does take them to. `executor` is then the host's.
    _must_wait = False

    def __init__(
        self,
        factors: Mapping[str, Sparse],
        given: Mapping[str, Any],
        goal: Goal = "result",
        planned: Arithmetic | None = None,
        inspect: Callable[[Operand], None] | None = None,
        part: Part | None = None,
    ) -> None:
        self.part = part
        self.options = options = read_options(given)
        self.dense: bool = options.pop("dense", False)
        if self.dense and goal not in ("result", "size"):
            raise ValueError("dense is an option of multiply, triple_product and estimate alone")
        self.triple = "P" in factors
        self.factors: list[Operand] = []
        previous = None
        for name, matrix in factors.items():
            again = matrix is previous and previous is not None
            self.factors.append(self.factors[-1].again(name) if again else self.operand_of(name, matrix))
            previous = matrix
        operands = valued = self.factors
        if "add" in options:
            self.add = self.operand_of("D", options["add"])
            operands = valued = [*valued, self.add]
        if "mask" in options:
            self.mask = operand_of("the mask", options["mask"])
            operands = [*valued, self.mask]
        if inspect:
            for operand in valued:
                inspect(operand)

        size = self._size_of_work(operands)
        device, self._gpu_memory = options.pop("device", None), options.pop("gpu_memory", 0)
        self._find_home(operands, size)
        if goal == "blocks" or "progress" in options or other_code_may_run():
            self._take_snapshots(goal, planned)
        if size > MAX_FREE_OFFSETS or (self.factors[-1].resident and self.factors[-1].has_arrays):
            spare_offsets(self.factors, (self.add, self.mask), self.triple, options)
        self.layout = Layout(self.factors, self.add, self.mask, self.triple, self.dense, goal, options)
        asked = options.pop("type", None)
        dtypes = (planned.result,) if planned else tuple(map(_dtype_of, valued))
        self.arithmetic = self._arithmetic_for(dtypes, asked, goal)
        waits_for_operands = (device is not None or self._gpu_memory) and self._choose_executor(device, goal)
        # A plan that converts sees sorted patterns, whichever operands a run has to convert.
        self._load(merged=goal == "plan" and asked is not None)
        if not VECTORS.isdisjoint(options):
            may_change = goal == "blocks" or "progress" in options or other_code_may_run()
            lend_vectors(options, self.library, self.executor.device, may_change)
        self.native = self._native_call()
        if waits_for_operands and self.run(self.native.gpu_is_faster, self.dense):
            self._offload_to(chosen_device("auto", HOST))
            self.native = self._native_call()

    def _native_call(self) -> Any:
        return self.native_with(self.executor, self.options)

    def native_with(self, executor: Executor, options: dict[str, Any]) -> _native.Call:
        native = _native.Call(executor, self.matrices, self.triple, options)
        if self.gpu:
            native.offload_to(self.gpu, self._gpu_memory)
        if self.part:
            native.make_part(*self.part)
        return native

    def _size_of_work(self, operands: list[Operand]) -> int:
        """A `Matrix` as B is read only where A leads."""
        a, b = self.factors[0], self.factors[-1]
        if b.resident and not self.triple and not self.add and (not self.mask or self.mask.resident):
            products = a.entries * b.entries // (b.shape["transpose_b" in self.options] or 1)
            masked = self.mask.entries if self.mask else 0
            return a.entries + a.shape[0] + (products + masked) // _PRODUCTS_PER_ENTRY
        size = 0
        for one in operands:
            size += one.entries + one.shape[0] + one.shape[1]
        return size

    def _find_home(self, operands: list[Operand], size: int) -> None:
        """`home` is where the library's matrices are. A `Matrix` on a GPU draws the work there."""
        lent = on_gpu = None
        for one in operands:
            if not one.resident:
                lent = lent or one
                if one.library is not lent.library or one.device != lent.device:
                    lent.require_beside(one)
            if one.device != HOST:
                on_gpu = on_gpu or one
                on_gpu.require_beside(one)
        self.library, home = (lent.library, lent.device) if lent else (NUMPY, HOST)
        device = on_gpu.device if on_gpu else HOST
        # A matrix is freed on the stream that made it, which may not be this call's.
        if on_gpu and self.library is not NUMPY:
            self._must_wait = any(one.resident and one.device != HOST for one in operands)
        self._threads = threads = self.options.pop("threads", 1 if size < _MIN_SHARED_SIZE else 0)
        self.home = executor_on(home, self.library, threads)
        self.executor = self.home if device == home else executor_on(device, self.library, threads)

    def _choose_executor(self, asked: object, goal: Goal) -> bool:
        """Follows the option `device`. Returns whether that is "auto", and needs a look at the operands."""
        here = self.executor.device
        if here == HOST and self._can_offload(goal):
            if asked != "auto":
                self._offload_to(chosen_device(asked, HOST))
            return asked == "auto"
        if self._gpu_memory and goal != "size" and asked != "auto" and chosen_device(asked, here) != HOST:
            raise ValueError(
                "gpu_memory is for operands on the host, whose first is no Matrix; "
                "and not for plans, nor dense results of integers or of three factors"
            )
        if goal == "plan":
            device = chosen_device(asked, here)
        elif here == HOST and self._gpu_memory and asked != "cpu":
            device = HOST
        else:
            device = faster_device(asked, here, self.home, *self._work())
        self.executor = (
            self.home if device == self.home.device else executor_on(device, self.library, self._threads)
        )
        return False

    def _can_offload(self, goal: Goal) -> bool:
        """The product of a `Matrix` stays on the device that computed it."""
        if goal in ("plan", "size") or not self.offloads or self.layout.stays:
            return False
        return not (self.dense and (self.triple or self.arithmetic.narrowed_to))

    def _offload_to(self, device: int) -> None:
        self.gpu = None if device == HOST else executor_on(device, self.library)

    def _work(self) -> tuple[float, float]:
        """The multiplications, and the bytes of operands and result, if entries were spread evenly."""
        a, b = self.factors[-2:]
        flip_a, flip_b = "transpose_a" in self.options, "transpose_b" in self.options
        if self.layout.swapped:
            a, b = b, a
        # The options speak of the arrays as they are stored.
        rows, inner = a.shape[::-1] if flip_a != a.by_columns else a.shape
        elements = rows * b.shape[flip_b == b.by_columns]
        products = a.entries * b.entries / max(inner, 1)
        entries = elements if self.dense else min(products / _PRODUCTS_PER_ENTRY, elements)
        return products, _ENTRY_BYTES * (a.entries + b.entries + entries)

    def _take_snapshots(self, goal: Goal, planned: Arithmetic | None) -> None:
        """A loop's body and `progress` may change anything, and not change the result. Threads and signal
        handlers run at no known time, so they are only kept from what could corrupt memory."""
        valued = [*self.factors, self.add]
        values = goal == "blocks" or "progress" in self.options
        if planned and not values:  # A plan only compares the patterns that it is lent with its own.
            valued = [one for one in valued if one and not self._is_lent_as_stored(one, planned)]
        snapshots = Snapshots(self.home)
        snapshots.take(valued, values or not LOOK_AT_VALUES.isdisjoint(self.options))
        if self.mask:
            snapshots.take([self.mask], values=False)

    def _is_lent_as_stored(self, operand: Operand, planned: Arithmetic) -> bool:
        return (
            operand.format == self.factors[0].format
            and operand.format in (("csr",) if self.triple else ("csr", "csc"))
            and operand.dtype == planned.computed
            and "type" not in self.options
        )

    def _arithmetic_for(self, dtypes: tuple[Any, ...], asked: Any, goal: Goal) -> Arithmetic:
        arithmetic = arithmetic_for(dtypes, asked, self.options, self.takes_differences)
        if arithmetic.result is BOOL and arithmetic.reads_values:
            if goal == "ranks":
                return arithmetic._replace(computed=INT64)
            if goal in ("result", "blocks") and self._is_its_pattern():
                self.options.pop("drop_zeros", None)
                self.options["semiring"] = "pattern"
                return PATTERN
        elif isinstance(self.library, CuPy) and arithmetic.result == INT64:
            if self.layout.stays or self.dense:
                return arithmetic
            if arithmetic.reads_values:
                raise TypeError('CuPy\'s sparse matrices hold no integers: pass type="f64"')
            return arithmetic._replace(result=TYPES["f64"])
        return arithmetic

    def _is_its_pattern(self) -> bool:
        if self.triple or self.dense or not self.options.keys() <= _KEEP_TRUTHS:
            return False
        a, b = self.factors
        return a.is_all_true() and (b.origin is a.origin or b.is_all_true())

    def _load(self, merged: bool) -> None:
        self._moved: list[tuple[Csr, Csr]] = []
        self.matrices: list[Csr] = []
        origin = None
        for operand in self.factors:
            if operand.origin is not origin:
                origin = operand.origin
                matrix = self._placed(operand, self.arithmetic, merged, self.triple and operand.by_columns)
            self.matrices.append(matrix)
        swapped = self.layout.swapped
        if swapped:
            self.matrices.reverse()
        if add := self.add:
            # Counts read no values of the factors, but are added to D's.
            of_d = arithmetic_of(INT64) if self.options.get("semiring") == "plus_pair" else self.arithmetic
            self.options["add"] = self._placed(add, of_d, merged, add.by_columns != swapped)
        if mask := self.mask:
            self.options["mask"] = self._placed(mask, None, merged, mask.by_columns != swapped)
        self._moved.clear()

    def _placed(self, operand: Operand, arithmetic: Arithmetic | None, merged: bool, transposed: bool) -> Csr:
        """On the executor's device. A matrix and its `.T` have the same arrays, which travel once."""
        operand.repeats = self.options.get("repeats")
        try:
            matrix = operand.load(self.executor if operand.resident else self.home, arithmetic, merged)
            if self.executor is not self.home and not operand.resident:
                twins = [moved for stayed, moved in self._moved if stayed.is_same(matrix)]
                gpu = self.executor if self.home.device == HOST else self.home
                self._moved.append((matrix, twins[0] if twins else matrix.moved(gpu)))
                matrix = self._moved[-1][1]
            return matrix.transposed(self.executor, operand.repeats) if transposed else matrix
        except (TypeError, ValueError, OverflowError) as failure:
            operand.name_in(failure)
            raise

    def run(self, step: Callable[..., T], *arguments: Any) -> T:
        """Takes a native step."""
        try:
            return step(*arguments)
        except Exception as failure:
            restate(failure, self.as_given)
            raise
        finally:
            if self._must_wait:
                self.executor.fence()

    def as_given(self, field: Field) -> Field:
        """The native layer knows A and B by their places, and each matrix as it is stored."""
        if field.kind not in ("operand", "position"):
            return field
        swapped = self.layout.swapped
        name = {"A": "B", "B": "A"}.get(field.name, field.name) if swapped else field.name
        if field.kind == "operand":
            return field._replace(words=name)
        for operand in self.factors:
            if operand.name == name:
                return operand.as_given(field, transposed=operand.by_columns and not self.triple)
        return field.at(field.column, field.row) if swapped and name else field

    def form(self) -> Sparse:
        if self.dense:
            return _results.dense(self)
        layout = self.layout
        if layout.block not in (None, (1, 1)):
            return _assembly.in_block_rows(self)
        is_final = layout.by_columns == layout.swapped and not layout.stays
        return self.wrap(self.run(self.native.form, self.arithmetic.narrowed_to if is_final else None))

    def wrap(self, c: Csr) -> Sparse:
        """The user's result. It takes the arrays of `c`."""
        return _results.sparse(self, c)

    def make_plan(self) -> Any:
        return self.run(_native.Plan, self.native, NAMES[self.arithmetic.computed])

    def gives_computed_arrays(self) -> bool:
        """Whether `wrap` would hand the native result's values on as they are."""
        return (
            self.executor is self.home
            and self.layout.by_columns == self.layout.swapped
            and self.layout.format in ("csr", "csc")
            and self.arithmetic.result == self.arithmetic.computed
        )

    def is_wide(self) -> bool:
        """Whether a factor has int64 indices."""
        factors = self.factors
        return factors[0].wide or factors[1].wide or factors[-1].wide


@in_default_fp_mode
def where_it_fits(
    compute: Callable[[Mapping[str, Sparse], Mapping[str, Any]], T],
    factors: Mapping[str, Sparse],
    options: Mapping[str, Any],
) -> T:
    try:
        return compute(factors, options)
    except MemoryError:
        if options.get("device") != "auto":
            raise
    return compute(factors, {**options, "device": None})
