"""Products of SciPy's BSR that never leave blocks.

They give what the product of the same entries in CSR gives once it is put into blocks, so any call that they
cannot take goes that way instead.
"""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, TypeVar

import numpy as np

from . import _native
from ._arrays import HOST, NUMPY, Array
from ._calls import Call
from ._formats import MOST_INT32, adopted, block_graph, sparse_like, stored_blocks
from ._layout import Goal
from ._matrix import operand_of
from ._native import Csr, Executor
from ._operands import Operand
from ._options import Sparse
from ._values import NAMES, Arithmetic

T = TypeVar("T")


class _NeedsEntries(ValueError):
    """The call must go by way of CSR. Only a plan's run cannot, and shows the message."""


@cache
def _has_blocksize(kind: type) -> bool:
    return hasattr(kind, "blocksize")


def _is_bsr(matrix: Sparse) -> bool:
    return _has_blocksize(matrix.__class__)


def _has_blocks(matrix: Sparse) -> bool:
    """Blocks of one number are CSR's arrays already."""
    return _is_bsr(matrix) and getattr(matrix.data, "shape", ())[1:] != (1, 1)


class BlockOperand(Operand):
    """What the native layer takes as a matrix is its graph. The blocks follow apart."""

    read_arrays = staticmethod(lambda matrix, format, library: stored_blocks(matrix))

    def lend(self, executor: Executor, values: Array | None) -> Csr:
        return block_graph(self.shape, self.stored)

    def load(self, executor: Executor, arithmetic: Arithmetic | None, merged: bool = False) -> Csr:
        graph = self.lend(executor, None)
        is_sorted = graph.check_sorted(executor)
        if arithmetic is None or self.dtype == arithmetic.computed:
            return graph
        # A conversion may have to refuse a value, and comes after repeats are added.
        widens = self.dtype in NAMES and np.can_cast(self.dtype, arithmetic.computed)
        if not widens or not (is_sorted or graph.sorted(executor, None).nnz == graph.nnz):
            raise _NeedsEntries("its pattern has changed")
        return graph


class BlockCall(Call):
    offloads = False

    @staticmethod
    def operand_of(name: str, matrix: Sparse) -> Operand:
        return BlockOperand(name, matrix) if _has_blocks(matrix) else operand_of(name, matrix)

    def _load(self, merged: bool) -> None:
        if (
            merged
            or self.layout.block in (None, (1, 1))
            or self.arithmetic.result != self.arithmetic.computed
            or not _native.runs_on_blocks(self.options)
        ):
            raise _NeedsEntries
        super()._load(merged)

    def _native_call(self) -> Any:
        r = self.factors[0] if len(self.factors) == 3 else None
        blocks = [
            NUMPY.cast(one.stored.values, self.arithmetic.computed) if isinstance(one, BlockOperand) else None
            for one in (r, *self.factors[-2:], self.add)
        ]
        return _native.BsrCall(super()._native_call(), blocks)

    def make_plan(self) -> Any:
        return self.run(_native.BsrPlan, self.native)

    def form(self) -> Sparse:
        return self.wrap(self.run(self.native.form))

    def gives_computed_arrays(self) -> bool:
        return self.executor is self.home

    def wrap(self, c: Any) -> Sparse:
        graph, blocks = c[0], NUMPY.adopt(c[1], HOST)
        shape = graph.rows * blocks.shape[1], graph.cols * blocks.shape[2]
        wide = max(*shape, blocks.size) > MOST_INT32 or self.is_wide()
        offsets, columns, _ = adopted(graph, self.home, self.home, NUMPY, wide)
        return sparse_like(self.layout.leader.kind, NUMPY, "bsr", shape, offsets, columns, blocks)


def with_call(
    goal: Goal, use: Callable[[Call], T], factors: Mapping[str, Sparse], options: Mapping[str, Any]
) -> T:
    """Uses a call in blocks if there is one, and otherwise a call of the entries."""
    if _is_bsr(factors.get("R", factors.get("P", factors["A"]))) and any(map(_has_blocks, factors.values())):
        if options.get("gpu_memory"):
            return use(Call(factors, options, goal))
        try:
            return use(BlockCall(factors, options, goal))
        except _NeedsEntries:
            pass
        except MemoryError:
            # A limit covers copies of blocks, but not a conversion to CSR.
            # Only CSR goes through a GPU in tiles.
            if not options.get("memory_limit") and not str(options.get("device")).startswith("cuda"):
                raise
    return use(Call(factors, options, goal))
