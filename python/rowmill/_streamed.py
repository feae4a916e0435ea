"""Products whose first operand is read a block of rows at a time, so that it need not fit in memory."""

from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

from ._algebra import vstack
from ._arrays import Array, library_for
from ._calls import Call, Part
from ._chunks import Kind, Sums, held, ranking, resident_device
from ._fp_mode import in_default_fp_mode
from ._layout import Goal
from ._matrix import Matrix, operand_of
from ._options import Sparse, read_options
from ._sources import BLOCK_ENTRIES, blocks_of, is_mapped, must_be_read

T = TypeVar("T")

_BY_ROW = {"add": "D", "mask": "the mask", "row_scale": "row_scale"}


def is_streamed(a: Any, options: Mapping[str, Any], or_mapped: bool = True) -> bool:
    """A mapped matrix can be used as it is, and so is under the options that need all of it."""
    if must_be_read(a):
        return True
    if not (or_mapped and is_mapped(a)) or options.get("progress") or options.get("per") == "column":
        return False
    if not options.get("transpose_a"):
        return not options.get("dense")
    return a.dtype.kind == "f" and not any(map(options.get, ("score", "transpose_b", "gpu_memory")))


@contextmanager
def _in_block(first_row: int) -> Iterator[None]:
    """Errors count rows from a block's first."""
    try:
        yield
    except (TypeError, ValueError, OverflowError) as failure:
        if first_row and len(failure.args) == 1:
            failure.args = (f"in the block from row {first_row} on: {failure}",)
        raise


def _numbered(name: str, matrix: Any) -> Iterator[tuple[int, Sparse]]:
    """Each block with its first row. There is at least one, and all have the same width and type."""
    first_row, expected = 0, None
    for block in blocks_of(matrix):
        with _in_block(first_row):
            operand = operand_of(name, block)
            if operand.is_vector:
                raise ValueError(f"a block of {name} must be a matrix, not a vector")
            found = operand.shape[1], operand.dtype
            if found != (expected := expected or found):
                raise ValueError(f"{name} has %d columns of %s, but had %d of %s" % (*found, *expected))
        yield first_row, block
        first_row += block.shape[0]
    if not expected:
        raise ValueError(f"{name} gave no blocks: an iterator can be read only once")


class _RowCalls:
    """Each block of A times B, which is prepared once."""

    def __init__(self, a: Any, b: Sparse, options: Mapping[str, Any], names: tuple[str, str]) -> None:
        self._a, self._names, self._options = a, names, dict(options)
        read = read_options(options)
        if "progress" in read:
            raise ValueError("an operand that is read in blocks takes no progress: count the blocks instead")
        if "per" in read and ("top_k" in read or "relative_to" in read):
            raise ValueError('per="column" needs all of A, which is read in blocks')
        if must_be_read(b):
            raise TypeError(
                f"{names[1]} can be read in blocks only in Aᵀ·B: pass transpose_a=True, or load it"
            )
        device = resident_device(options, b)
        try:
            self._b = held(names[1], b, options, device)
        except MemoryError:
            if device in (None, "cpu"):
                raise
            self._b = held(names[1], b, options)
        self._by_row = {name: read[name] for name in _BY_ROW if name in read}
        for name in self._by_row.keys() - {"row_scale"}:
            self._by_row[name] = held(_BY_ROW[name], read[name], options)

    def calls(self, kind: type[Call], goal: Goal, metric: int | None) -> Iterator[tuple[int, Call]]:
        end = 0
        for first_row, block in _numbered(self._names[0], self._a):
            end = first_row + block.shape[0]
            self._require_rows(end, is_all=False)
            options = {
                **self._options,
                **{name: whole[first_row:end] for name, whole in self._by_row.items()},
            }
            with _in_block(first_row):
                factors = dict(zip(self._names, (block, self._b), strict=True))
                call = in_default_fp_mode(kind)(factors, options, goal, part=Part(first_row, False, metric))
            yield first_row, call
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
    rows = _RowCalls(a, b, options, ("A", "B") if metric is None else ("queries", "the data"))

    def results() -> Generator[tuple[int, T], None, None]:
        for first_row, call in rows.calls(kind, goal, metric):
            with _in_block(first_row):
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
    if options.get("transpose_b") or options.get("gpu_memory"):
        raise ValueError("sums over blocks of rows take neither transpose_b nor gpu_memory")
    sums = Sums({name: value for name, value in options.items() if name != "transpose_a"})
    kinds: list[Kind] = []
    blocks = _gathered("A", a, options, kinds)
    if b is a:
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


def streamed_product(a: Any, b: Any, options: Mapping[str, Any]) -> Sparse:
    if options.get("transpose_a"):
        return transposed_product(a, b, options)
    if options.get("dense"):
        raise ValueError("a dense result needs all of A, or else transpose_a=True")
    blocks = [block for _, block in row_results(a, b, options, _formed)]
    like = Kind.of(blocks[0])
    return like.sparse(vstack(blocks))
