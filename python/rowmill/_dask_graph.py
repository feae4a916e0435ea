"""The tasks of a product of Dask arrays.

A task multiplies some whole rows of op(A) by some whole columns of op(B), so each entry is summed in one
place. Operands that are chunked along the inner dimension are regrouped into such lines first. Only Xᵀ·X and
its like, whose result is one chunk, go another way: their sums are resumed from chunk to chunk.

A cluster's workers fetch the inputs of all tasks that are ready, which would soon be all of both operands. So
there the tasks of one panel of B follow each other: the panel stays where it is, and A's chunks pass by.
"""

from __future__ import annotations

import copy
import sys
from collections.abc import Callable, Hashable, Mapping
from functools import partial
from itertools import pairwise, product
from math import isnan, prod
from typing import Any, NamedTuple, TypeAlias

import dask.array as da
import numpy as np
import scipy.sparse
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph

from . import _native
from ._algebra import hstack, vstack
from ._arrays import HOST, Array, DType, is_dense, library_for
from ._calls import Call, Part
from ._chunks import Kind, Sums, held, joined, ranking, resident_device, some_of
from ._devices import chosen_device
from ._errors import located
from ._formats import format_of
from ._fp_mode import in_default_fp_mode
from ._matrix import Matrix, holding, operand_of
from ._neighbours import call_for
from ._options import Sparse, read_options
from ._refusals import chunk_refusal
from ._streamed import dense_rows, require_no_diagonal
from ._vectors import VECTORS, read_vector

Key: TypeAlias = Hashable
Span: TypeAlias = tuple[int, int]

_MAX_JOINED_PANELS = 16  # By one task.
_READY_TASKS_PER_THREAD = 4  # With fewer, a thread waits for the scheduler and for its next chunk.

# What a chunk of B derives for them is kept with it.
_OF_PREPARING = ("score", "shrink", "type", "conjugate_b", "semiring", "repeats", "threads", "transpose_b")


def _spans(sizes: tuple[int, ...]) -> list[Span]:
    return list(pairwise(np.cumsum([0, *sizes]).tolist()))


def _overlaps(wanted: Span, sizes: tuple[int, ...]) -> list[tuple[int, Span]]:
    """The chunks that it touches, with its part of each. Empty ones count, so that they too are checked."""
    found = [
        (at, (max(wanted[0], first) - first, min(wanted[1], end) - first))
        for at, (first, end) in enumerate(_spans(sizes))
        if (first < wanted[1] and end > wanted[0]) or wanted[0] <= first == end <= wanted[1]
    ]
    return found or [(0, (0, 0))]


def _require_known_sizes(name: str, array: da.Array) -> None:
    if any(map(isnan, array.shape)):
        raise ValueError(f"the chunks of {name} have unknown sizes: call compute_chunk_sizes()")


class _Declared(NamedTuple):
    """What Dask says of a chunk, and never checks. The graph's offsets and types rest on it."""

    name: str
    position: tuple[int, ...]
    shape: tuple[int, ...]
    dtype: DType

    @staticmethod
    def of(name: str, array: da.Array, position: tuple[int, ...]) -> _Declared:
        shape = tuple(sizes[at] for sizes, at in zip(array.chunks, position, strict=True))
        return _Declared(name, position, shape, array.dtype)

    def __str__(self) -> str:
        return f"chunk {self.position} of {self.name}"

    def require(self, shape: tuple[int, ...], dtype: DType) -> None:
        if shape != self.shape:
            raise ValueError(
                f"{self} has shape {shape}, but Dask declares {self.shape}: "
                "call compute_chunk_sizes() on the array"
            )
        if dtype.newbyteorder("=") != self.dtype.newbyteorder("="):
            raise TypeError(
                f"{self} holds {dtype}, but Dask declares {self.dtype}: "
                "give the chunks' type as meta= or dtype= to the call that made the array, such as map_blocks"
            )


def _cluster_threads() -> int:
    """Of the current client's workers; 0 if there is none."""
    try:
        return sum(sys.modules["distributed"].get_client().nthreads().values())
    except (KeyError, ValueError):
        return 0


class Graph:
    def __init__(self, name: str, *arguments: Any) -> None:
        self.threads = _cluster_threads()
        self._name, self._token = f"rowmill-{name}", tokenize(name, self.threads, *arguments)
        self._tasks: dict[Key, Any] = {}
        self.arrays: dict[str, da.Array] = {}

    def _name_of(self, step: str) -> str:
        return f"{self._name}-{step}-{self._token}"

    def add(self, step: str, function: Callable[..., Any], *keys: Key, place: str = "") -> Key:
        """The task's errors name the `place`."""
        key = self._name_of(step), len(self._tasks)
        self._tasks[key] = partial(_at, place, function) if place else function, *keys
        return key

    def array(self, step: str, keys: list[list[Key]], chunks: Any, meta: Any) -> da.Array:
        name = self._name_of(step)
        blocks: dict[Key, Key] = {
            (name, i, j): key for i, row in enumerate(keys) for j, key in enumerate(row)
        }
        tasks = HighLevelGraph.from_collections(name, {**self._tasks, **blocks}, list(self.arrays.values()))
        return da.Array(tasks, name, chunks, meta=meta)


class Chunks:
    """An operand as a grid of keys, perhaps transposed."""

    def __init__(self, name: str, matrix: Any, may_be_dense: bool = False) -> None:
        self.name = {"add": "D", "mask": "the mask"}.get(name, name)
        self.is_dense = may_be_dense and isinstance(matrix, np.ndarray)
        if not isinstance(matrix, da.Array):
            if self.is_dense:
                meta: Any = np.empty((0,) * matrix.ndim, matrix.dtype)
            else:
                operand = operand_of(self.name, matrix)
                meta = matrix if isinstance(matrix, Matrix) else type(matrix)((1, 1), dtype=operand.dtype)
                meta = meta[:0, :0].to_scipy() if isinstance(meta, Matrix) else meta
            label = f"rowmill-operand-{tokenize(matrix)}"
            tasks = {(label, 0, 0): (partial(_same, matrix),)}
            matrix = da.Array(tasks, label, tuple((size,) for size in matrix.shape), meta=meta)
        if matrix.ndim != 2:
            raise ValueError(f"{self.name} must be a matrix, but has shape {matrix.shape}")
        _require_known_sizes(self.name, matrix)
        self.array, self.dtype = matrix, matrix.dtype
        self.sizes: tuple[tuple[int, ...], ...] = matrix.chunks
        self.is_transposed = False

    @property
    def shape(self) -> tuple[int, int]:
        return sum(self.sizes[0]), sum(self.sizes[1])

    def transposed(self, wanted: object = True) -> Chunks:
        if not wanted:
            return self
        other = copy.copy(self)
        other.sizes, other.is_transposed = self.sizes[::-1], not self.is_transposed
        return other

    def position(self, row: int, column: int) -> tuple[int, int]:
        return (column, row) if self.is_transposed else (row, column)

    def key(self, row: int, column: int) -> Key:
        return self.array.name, *self.position(row, column)

    def lines(self) -> list[Span]:
        """Groups of whole rows. If it has one chunk of rows, they are no larger than its chunks."""
        rows, pieces = self.shape[0], min(len(self.sizes[1]), self.shape[0])
        if len(self.sizes[0]) > 1 or pieces < 2:
            return _spans(self.sizes[0])
        return list(pairwise(rows * piece // pieces for piece in range(pieces + 1)))


# The tasks.


def _same(thing: Any) -> Any:
    return thing


def _nothing(thing: Any) -> None:
    """A task that waits for this one waits for the thing, and does not fetch it."""


def _at(place: str, function: Callable[..., Any], *arguments: Any) -> Any:
    with located(place):
        return function(*arguments)


def _loaded(declared: _Declared, is_transposed: bool, options: Mapping[str, Any], chunk: Sparse) -> Matrix:
    is_foreign = bool(format_of(chunk, library_for(chunk)))
    if not (is_foreign or isinstance(chunk, Matrix)):
        raise chunk_refusal(declared.name, chunk)
    declared.require(tuple(chunk.shape), library_for(chunk).dtype(chunk) if is_foreign else chunk.dtype)
    if is_transposed and is_foreign:
        chunk, is_transposed = chunk.T, False
    with located(str(declared)):
        matrix = held(declared.name, chunk, options)
    return matrix.T if is_transposed else matrix


def _cut(rows: Span, columns: Span, matrix: Matrix) -> Matrix:
    matrix = matrix if rows == (0, matrix.shape[0]) else matrix[slice(*rows)]
    return matrix if columns == (0, matrix.shape[1]) else matrix[:, slice(*columns)]


def _stacked(width: int, *pieces: Matrix) -> Matrix:
    return vstack(hstack(pieces[first : first + width]) for first in range(0, len(pieces), width))


def _vector(parts: list[tuple[_Declared, Span]], *chunks: Array) -> Array:
    pieces = []
    for (declared, span), chunk in zip(parts, chunks, strict=True):
        # SciPy's sums are matrices of one column, whatever Dask declares.
        shape = declared.shape if prod(chunk.shape) == prod(declared.shape) else tuple(chunk.shape)
        declared.require(shape, library_for(chunk).dtype(chunk))
        pieces.append(read_vector(declared.name, chunk)[slice(*span)])
    return library_for(pieces[0]).module.concatenate(pieces)


@in_default_fp_mode
def _call(a: Matrix, b: Matrix, options: Mapping[str, Any], part: Part) -> Call:
    kind = Call if part.metric is None else call_for(part.metric)
    return kind({"A": a, "B": b}, options, "ranks" if "top_k" in options else "result", part=part)


def _prepared(
    options: Mapping[str, Any], metric: int | None, place: str, load: Callable[..., Matrix], *chunks: Any
) -> Matrix:
    """Dask measures it when this task ends, so a few rows are multiplied to derive what products need."""
    b = load(*chunks)
    b = held("B", b, options, resident_device(options, b))
    given = some_of(options, _OF_PREPARING)
    if metric is not None or "score" in options:
        given["top_k"] = 1
    elif b.dtype.kind != "f":
        return b  # Its own rows' product might overflow.
    with located(place):
        call = _call(b[:8], b, given, Part(metric=metric))
        call.run(call.native.form, None)
    return b


def _block(
    options: Mapping[str, Any], names: list[str], part: Part, like: Any, a: Matrix, b: Matrix, *others: Any
) -> Sparse:
    """Without `like`, it is a panel whose values have the type that they were computed in."""
    call = _call(a, b, {**options, **dict(zip(names, others[: len(names)], strict=True))}, part)
    c = call.run(call.native.form, None)
    if like is not None:
        return _kind(like).sparse(call.wrap(c))
    return holding(c, call.executor, call.arithmetic.computed, call.is_wide(), is_all_true=False)


def _dense_block(options: Mapping[str, Any], names: list[str], a: Matrix, b: Array, *others: Any) -> Array:
    return dense_rows({"A": a, "B": b}, {**options, **dict(zip(names, others, strict=True))})


def _joined(options: Mapping[str, Any], are_all: bool, *panels: Matrix) -> Matrix:
    return joined(panels, options, are_all)


def _kind(like: type) -> Kind:
    """CuPy's results go to the worker's own GPU."""
    kind = Kind(like, HOST)
    return Kind(like, chosen_device("cuda", HOST)) if kind.library.name == "CuPy" else kind


def _exported(like: type, dtype: DType, c: Matrix) -> Sparse:
    return _kind(like).sparse(c if c.dtype == dtype else c.astype(dtype))


def _ranked(like: type, options: Mapping[str, Any], c: Matrix) -> tuple[Array, Array]:
    return ranking(c, options, _kind(like))


def _summed(sums: Sums, a: Matrix, b: Matrix) -> Sums:
    sums = copy.copy(sums)  # A task that is run again finds its input as it was.
    sums.add(a, b)
    return sums


def _first_sums(options: Mapping[str, Any], names: list[str], *others: Any) -> Sums:
    return Sums({**options, **dict(zip(names, others, strict=True))})


def _place(rows: Span, columns: Span = (0, 0)) -> str:
    """Errors count rows and columns from there."""
    return f"the result's chunk from row {rows[0]} and column {columns[0]} on"


class Product:
    """`a` has the rows of op(A), and `b` the columns of op(B) as its rows."""

    def __init__(
        self, graph: Graph, a: Chunks, b: Chunks, given: Mapping[str, Any], metric: int | None = None
    ) -> None:
        self.graph, self._metric = graph, metric
        options = {name: value for name, value in given.items() if value is not None}
        transposes = bool(options.pop("transpose_a", False)), bool(options.pop("transpose_b", False))
        self._added = {name: Chunks(name, options.pop(name)) for name in ("add", "mask") if name in options}
        shapes = [self._added[name].shape if name in self._added else None for name in ("add", "mask")]
        _native.require_shapes(a.shape, b.shape, *transposes, *shapes)
        self._a, self._b = a.transposed(transposes[0]), b.transposed(not transposes[1])
        self._vectors = {
            name: self._lazy_vector(name, options.pop(name)) for name in VECTORS & options.keys()
        }
        self._options = options = {"threads": 1, **options}
        self._joining = (
            options if metric is None else {**some_of(options, ("top_k", "threads")), "smallest": True}
        )
        self._like = type(a.array._meta)
        if is_dense(a.array._meta) and self._like.__module__.startswith("numpy"):
            self._like = object  # An array that was made without its meta.
        self._keys: dict[Hashable, Key] = {}
        for one in a, b, *self._added.values():
            graph.arrays[one.array.name] = one.array
        is_one_block = len(self._a.sizes[0]) == len(self._b.sizes[0]) == 1
        is_deep = max(len(self._a.sizes[1]), len(self._b.sizes[1])) > 1
        self._resumes = is_one_block and is_deep and not b.is_dense and "score" not in read_options(options)
        self._rows, self._columns = (
            [(0, one.shape[0])] if self._resumes else one.lines() for one in (self._a, self._b)
        )
        self.row_chunks = tuple(end - first for first, end in self._rows)

    def _lazy_vector(self, name: str, vector: Any) -> da.Array:
        array = vector if isinstance(vector, da.Array) else da.from_array(read_vector(name, vector), -1)
        _require_known_sizes(name, array)
        if not (array.ndim == 1 or (array.ndim == 2 and 1 in array.shape)):
            raise ValueError(f"{name} must be a vector, but has shape {array.shape}")
        count, line = (self._a.shape[0], "rows") if name == "row_scale" else (self._b.shape[0], "columns")
        if array.size != count:
            raise ValueError(f"{name} has {array.size} elements, but the result has {count} {line}")
        self.graph.arrays[array.name] = array
        return array

    def _once(self, what: Hashable, make: Callable[[], Key]) -> Key:
        if what not in self._keys:
            self._keys[what] = make()
        return self._keys[what]

    def _loader(self, of: Chunks, i: int, j: int) -> Callable[[Sparse], Matrix]:
        declared = _Declared.of(of.name, of.array, of.position(i, j))
        return partial(_loaded, declared, of.is_transposed, some_of(self._options, ("semiring", "repeats")))

    def _recipe(self, of: Chunks, rows: Span, columns: Span) -> tuple[Any, ...]:
        """A function and its keys, which give that region as a `Matrix`."""

        def piece(i: int, j: int, height: Span, width: Span) -> Key:
            load = partial(self.graph.add, "load", self._loader(of, i, j), of.key(i, j))
            whole = self._once((of.key(i, j), of.is_transposed, of.name == "the mask"), load)
            return self.graph.add("cut", partial(_cut, height, width), whole)

        down, across = _overlaps(rows, of.sizes[0]), _overlaps(columns, of.sizes[1])
        (i, height), (j, width) = down[0], across[0]
        if len(down) == len(across) == 1 and (height, width) == ((0, of.sizes[0][i]), (0, of.sizes[1][j])):
            return self._loader(of, i, j), of.key(i, j)
        pieces = [piece(i, j, height, width) for i, height in down for j, width in across]
        return partial(_stacked, len(across)), *pieces

    def _piece_of_vector(self, name: str, span: Span) -> Key:
        vector = self._vectors[name]
        positions = list(product(*map(range, vector.numblocks)))
        sizes = tuple(map(prod, product(*vector.chunks)))
        parts = [(_Declared.of(name, vector, positions[at]), part) for at, part in _overlaps(span, sizes)]
        keys = [(vector.name, *declared.position) for declared, _ in parts]
        return self.graph.add(name, partial(_vector, parts), *keys)

    def _others(self, rows: Span, columns: Span) -> dict[str, Key]:
        """The options that are arrays, cut to a block."""
        keys: dict[str, Key] = {
            name: self.graph.add(name, *self._recipe(one, rows, columns)) for name, one in self._added.items()
        }
        for name in self._vectors:
            span = rows if name == "row_scale" else columns
            keys[name] = self._once((name, span), partial(self._piece_of_vector, name, span))
        return keys

    def _products(self, like: type | None) -> list[list[Key]]:
        graph, inner = self.graph, (0, self._a.shape[1])
        options = {**self._options, "transpose_b": True}
        panels = []
        for columns in self._columns:
            load, *keys = self._recipe(self._b, columns, inner)
            place = f"the panel from column {columns[0]} of the result on"
            panels.append(graph.add("prepare", partial(_prepared, options, self._metric, place, load), *keys))
        # So many of a panel's tasks may be ready at once.
        lanes = -(-_READY_TASKS_PER_THREAD * graph.threads // len(panels))
        blocks: list[list[Key]] = []
        for rows in self._rows:
            a, row = graph.add("rows", *self._recipe(self._a, rows, inner)), []
            for at, (columns, b) in enumerate(zip(self._columns, panels, strict=True)):
                others = self._others(rows, columns)
                part = Part(rows[0] - columns[0], like is None and len(panels) > 1, self._metric)
                turn = (
                    [graph.add("turn", _nothing, blocks[-lanes][at])]
                    if 0 < lanes <= len(blocks) and len(panels) > 1
                    else []
                )
                block = partial(_block, options, [*others], part, like)
                row.append(
                    graph.add("block", block, a, b, *others.values(), *turn, place=_place(rows, columns))
                )
            blocks.append(row)
        return blocks

    def _sums(self, ranks: bool) -> Key:
        others = self._others(self._rows[0], self._columns[0])
        sums = self.graph.add("sums", partial(_first_sums, self._options, [*others]), *others.values())
        a, b = self._a.transposed(), self._b.transposed()
        cuts = sorted({cut for one in (a, b) for span in _spans(one.sizes[0]) for cut in span})
        for rows in pairwise(cuts * 2 if len(cuts) == 1 else cuts):
            pair = [
                self._once(
                    (one.array.name, one.is_transposed, rows),
                    partial(self.graph.add, "rows", *self._recipe(one, rows, (0, one.shape[1]))),
                )
                for one in (a, b)
            ]
            sums = self.graph.add(
                "sums", _summed, sums, *pair, place=f"the sums of the first {rows[1]} terms"
            )
        return self.graph.add("finish", partial(Sums.finished, ranks=ranks), sums)

    def _whole_rows(self, ranks: bool) -> list[Key]:
        if self._resumes:
            return [self._sums(ranks)]
        rows = []
        for panels in self._products(None):
            while len(panels) > 1:
                join = partial(_joined, self._joining, len(panels) <= _MAX_JOINED_PANELS)
                groups = range(0, len(panels), _MAX_JOINED_PANELS)
                panels = [
                    self.graph.add("join", join, *panels[at : at + _MAX_JOINED_PANELS]) for at in groups
                ]
            rows.append(panels[0])
        return rows

    def blocks(self, dtype: DType) -> tuple[list[list[Key]], Any]:
        """The keys of a sparse result, and its chunks."""
        if self._resumes or self._options.keys() & {"top_k", "relative_to"}:
            export = partial(_exported, self._like, dtype)
            keys = [
                [self.graph.add("export", export, key, place=_place(rows))]
                for key, rows in zip(self._whole_rows(ranks=False), self._rows, strict=True)
            ]
            return keys, (self.row_chunks, (self._b.shape[0],))
        return self._products(self._like), (
            self.row_chunks,
            tuple(end - first for first, end in self._columns),
        )

    def dense_blocks(self) -> tuple[list[list[Key]], Any]:
        """The keys of the product with a dense B, and its chunks."""
        require_no_diagonal(self._options)
        options = {**self._options, "transpose_b": not self._b.is_transposed}
        keys, width = [], self._b.shape[0]
        for rows in self._rows:
            a = self.graph.add("rows", *self._recipe(self._a, rows, (0, self._a.shape[1])))
            others = self._others(rows, (0, width))
            block = partial(_dense_block, options, [*others])
            inputs = a, self._b.key(0, 0), *others.values()
            keys.append([self.graph.add("block", block, *inputs, place=_place(rows))])
        return keys, (self.row_chunks, (width,))

    def ranked_rows(self) -> list[Key]:
        rank = partial(_ranked, self._like, self._joining)
        return [self.graph.add("rank", rank, rows) for rows in self._whole_rows(ranks=True)]

    def sparse_meta(self, dtype: DType) -> Sparse:
        return _kind(self._like).sparse(Matrix(scipy.sparse.csr_array((0, 0), dtype=dtype)))

    def dense_meta(self, dtype: DType) -> Array:
        return _kind(self._like).dense(np.empty((0, 0), dtype))
