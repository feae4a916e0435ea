"""Products whose first operand is read a block of rows at a time, so that it need not fit in memory."""

from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import AbstractContextManager
from math import prod
from typing import Any, TypeVar

import numpy as np

from ._algebra import vstack
from ._arrays import Array, is_dense, library_for
from ._calls import Call, Part, where_it_fits
from ._chunks import Kind, Sums, held, ranking, resident_device
from ._dense_operands import MixedCall, multiply_mixed
from ._errors import located
from ._fp_mode import in_default_fp_mode
from ._layout import Goal
from ._matrix import Matrix, operand_of
from ._options import Sparse, read_flag, read_options
from ._sources import BLOCK_ENTRIES, are_same, blocks_of, is_mapped, must_be_read, transposed_view

T = TypeVar("T")

_BY_ROW = {"add": "D", "mask": "the mask", "row_scale": "row_scale"}

_OF_THE_DIAGONAL = ("triangle", "drop_diagonal")

_NOT_IN_SUMS = {
    "transpose_b": "pass b.T, of a B in memory",
    "gpu_memory": "leave it out, since the GPU holds only the sums and one block",
    "score": "load A, or use rowmill.dask",
    "progress": "count the blocks instead",
}


def by_rows(a: Any, options: Mapping[str, Any]) -> tuple[Any, Mapping[str, Any]]:
    """The `.T` of a mapped CSR as that CSR, under the opposite `transpose_a`. Any other stays as it is."""
    if not is_mapped(a, "csc"):
        return a, options
    is_transposed = read_flag("transpose_a", options.get("transpose_a"))
    return transposed_view(a), {**options, "transpose_a": not is_transposed}


def is_streamed(a: Any, b: Any, options: Mapping[str, Any]) -> bool:
    """A mapped matrix can be used as it is, and so is in the calls that blocks do not serve."""
    if must_be_read(a):
        return True
    if not is_mapped(a) or options.get("progress") or options.get("per") == "column":
        return False
    if is_dense(b):
        return not options.get("transpose_a")
    if len(getattr(b, "shape", (0, 0))) != 2:
        return False
    return not options.get("transpose_a") or (a.dtype.kind == "f" and not any(map(options.get, _NOT_IN_SUMS)))


def is_worth_stacking(a: Any, b: Any, options: Mapping[str, Any]) -> bool:
    """Blocks cost a copy of B and of the result, which must be less than the pages of a mapped A."""
    if must_be_read(a) or options.get("transpose_a"):
        return True
    if not (is_dense(b) or hasattr(b, "nnz")) or any(options.get(name) is not None for name in _BY_ROW):
        return False
    (rows, inner), size = a.shape, prod(b.shape)
    entries, result = size if is_dense(b) else b.nnz, rows * size / max(inner, 1)
    if not (is_dense(b) or options.get("dense")):
        result = min(result, len(a.data) * entries / max(inner, 1))
    elif any(map(options.get, _OF_THE_DIAGONAL)):
        return False
    return bool(entries + result <= len(a.data))


def _in_block(first_row: int) -> AbstractContextManager[None]:
    """Errors count rows from a block's first."""
    return located(f"the block from row {first_row} on" if first_row else "")


def _numbered(name: str, matrix: Any) -> Iterator[tuple[int, Sparse]]:
    """Each block with its first row. There is at least one, and all have the same width and type."""
    first_row, expected = 0, None
    for claimed, block in blocks_of(matrix):
        if claimed not in (None, first_row):
            raise ValueError(
                f"a block of {name} starts at row {claimed}, but row {first_row} is next: "
                "give all blocks in order, or give them without their first rows"
            )
        with _in_block(first_row):
            operand = operand_of(f"each block of {name}", block)
            if operand.is_vector:
                raise ValueError(f"a block of {name} must be a matrix, not a vector")
            width, dtype = expected = expected or (operand.shape[1], operand.dtype)
            if operand.shape[1] != width:
                raise ValueError(f"{name} has {operand.shape[1]} columns, but had {width}")
            if operand.dtype != dtype:
                common = np.promote_types(operand.dtype, dtype)
                raise ValueError(
                    f'{name} has {operand.dtype}, but had {dtype}: yield each as block.astype("{common}")'
                )
        yield first_row, block
        first_row += block.shape[0]
    if not expected:
        raise ValueError(f"{name} gave no blocks: an iterator can be read only once")


def _prepared(name: str, b: Sparse, options: Mapping[str, Any]) -> Matrix:
    operand_of(name, b)
    device = resident_device(options, b)
    try:
        return held(name, b, options, device)
    except MemoryError:
        if device in (None, "cpu"):
            raise
    return held(name, b, options)


class _RowProducts:
    """Each block of A times B, which is prepared once. If it `is_mixed`, B is dense, and D may be."""

    def __init__(
        self, a: Any, b: Any, options: Mapping[str, Any], names: tuple[str, str], is_mixed: bool
    ) -> None:
        self._a, self._names, self._options = a, names, dict(options)
        read = read_options(options)
        if "progress" in read:
            raise ValueError("an operand that is read in blocks takes no progress: count the blocks instead")
        if "per" in read and ("top_k" in read or "relative_to" in read):
            raise ValueError('per="column" needs all of A, which is read in blocks: load it')
        self._b = b if is_mixed else _prepared(names[1], b, options)
        self._by_row = {name: read[name] for name in _BY_ROW if name in read}
        for name in self._by_row.keys() - {"row_scale"}:
            if not (is_mixed and name == "add" and is_dense(read[name])):
                self._by_row[name] = held(_BY_ROW[name], read[name], options)

    def __iter__(self) -> Iterator[tuple[int, dict[str, Any], dict[str, Any]]]:
        """The first row, the factors and the options of each."""
        end = 0
        for first_row, block in _numbered(self._names[0], self._a):
            end = first_row + block.shape[0]
            self._require_rows(end, is_all=False)
            cut = {name: whole[first_row:end] for name, whole in self._by_row.items()}
            yield first_row, dict(zip(self._names, (block, self._b), strict=True)), {**self._options, **cut}
        self._require_rows(end, is_all=True)

    def _require_rows(self, rows: int, is_all: bool) -> None:
        for name, whole in self._by_row.items():
            if rows > whole.shape[0] or (is_all and rows < whole.shape[0]):
                has = f"{rows}" if is_all else f"at least {rows}"
                raise ValueError(f"{_BY_ROW[name]} has {whole.shape[0]} rows, but the product has {has}")


def row_results(
    a: Any,
    b: Sparse,
    options: Mapping[str, Any],
    run: Callable[[Call], Iterator[tuple[int, T]]],
    goal: Goal = "blocks",
    kind: type[Call] = Call,
    metric: int | None = None,
) -> Generator[tuple[int, T], None, None]:
    """What `run` yields for each block of A, with rows counted from A's first. B is copied now."""
    names = ("A", "B") if metric is None else ("queries", "the data")
    products = _RowProducts(a, b, options, names, is_mixed=kind is MixedCall)

    def results() -> Generator[tuple[int, T], None, None]:
        for first_row, factors, given in products:
            with _in_block(first_row):
                call = in_default_fp_mode(kind)(factors, given, goal, part=Part(first_row, False, metric))
                for row, result in run(call):
                    yield first_row + row, result

    return results()


def stacked_ranks(ranks: Iterator[tuple[int, tuple[Array, Array]]]) -> tuple[Array, Array]:
    indices, scores = zip(*(pair for _, pair in ranks), strict=True)
    concatenate = library_for(indices[0]).module.concatenate
    return concatenate(indices), concatenate(scores)


def _gathered(name: str, matrix: Any, options: Mapping[str, Any], kinds: list[Kind]) -> Iterator[Matrix]:
    """Small blocks are taken together, since each step on the sums costs a copy of them."""
    waiting: list[Matrix] = []
    size = 0
    for first_row, block in _numbered(name, matrix):
        with _in_block(first_row):
            kinds[:] = [Kind.of(block)]
            waiting.append(held(name, block, options, resident_device(options, block)))
        size += waiting[-1].nnz + waiting[-1].shape[0] + 256  # And an object's own bytes.
        if size >= BLOCK_ENTRIES // 2:
            whole, waiting, size = waiting[0] if len(waiting) == 1 else vstack(waiting), [], 0
            yield whole
            del whole
    if waiting:
        yield vstack(waiting)


def _beside(blocks: Iterator[Matrix], others: Iterator[Matrix]) -> Iterator[tuple[Matrix, Matrix]]:
    """Both cut at the same rows."""
    other, used = next(others), 0
    for block in blocks:
        done = 0
        while True:
            count = min(block.shape[0] - done, other.shape[0] - used)
            yield block[done : done + count], other[used : used + count]
            done, used = done + count, used + count
            if done == block.shape[0]:
                break
            if (following := next(others, None)) is None:
                raise ValueError("cannot multiply: A transposed has more columns than B has rows")
            other, used = following, 0
    if used < other.shape[0] or any(rest.shape[0] for rest in others):
        raise ValueError("cannot multiply: A transposed has fewer columns than B has rows")


def transposed_product(a: Any, b: Any, options: Mapping[str, Any], ranks: bool = False) -> Any:
    """Aᵀ·B, or its ranking."""
    for name in sorted(read_options(options).keys() & _NOT_IN_SUMS):
        raise ValueError(f"a transposed A that is read in blocks takes no {name}: {_NOT_IN_SUMS[name]}")
    sums = Sums({name: value for name, value in options.items() if name != "transpose_a"})
    kinds: list[Kind] = []
    blocks = _gathered("A", a, options, kinds)
    if are_same(a, b):
        pairs: Iterator[tuple[Matrix, Matrix]] = ((block, block) for block in blocks)
    elif must_be_read(b) or is_mapped(b):
        pairs = _beside(blocks, _gathered("B", b, options, []))
    else:
        pairs = _beside(blocks, iter([held("B", b, options, resident_device(options, b))]))
    for pair in pairs:
        sums.add(*pair)
        del pair
    c = sums.finished(ranks)
    if ranks:
        return ranking(c, options, kinds[0])
    return kinds[0].sparse(c) if isinstance(c, Matrix) else kinds[0].dense(c)


def _formed(call: Call) -> Iterator[tuple[int, Sparse]]:
    yield 0, call.wrap(call.run(call.native.form, None))


def require_no_diagonal(options: Mapping[str, Any]) -> None:
    """The library's dense products cannot be told where their rows lie in a larger one."""
    for name in sorted(read_options(options).keys() & _OF_THE_DIAGONAL):
        raise ValueError(
            f"a dense result that is made in blocks of rows takes no {name}: "
            "ask for a sparse result of a sparse B, or clear those elements afterwards"
        )


def dense_rows(factors: Mapping[str, Any], options: Mapping[str, Any]) -> Array:
    if is_dense(factors["B"]):
        return where_it_fits(multiply_mixed, factors, options)
    return where_it_fits(lambda *arguments: Call(*arguments).form(), factors, options)


def _dense_product(a: Any, b: Any, options: Mapping[str, Any]) -> Array:
    require_no_diagonal(options)
    blocks = []
    for first_row, factors, given in _RowProducts(a, b, options, ("A", "B"), is_dense(b)):
        with _in_block(first_row):
            blocks.append(dense_rows(factors, given))
    return library_for(blocks[0]).module.concatenate(blocks)


def streamed_product(a: Any, b: Any, options: Mapping[str, Any]) -> Sparse:
    if options.get("transpose_a"):
        return transposed_product(a, b, options)
    if is_dense(b) or options.get("dense"):
        return _dense_product(a, b, options)
    blocks = [block for _, block in row_results(a, b, options, _formed)]
    like = Kind.of(blocks[0])
    return like.sparse(vstack(blocks))
