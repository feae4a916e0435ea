"""A sparse tensor as a fixed pattern and a vector of values, and the steps on those that autograd can follow.

The backward pass of each step is made of these steps, so gradients of any order exist.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

from . import _native
from ._arrays import Array, is_dense, pytorch_library
from ._devices import executor_on
from ._formats import adopted, sparse_like
from ._native import Csr, Executor
from ._operands import Operand
from ._options import Sparse
from ._values import arithmetic_of

# Smaller matrices are done before threads would have woken.
_MIN_SHARED_ENTRIES = 2**13

Backward = Callable[[Array, Sequence[Array], Sequence[bool]], Sequence[Array | None]]
"""Takes the result's gradient, the inputs and then the result if it was kept, and which inputs want one."""


@cache
def _function() -> Any:
    def forward(
        context: Any, compute: Callable[..., Array], backward: Backward, keeps: bool, *inputs: Array
    ) -> Array:
        result = compute(*inputs)
        context.backward = backward
        context.set_materialize_grads(False)
        context.save_for_backward(*inputs, *[result] * keeps)
        return result

    def backward(context: Any, gradient: Array | None) -> tuple[Array | None, ...]:
        needs = context.needs_input_grad
        if gradient is None:
            return (None,) * len(needs)
        return None, None, None, *context.backward(gradient, context.saved_tensors, needs[3:])

    methods = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
    return type("Rowmill", (pytorch_library().module.autograd.Function,), methods)


def recorded(
    compute: Callable[..., Array], backward: Backward, *inputs: Array, keeps_result: bool = False
) -> Array:
    """`compute(*inputs)`, as one step of autograd's graph."""
    if pytorch_library().module.is_grad_enabled():
        return _function().apply(compute, backward, keeps_result, *inputs)
    return compute(*inputs)


class Pattern(NamedTuple):
    """A sorted graph."""

    graph: Csr
    executor: Executor
    indices: tuple[Array, Array] | None = None  # Its offsets and columns, if a tensor has them.

    def holding(self, values: Array) -> Csr:
        library = pytorch_library()
        return self.graph.with_values(library.lend(library.cast(values, library.dtype(values))))

    def adopt(self, given: Any) -> Array:
        return pytorch_library().adopt(given, self.executor.device)

    def arrays(self, wide: bool = True) -> tuple[Array, Array]:
        if self.indices:
            return self.indices
        on = self.executor
        return adopted(self.graph.copied(on), on, on, pytorch_library(), wide)[:2]


class Entries(NamedTuple):
    pattern: Pattern
    values: Array


def _split(csr: Csr, executor: Executor) -> Entries:
    pattern = Pattern(csr, executor)
    return Entries(pattern, pattern.adopt(csr.release_values(executor)))


class Source(NamedTuple):
    """A tensor's pattern as it is stored, which in CSC is that of its transpose."""

    pattern: Pattern
    operand: Operand
    is_canonical: bool  # Its own values are the pattern's, one by one.

    def assemble(self, values: Array) -> Sparse:
        """A tensor like it, with other values."""
        operand, library = self.operand, pytorch_library()
        arrays = self.pattern.arrays(operand.wide)

        def compute(own: Array) -> Sparse:
            own = library.cast(own.detach(), library.dtype(own))
            return sparse_like(object, library, operand.format, operand.shape, *arrays, own)

        return recorded(compute, lambda gradient, _, __: [self.read(gradient)], values)

    def read(self, gradient: Array) -> Array:
        """The values at the pattern of a gradient, which may be dense or have any pattern."""
        library, operand = pytorch_library(), self.operand
        if is_dense(gradient):
            offsets, columns = self.pattern.arrays()
            rows = library.module.repeat_interleave(offsets.diff(), output_size=len(columns))
            return (gradient.T if operand.by_columns else gradient)[rows, columns[: len(rows)]]
        if self.is_canonical and gradient.layout == getattr(library.module, f"sparse_{operand.format}"):
            theirs = _operand_of(gradient).stored
            pairs = zip(theirs[1:3], operand.stored[1:3], strict=True)
            if all(library.identity(one) == library.identity(own) or one.equal(own) for one, own in pairs):
                return self.values_of(gradient, theirs.values)
        stored, values = take_apart(gradient, self.pattern.executor)
        entries = Entries(stored.pattern, values)
        return aligned(
            transposed(entries) if stored.operand.by_columns != operand.by_columns else entries, self.pattern
        )

    def values_of(self, tensor: Sparse, found: Array) -> Array:
        """Makes values that were read from a tensor depend on it."""
        return recorded(lambda _: found.detach(), lambda gradient, _, __: [self.assemble(gradient)], tensor)


def _operand_of(tensor: Sparse) -> Operand:
    return Operand("a tensor", tensor.detach())


def executor_for(tensor: Array, threads: int | None) -> Executor:
    if threads is None:
        size = tensor.numel() if is_dense(tensor) else tensor._nnz()
        threads = 1 if size < _MIN_SHARED_ENTRIES else 0
    return executor_on(int(tensor.get_device()), pytorch_library(), threads)


def stored_pattern(result: Sparse, executor: Executor) -> Source:
    """Of a product's result, whose entries are in order."""
    operand = _operand_of(result)
    graph = operand.lend(executor, None)
    if not graph.check_sorted(executor) or graph.nnz != operand.entries:
        raise ValueError("the indices of a product's result were changed before its backward pass")
    return Source(
        Pattern(graph, executor, None if operand.format == "coo" else operand.stored[1:3]), operand, True
    )


def take_apart(tensor: Sparse, executor: Executor) -> tuple[Source, Array]:
    """Repeats are summed."""
    operand = _operand_of(tensor)
    if operand.format != "coo" and (graph := operand.lend(executor, None)).check_sorted(executor):
        stored, values = (
            Source(Pattern(graph, executor, operand.stored[1:3]), operand, True),
            operand.stored.values,
        )
    else:
        csr = operand.load(executor, arithmetic_of(operand.dtype))
        pattern, values = _split(csr if operand.format == "coo" else csr.sorted(executor, None), executor)
        stored = Source(pattern, operand, False)
    return stored, stored.values_of(tensor, values)


def transposed(entries: Entries) -> Entries:
    pattern = entries.pattern
    made = _split(
        pattern.holding(entries.values.detach()).transposed(pattern.executor, None), pattern.executor
    )
    turned = made.pattern
    values = recorded(
        lambda _: made.values,
        lambda gradient, _, __: [transposed(Entries(turned, gradient)).values],
        entries.values,
    )
    return Entries(turned, values)


def aligned(entries: Entries, pattern: Pattern) -> Array:
    """The values at another pattern's entries, with 0 where there are none."""
    own = entries.pattern
    return recorded(
        lambda values: pattern.adopt(_native.values_at(pattern.executor, pattern.graph, own.holding(values))),
        lambda gradient, _, __: [aligned(Entries(pattern, gradient), own)],
        entries.values,
    )


def contracted(
    patterns: Sequence[Pattern], values: Sequence[Array | None], known: Array | None = None
) -> Array:
    """Σ A(i, k)·B(k, j)·C(i, j), differentiated by the entries of the one of the three whose values are None.

    So for C it is A·B at its pattern, and for A it is C·Bᵀ. The outcome may be `known` already.
    """
    wanted = [one is None for one in values].index(True)
    others = [at for at in range(3) if at != wanted]

    def compute(*given: Array) -> Array:
        if known is not None:
            return known
        matrices = [pattern.graph for pattern in patterns]
        for at, own in zip(others, given, strict=True):
            matrices[at] = patterns[at].holding(own)
        (a, b, c), executor = matrices, patterns[wanted].executor
        if wanted < 2:
            return patterns[wanted].adopt(_native.factor_gradient(executor, a, b, c, wanted == 0))
        return _split(
            _native.Call(executor, [a, b], False, {"mask": c, "add": c, "beta": 0}).form(None), executor
        ).values

    def backward(gradient: Array, given: Sequence[Array], needs: Sequence[bool]) -> list[Array | None]:
        def by(own: int) -> Array:
            held: list[Array | None] = [None] * 3
            held[wanted], held[others[1 - own]] = gradient, given[1 - own].conj()
            return contracted(patterns, held)

        return [by(own) if needs[own] else None for own in range(2)]

    return recorded(compute, backward, *(values[at] for at in others))


def product(a: Entries, b: Entries) -> Entries:
    executor = a.pattern.executor
    factors = [one.pattern.holding(one.values.detach()) for one in (a, b)]
    pattern, values = _split(_native.Call(executor, factors, False, {}).form(None), executor)
    return Entries(pattern, contracted((a.pattern, b.pattern, pattern), (a.values, b.values, None), values))
