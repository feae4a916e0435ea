"""Plans: a product's symbolic phase once, and its numeric phase many times."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ._bsr import with_call
from ._calls import Call
from ._forks import TakesTurns
from ._fp_mode import in_default_fp_mode
from ._gradients import differentiable, wants_gradient, without_gradients
from ._operands import Operand
from ._options import Options, Scalar, Sparse
from ._products import Size, size_from, triple_factors

if TYPE_CHECKING:
    from typing_extensions import Unpack

# These are part of the native plan once it is made. A run reads its operands by all the others.
_SPENT = ("add", "mask", "complement_mask", "memory_limit", "progress", "alpha", "beta")


def _described(operand: Operand) -> str:
    if operand.resident:
        return f"a rowmill.Matrix on {operand.place()}"
    blocks = f" with blocks of {operand.block[0]} x {operand.block[1]}" if operand.block else ""
    shape = "a vector" if operand.is_vector else "a matrix"
    return f"{shape} of {operand.library.name} in {operand.format.upper()}{blocks} on {operand.place()}"


class _Plan(TakesTurns):
    @in_default_fp_mode
    def __init__(self, factors: Mapping[str, Sparse], options: Mapping[str, Any]) -> None:
        with without_gradients(factors.values(), options):
            call, self._plan = with_call("plan", lambda call: (call, call.make_plan()), factors, options)
        self._kind: type[Call] = type(call)
        self._options = {name: value for name, value in options.items() if name not in _SPENT}
        self._arithmetic = call.arithmetic
        self._result_format = call.layout.format, call.layout.block
        self._operands = {one.name: (_described(one), one.dtype) for one in (*call.factors, call.add) if one}
        self._adds_entries = call.add is not None and call.add.entries > 0
        self._size = size_from(self._plan.size(), call.layout.swapped)
        super().__init__()

    @property
    def size(self) -> Size:
        """The size of a run's result."""
        return self._size

    @property
    def bytes(self) -> int:
        """All the memory that the plan holds on its device."""
        return int(self._plan.bytes())

    @in_default_fp_mode
    def _run(self, factors: Mapping[str, Sparse], out: Sparse | None, **formula: Any) -> Sparse:
        if ("R" in factors) != ("R" in self._operands):
            raise ValueError(
                f"the plan was made {'with' if 'R' in self._operands else 'without'} R, and runs so"
            )
        if wants_gradient(factors.values(), formula):
            if out is not None:
                raise ValueError("out has no gradient: run without it, or under torch.no_grad()")
            return differentiable(
                lambda *_: self._run(factors, None, **formula), factors, {**self._options, **formula}
            )
        call = self._kind(
            factors, {**self._options, **formula}, "plan", self._arithmetic, self._require_planned
        )
        if self._adds_entries and not call.add and call.options.get("beta", 1) != 0:
            raise ValueError("the plan was made with the pattern of D: pass add to each run, or beta=0")
        call.layout.format, call.layout.block = self._result_format
        if out is None:
            with self._turn:
                return call.wrap(call.run(self._plan.run, call.native))
        self._run_into(call, out)
        return out

    def _require_planned(self, operand: Operand) -> None:
        if operand.name not in self._operands:
            raise ValueError("add needs a plan that was made with the pattern of D, as the option add")
        description, dtype = self._operands[operand.name]
        if _described(operand) != description:
            raise ValueError(f"{operand.name} is {_described(operand)}, but the plan's is {description}")
        if operand.dtype != dtype and self._arithmetic.reads_values and self._options.get("type") is None:
            raise TypeError(
                f"the plan takes {dtype} values for {operand.name}, not {operand.dtype}: "
                "a plan that is made with type= converts them"
            )

    def _run_into(self, call: Call, out: Sparse) -> None:
        target = call.operand_of("out", out)
        if target.resident or call.layout.stays:
            raise TypeError("a rowmill.Matrix never changes: run without out, and take the new one")
        library, device = call.library, call.home.device
        if (target.library, target.device, target.format) != (library, device, call.layout.format):
            raise ValueError(f"out is {_described(target)}: pass a result of this plan")
        if target.dtype != call.arithmetic.result:
            raise TypeError(f"out has {target.dtype} values, but the plan gives {call.arithmetic.result}")
        values = out.data if target.block else target.stored.values
        if not getattr(getattr(values, "flags", None), "writeable", True):
            raise ValueError("the values of out are read-only")
        if call.gives_computed_arrays() and library.cast(values, target.dtype) is values:
            matrix = target.lend(call.home, values)
            library.note_write(out)
            with self._turn:
                call.run(self._plan.run_into, call.native, matrix, library.lend(values))
            return
        with self._turn:
            result = call.wrap(call.run(self._plan.run, call.native))
        fresh = call.operand_of("the result", result)
        with library.on(device):
            if (fresh.shape, fresh.block) != (target.shape, target.block) or not all(
                ours.shape == theirs.shape and bool((ours == theirs).all())
                for ours, theirs in zip(fresh.stored[1:3], target.stored[1:3], strict=True)
            ):
                raise ValueError("the pattern of the result has changed: out is not the plan's")
            library.note_write(out)
            values[...] = result.data if fresh.block else fresh.stored.values


class Plan(_Plan):
    """Finds the pattern of a·b once, for products of matrices with those patterns and other values.

    It takes the options of `multiply` that do not look at values. `add` gives D's pattern; its values,
    `alpha` and `beta` belong to `run`. It keeps no reference to the operands. Runs from several threads take
    turns.

    >>> a = sp.csr_array([[1.0, 2.0], [0.0, 3.0]])
    >>> plan = rowmill.Plan(a, a)
    >>> c = plan.run(a, a)
    >>> plan.run(2 * a, a, out=c).toarray()
    array([[ 2., 16.],
           [ 0., 18.]])
    """

    def __init__(self, a: Sparse, b: Sparse, **options: Unpack[Options]) -> None:
        super().__init__({"A": a, "B": b}, options)

    def run(
        self,
        a: Sparse,
        b: Sparse,
        *,
        alpha: Scalar = 1,
        beta: Scalar = 1,
        add: Sparse | None = None,
        out: Sparse | None = None,
    ) -> Sparse:
        """What `multiply` would give, bit for bit: a new result, or an earlier one, `out`, with new values.

        The operands have the formats, types and patterns of the plan's, entry for entry, which is checked.
        After an `OverflowError` in int64, the values of `out` are unspecified.

        >>> a = sp.csr_array([[1.0, 2.0], [0.0, 3.0]])
        >>> plan = rowmill.Plan(a, a)
        >>> c = plan.run(a, a)
        >>> plan.run(2 * a, a, out=c).data
        array([ 2., 16., 18.])
        """
        return self._run({"A": a, "B": b}, out, alpha=alpha, beta=beta, add=add)


class TripleProductPlan(_Plan):
    """What `Plan` is to `multiply`, for `triple_product`. A plan that is made without r runs without it.

    >>> a = sp.csr_array([[2.0, -1.0], [-1.0, 2.0]])
    >>> p = sp.csr_array([[1.0], [1.0]])
    >>> rowmill.TripleProductPlan(a, p).run(3 * a, p).toarray()
    array([[6.]])
    """

    def __init__(self, r: Sparse, a: Sparse, p: Sparse | None = None, **options: Unpack[Options]) -> None:
        super().__init__(triple_factors(r, a, p), options)

    def run(
        self,
        r: Sparse,
        a: Sparse,
        p: Sparse | None = None,
        *,
        alpha: Scalar = 1,
        beta: Scalar = 1,
        add: Sparse | None = None,
        out: Sparse | None = None,
    ) -> Sparse:
        """What `triple_product` would give, on the terms of `Plan.run`.

        >>> a = sp.csr_array([[1.0, 2.0], [0.0, 3.0]])
        >>> p = sp.csr_array([[1.0], [1.0]])
        >>> rowmill.TripleProductPlan(a, p).run(2 * a, p).data
        array([12.])
        """
        return self._run(triple_factors(r, a, p), out, alpha=alpha, beta=beta, add=add)
