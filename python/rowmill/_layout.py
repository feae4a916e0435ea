"""The format of a call's result, and which way round it is computed."""

from typing import Any, Literal, TypeAlias

from . import _native
from ._formats import result_format
from ._operands import Operand

Goal: TypeAlias = Literal["result", "size", "blocks", "ranks", "plan"]

_OPPOSITE_HALVES = {"upper": "lower", "lower": "upper"}


class Layout:
    """A result `by_columns` is the CSR of its transpose. That is usually computed as Bᵀ·Aᵀ, or `swapped`.

    Making one turns the options into those of the arrays as they are stored.
    """

    block: tuple[int, int] | None = None
    dimensions = 2
    swapped = False
    ranks_vector = False

    def __init__(
        self,
        factors: list[Operand],
        add: Operand | None,
        mask: Operand | None,
        triple: bool,
        dense: bool,
        goal: Goal,
        options: dict[str, Any],
    ) -> None:
        first, last = factors[0], factors[-1]
        if goal == "ranks" and first.is_vector:
            self.ranks_vector, first.is_vector = True, False
            options.pop("transpose_a", None)
        by_rows = goal == "blocks" or goal == "ranks"
        if triple or by_rows:
            for one in factors:
                if one.is_vector:
                    raise ValueError(f"{one.name} must be a matrix here: reshape it to a row or a column")
        elif first.is_vector or last.is_vector:
            self.dimensions -= first.is_vector + last.is_vector
            _fit_vectors(first, last, (add, mask), options)

        implies_r = triple and len(factors) == 2
        self.leader = leader = last if implies_r else first
        has_format = self.dimensions == 2 and not (by_rows or dense)
        self.by_columns = has_format and leader.format == "csc"
        if has_format and leader.block:
            leading = leader.block[::-1] if implies_r else leader.block
            self.block = _native.blocks_of_product(leading, last.block, add.block if add else None, options)
        self.format = (
            "bsr" if self.block else result_format(leader.format if has_format else "", leader.library)
        )
        self.stays = leader.resident and self.dimensions == 2  # The result is a `Matrix`.
        if not triple:
            self._orient(first, last, add, mask, goal, options)

    def _orient(
        self,
        a: Operand,
        b: Operand,
        add: Operand | None,
        mask: Operand | None,
        goal: Goal,
        options: dict[str, Any],
    ) -> None:
        transpose_a, transpose_b = options.pop("transpose_a", False), options.pop("transpose_b", False)
        others = add.shape if add else None, mask.shape if mask else None
        _native.require_shapes(a.shape, b.shape, transpose_a, transpose_b, *others)
        flip_a, flip_b = transpose_a != a.by_columns, transpose_b != b.by_columns
        if self.dimensions < 2:
            options.pop("per", None)  # Its one line is computed as a row.
            self.by_columns = self.swapped = self.dimensions == 1 and b.is_vector
            if b.is_vector and "allow" in options:
                raise ValueError("allow goes by the result's columns, but B is a vector")
        elif self.by_columns and "allow" not in options:  # Which has no counterpart for rows.
            if "top_k" in options or "relative_to" in options:
                self.swapped = True
                if not options.pop("per", None):
                    options["per"] = "column"
            else:
                self.swapped = goal == "plan" or not _result_is_small(a, b, transpose_a, transpose_b)
        if self.swapped:
            flip_a, flip_b = not flip_b, not flip_a
            if "semiring" in options:
                options["semiring"] = _native.commuted(options["semiring"])
            if "triangle" in options:
                options["triangle"] = _OPPOSITE_HALVES[options["triangle"]]
            for pair in (("row_scale", "column_scale"), ("tversky_alpha", "tversky_beta")):
                options.update({new: options.pop(old) for old, new in (pair, pair[::-1]) if old in options})
            if ("conjugate_a" in options) != ("conjugate_b" in options):
                given, other = ("a", "b") if "conjugate_a" in options else ("b", "a")
                options[f"conjugate_{other}"] = options.pop(f"conjugate_{given}")
        if flip_a:
            options["transpose_a"] = True
        if flip_b:
            options["transpose_b"] = True


def _fit_vectors(a: Operand, b: Operand, others: tuple[Operand | None, ...], options: dict[str, Any]) -> None:
    """A vector is a row on the left and a column on the right, transposed or not."""
    if a.is_vector:
        options.pop("transpose_a", None)
    if b.is_vector:
        options.pop("transpose_b", None)
        for operand in (b, *others):
            if operand and operand.is_vector:
                operand.make_column()


def _result_is_small(a: Operand, b: Operand, transpose_a: bool, transpose_b: bool) -> bool:
    """Whether A·B and a transpose of its result are likely to move fewer entries than Bᵀ·Aᵀ's transposes."""
    rows, inner = a.shape[::-1] if transpose_a else a.shape
    c_entries = min(a.entries * b.entries // max(inner, 1), rows * b.shape[not transpose_b])
    flip_a, flip_b = transpose_a != a.by_columns, transpose_b != b.by_columns
    by_rows = rows + c_entries + flip_a * a.entries + flip_b * b.entries
    return by_rows < (not flip_a) * a.entries + (not flip_b) * b.entries
