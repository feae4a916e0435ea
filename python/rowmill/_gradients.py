"""Products of PyTorch tensors that require grad.

The forward pass is the ordinary call, and keeps only its operands and its result. With G the result's
gradient at the entries that the options kept, C = α·A·B + β·D gives dA = α·G·Bᵀ, dB = α·Aᵀ·G and dD = β·G,
each at that operand's own entries, and with all but G conjugated.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from . import _native
from ._algebra import SELECTIONS
from ._arrays import Array, is_dense, pytorch_library
from ._dense_operands import full_arrays
from ._entries import (
    Entries,
    aligned,
    contracted,
    executor_for,
    product,
    recorded,
    stored_pattern,
    take_apart,
    transposed,
)
from ._formats import sparse_like
from ._matrix import Matrix
from ._options import Sparse, read_options

Compute = Callable[[Mapping[str, Any], Mapping[str, Any]], Any]
"""Takes the factors and the options."""

_FORMULA = "add", "alpha", "beta"
_OF_FACTORS = frozenset(("transpose_a", "transpose_b", "conjugate_a", "conjugate_b"))
_OF_RUNNING = frozenset(
    ("device", "gpu_memory", "threads", "type", "dense", "repeats", "memory_limit", "progress")
)
_HAVE_GRADIENTS = _OF_FACTORS | _OF_RUNNING | SELECTIONS | frozenset(_FORMULA)


def _requires_grad(operand: object) -> bool:
    return getattr(operand, "requires_grad", False) is True


def wants_gradient(factors: Iterable[object], options: Mapping[str, Any]) -> bool:
    """Whether autograd is recording, and a matrix or a number of the call requires grad."""
    torch = sys.modules.get("torch")
    return (
        torch is not None
        and any(map(_requires_grad, (*factors, *options.values())))
        and bool(torch.is_grad_enabled())
    )


def without_gradients(factors: Iterable[object], options: Mapping[str, Any]) -> AbstractContextManager[Any]:
    """The scope for a call that reads patterns alone."""
    return pytorch_library().module.no_grad() if wants_gradient(factors, options) else nullcontext()


def _read(options: Mapping[str, Any]) -> dict[str, Any]:
    """Refuses those that have no gradient."""
    read = read_options(
        {name: value.detach() if _requires_grad(value) else value for name, value in options.items()}
    )
    for name, value in read.items():
        if (
            name not in _HAVE_GRADIENTS
            or (name == "repeats" and value != "sum")
            or (name == "type" and value.kind == "i")
        ):
            setting = f"{name}={options[name]!r}" if isinstance(options[name], str) else name
            raise ValueError(
                f"{setting} has no gradient: detach the operands, or call it under torch.no_grad()"
            )
    return read


def _cast_like(values: Array, operand: Array) -> Array:
    return (values if operand.is_complex() else values.real).to(operand.dtype)


def _conjugate(factor: Any) -> Any:
    return factor.conj() if hasattr(factor, "requires_grad") else factor.conjugate()


def _scaled(values: Array, factor: Any) -> Array:
    if hasattr(factor, "requires_grad"):
        return values * factor.to(values.dtype)
    return values if factor == 1 else values * (factor if values.is_complex() else factor.real)


class _Operand:
    """A tensor of the call, and the sum of its gradients: it may stand in several places."""

    def __init__(self, tensor: Sparse, wanted: bool, result: Sparse, threads: int | None) -> None:
        self.tensor, self.wanted = tensor, wanted
        self.source, values = take_apart(tensor, executor_for(result, threads))
        self.entries = Entries(self.source.pattern, values.to(result.dtype))
        self.turned: Entries | None = None
        self.sum: Array | None = None

    def oriented(self, transposes: bool) -> Entries:
        if transposes == self.source.operand.by_columns:
            return self.entries
        self.turned = self.turned or transposed(self.entries)
        return self.turned

    def take(self, gradient: Entries) -> None:
        values = gradient.values if gradient.pattern is self.entries.pattern else transposed(gradient).values
        self.sum = values if self.sum is None else self.sum + values

    def gradient(self) -> Sparse | None:
        return None if self.sum is None else self.source.assemble(_cast_like(self.sum, self.tensor))


class _Factor:
    """op(X), or a product of two such."""

    def __init__(self, entries: Entries, wanted: bool, take: Callable[[Array], None]) -> None:
        self.entries, self.wanted, self.take = entries, wanted, take

    @staticmethod
    def of(operand: _Operand, transposes: bool = False, conjugates: bool = False) -> _Factor:
        pattern, values = operand.oriented(transposes)
        return _Factor(
            Entries(pattern, values.conj() if conjugates else values),
            operand.wanted,
            lambda gradient: operand.take(Entries(pattern, gradient.conj() if conjugates else gradient)),
        )

    def times(self, other: _Factor) -> _Factor:
        entries = product(self.entries, other.entries)
        return _Factor(
            entries,
            self.wanted or other.wanted,
            lambda gradient: _pass_back(self, other, Entries(entries.pattern, gradient)),
        )


def _pass_back(a: _Factor, b: _Factor, gradient: Entries, alpha: Any = 1) -> None:
    patterns = a.entries.pattern, b.entries.pattern, gradient.pattern
    if a.wanted:
        a.take(
            _scaled(contracted(patterns, (None, b.entries.values.conj(), gradient.values)), _conjugate(alpha))
        )
    if b.wanted:
        b.take(
            _scaled(contracted(patterns, (a.entries.values.conj(), None, gradient.values)), _conjugate(alpha))
        )


def _sparse_product(
    compute: Compute, factors: Mapping[str, Sparse], options: Mapping[str, Any], read: dict[str, Any]
) -> Sparse:
    given = {**factors, **{name: options[name] for name in _FORMULA if name in read}}
    inputs = list({id(one): one for one in given.values() if hasattr(one, "requires_grad")}.values())
    places = {name: at for name, one in given.items() for at, tensor in enumerate(inputs) if tensor is one}
    constants: dict[str, Any] = {
        name: one if isinstance(one, Matrix) else read.get(name)
        for name, one in given.items()
        if name not in places
    }
    is_triple, threads = "P" in factors, read.get("threads")
    flags = {name: name in read for name in _OF_FACTORS}

    def backward(gradient: Array, saved: Sequence[Array], needs: Sequence[bool]) -> list[Array | None]:
        *tensors, result = saved
        source = stored_pattern(result, executor_for(result, threads))
        g = Entries(source.pattern, source.read(gradient))
        g = transposed(g) if source.operand.by_columns else g
        operands: dict[int | str, _Operand] = {}
        found: list[Array | None] = [None] * len(tensors)

        def operand(name: str) -> _Operand:
            if (key := places.get(name, name)) not in operands:
                tensor = (
                    constants[name].to_torch().to(result.device) if isinstance(key, str) else tensors[key]
                )
                operands[key] = _Operand(tensor, is_wanted(name), result, threads)
            return operands[key]

        def is_wanted(name: str) -> bool:
            return name in places and needs[places[name]]

        def number(name: str) -> Any:
            return tensors[places[name]] if name in places else constants.get(name, 1)

        def take_number(name: str, terms: Array, slopes: Array) -> None:
            at = places[name]
            total = _cast_like((terms.conj() * slopes).sum(), tensors[at]).to(tensors[at].device)
            found[at] = total if found[at] is None else found[at] + total

        if any(map(is_wanted, ("R", "A", "B", "P", "alpha"))):
            if is_triple:
                has_r = "R" in places or "R" in constants
                a = _Factor.of(operand("R" if has_r else "P"), transposes=not has_r)
                b = _Factor.of(operand("A")).times(_Factor.of(operand("P")))
            else:
                a = _Factor.of(operand("A"), flags["transpose_a"], flags["conjugate_a"])
                b = _Factor.of(operand("B"), flags["transpose_b"], flags["conjugate_b"])
            _pass_back(a, b, g, number("alpha"))
            if is_wanted("alpha"):
                patterns = a.entries.pattern, b.entries.pattern, g.pattern
                take_number(
                    "alpha", contracted(patterns, (a.entries.values, b.entries.values, None)), g.values
                )
        if (is_wanted("add") or is_wanted("beta")) and ("add" in places or "add" in constants):
            d = _Factor.of(operand("add"))
            slopes = aligned(g, d.entries.pattern)
            if d.wanted:
                d.take(_scaled(slopes, _conjugate(number("beta"))))
            if is_wanted("beta"):
                take_number("beta", d.entries.values, slopes)
        for key, one in operands.items():
            if isinstance(key, int):
                found[key] = one.gradient()
        return found

    call = [lambda: compute(factors, options)]  # The graph must not keep the mask alive.
    return recorded(lambda *_: call.pop()(), backward, *inputs, keeps_result=True)


def _like(gradient: Sparse, operand: Sparse, conjugates: bool) -> Sparse:
    """A sparse gradient in the operand's type."""
    if gradient.dtype == operand.dtype and not (conjugates and gradient.is_complex()):
        return gradient
    source, values = take_apart(gradient, executor_for(gradient, None))
    return source.assemble(_cast_like(values.conj() if conjugates else values, operand))


def _sparse_times_dense(compute: Compute, a: Sparse, x: Array, options: Mapping[str, Any]) -> Array:
    """op(a)·x for a matrix x, with no other options than those of `a`, α and how to run."""
    from ._products import multiply, sampled

    held = a if isinstance(a, Matrix) else None
    transposes, conjugates = bool(options.get("transpose_a")), bool(options.get("conjugate_a"))
    alpha, threads = _conjugate(options.get("alpha", 1)), options.get("threads")

    def backward(gradient: Array, saved: Sequence[Array], needs: Sequence[bool]) -> list[Array | None]:
        dense: Array = saved[0]
        sparse: Sparse = saved[1] if held is None else held
        g = _scaled(gradient, alpha)
        found = [None] * len(saved)
        if needs[0]:
            back = multiply(
                sparse, g, transpose_a=not transposes, conjugate_a=not conjugates, threads=threads
            )
            found[0] = _cast_like(back, dense)
        if held is None and needs[1]:
            left, right = (dense.conj(), g.T) if transposes else (g, dense.conj().T)
            found[1] = _like(sampled(left, right, sparse.detach(), threads=threads), sparse, conjugates)
        return found

    return recorded(lambda *_: compute({"A": a, "B": x}, options), backward, x, *[a] * (held is None))


def _mixed_product(
    compute: Compute, factors: Mapping[str, Any], options: Mapping[str, Any], read: dict[str, Any]
) -> Array:
    """PyTorch's own operations bring it to op(a)·x, or else to a product of sparse tensors."""
    is_left = is_dense(factors["A"])
    own, other = "ab" if is_left else "ba"
    x, sparse = factors[own.upper()], factors[other.upper()]
    torch = pytorch_library().module
    if (
        not (isinstance(x, torch.Tensor) and isinstance(sparse, torch.Tensor | Matrix))
        or is_dense(sparse)
        or x.ndim not in (1, 2)
    ):
        with torch.no_grad():
            compute(factors, options)  # It names the fault.
        raise TypeError("only PyTorch's tensors can take a gradient: convert the dense operand to one")
    is_vector = x.ndim == 1
    if is_vector:
        x = x[None, :] if is_left else x[:, None]
        read.pop(f"transpose_{own}", None)
    left, right = (x, sparse) if is_left else (sparse, x)
    _native.require_shapes(
        left.shape[:2],
        right.shape[:2],
        "transpose_a" in read,
        "transpose_b" in read,
        None,
        None,
    )

    if "add" in read or not SELECTIONS.isdisjoint(read):
        rest = {**options, f"transpose_{own}": f"transpose_{own}" in read}
        if is_vector:
            rest["per"] = "row" if is_left else "column"
        if "add" in read and is_dense(d := options["add"]):
            rest["add"] = _stored_in_full(d if d.ndim != 1 else d[None, :] if is_left else d[:, None])
        sparse = sparse.to_torch().to(x.device) if isinstance(sparse, Matrix) else sparse
        full = {own.upper(): _stored_in_full(x), other.upper(): sparse}
        c = differentiable(compute, dict(sorted(full.items())), {**rest, "dense": True})
        return c.reshape(-1) if is_vector else c

    x = x.conj() if f"conjugate_{own}" in read else x
    rest = {name: options[name] for name in read if name in _OF_RUNNING}
    rest.update(
        transpose_a=(f"transpose_{other}" in read) != is_left, conjugate_a=f"conjugate_{other}" in read
    )
    scales_after = _requires_grad(options.get("alpha"))
    rest["alpha"] = 1 if scales_after else read.get("alpha", 1)
    c = _sparse_times_dense(compute, sparse, x.T if (f"transpose_{own}" in read) != is_left else x, rest)
    c = _scaled(c, options["alpha"]) if scales_after else c
    return c.reshape(-1) if is_vector else c.T if is_left else c


def _stored_in_full(dense: Array) -> Sparse:
    library, shape = pytorch_library(), tuple(dense.shape)

    def compute(own: Array) -> Sparse:
        own = library.cast(own.detach(), library.dtype(own))
        return sparse_like(object, library, "csr", shape, *full_arrays(own, library)[1:])

    def backward(gradient: Sparse, *_: object) -> list[Array]:
        return [take_apart(gradient, executor_for(gradient, None))[1].reshape(shape)]

    return recorded(compute, backward, dense)


def _as_dense(tensor: Sparse) -> Array:
    source, values = take_apart(tensor, executor_for(tensor, None))
    offsets, columns = source.pattern.arrays()
    rows = pytorch_library().module.repeat_interleave(offsets.diff(), output_size=len(columns))
    return values.new_zeros(tensor.shape).index_put(
        (columns, rows) if source.operand.by_columns else (rows, columns), values
    )


def differentiable(compute: Compute, factors: Mapping[str, Any], options: Mapping[str, Any]) -> Any:
    """`compute(factors, options)`, as a step of autograd's graph."""
    torch = pytorch_library().module
    if not any(map(_requires_grad, (*factors.values(), *map(options.get, _FORMULA)))):
        with torch.no_grad():  # A mask or a threshold only selects.
            return compute(factors, options)
    read = _read(options)
    if "B" in factors and any(map(is_dense, factors.values())):
        return _mixed_product(compute, factors, options, read)
    leader_name = "R" if "R" in factors else "P" if "P" in factors else "A"
    if not all(isinstance(one, torch.Tensor | Matrix) for one in factors.values()):
        raise TypeError("a product with a gradient takes only PyTorch's tensors and rowmill.Matrix")
    if isinstance(factors[leader_name], Matrix):
        raise TypeError(f"the result would be a Matrix, which has no gradient: pass {leader_name}.to_torch()")
    if "dense" not in read:
        return _sparse_product(compute, factors, options, read)
    return _as_dense(_sparse_product(compute, factors, {**options, "dense": False}, read))


def differentiable_sample(
    compute: Callable[[], Sparse], x: Array, y: Array, pattern: Sparse, threads: int | None
) -> Sparse:
    from ._products import multiply

    torch = pytorch_library().module
    if not (_requires_grad(x) or _requires_grad(y)) or not all(
        isinstance(one, torch.Tensor) for one in (x, y)
    ):
        with torch.no_grad():
            return compute()
    if isinstance(pattern, Matrix):
        raise TypeError("the result would be a Matrix, which has no gradient: pass pattern.to_torch()")

    def backward(gradient: Array, saved: Sequence[Array], needs: Sequence[bool]) -> list[Array | None]:
        left, right, result = saved
        source = stored_pattern(result, executor_for(result, threads))
        g = source.assemble(source.read(gradient))
        return [
            _cast_like(multiply(g, right.conj().T, threads=threads), left) if needs[0] else None,
            _cast_like(multiply(left.conj().T, g, threads=threads), right) if needs[1] else None,
        ]

    return recorded(lambda *_: compute(), backward, x, y, keeps_result=True)
