"""NumPy's many types of values on the library's five: the one to compute in, and the one to return."""

from collections.abc import Mapping
from functools import cache, reduce
from typing import Any, NamedTuple

import numpy as np

from ._arrays import DType, name_of_type

TYPES: dict[str, DType] = {
    "f32": np.dtype(np.float32),
    "f64": np.dtype(np.float64),
    "c64": np.dtype(np.complex64),
    "c128": np.dtype(np.complex128),
    "i64": np.dtype(np.int64),
}
NAMES = {dtype: name for name, dtype in TYPES.items()}
BOOL = np.dtype(np.bool_)
INT32 = np.dtype(np.int32)
INT64 = TYPES["i64"]
UINT64 = np.dtype(np.uint64)
MOST_INT64 = 2**63 - 1


class Arithmetic(NamedTuple):
    result: DType
    computed: DType  # One of TYPES.
    reads_values: bool = True
    unsigned: bool = False  # int64 stands for the uint64 that has its bits, which nothing may compare.
    exact: bool = False  # Integers must become reals without rounding.

    @property
    def narrowed_to(self) -> str | None:
        """The native layer's name for the result's type, if the computed values must be converted to it."""
        return None if self.result is self.computed or self.unsigned else name_of_type(self.result)


PATTERN = Arithmetic(BOOL, INT64, reads_values=False)
_COUNTS = Arithmetic(INT64, INT64, reads_values=False)


def holder_of(dtype: DType) -> DType:
    """The one of TYPES that holds such values. Truth is 1, and a sum of ones never returns to 0."""
    if dtype in NAMES:
        return TYPES[NAMES[dtype]]
    if dtype.kind in "iu":
        return INT64
    if dtype == BOOL:
        return TYPES["f32"]
    raise TypeError(f"rowmill does not compute in {dtype}: convert it to float32, float64 or their complex")


@cache
def _promoted(dtypes: tuple[DType, ...], asked: DType | None, ordered: bool) -> Arithmetic:
    for dtype in dtypes:
        holder_of(dtype)
    result = reduce(np.promote_types, dtypes) if asked is None else asked
    return arithmetic_of(result, ordered)


def arithmetic_of(dtype: DType, ordered: bool = False) -> Arithmetic:
    """Its types are this module's own objects, which compare quickly."""
    result = next((own for own in (*NAMES, BOOL) if own == dtype), dtype)
    return Arithmetic(result, holder_of(result), unsigned=result == UINT64 and not ordered)


def arithmetic_for(
    dtypes: tuple[DType, ...], asked: DType | None, options: dict[str, Any], takes_differences: bool
) -> Arithmetic:
    """Sets the options that give the library's numbers their meaning."""
    semiring = options.get("semiring")
    if semiring == "pattern" or semiring == "plus_pair":
        return PATTERN if semiring == "pattern" else _COUNTS
    ranks = "threshold" in options or "top_k" in options
    arithmetic = _promoted(dtypes, asked, ranks or semiring is not None)
    gives_fractions = "score" in options or "row_scale" in options or "column_scale" in options
    if gives_fractions and arithmetic.result.kind in "biu" and asked is None:
        arithmetic = arithmetic_of(TYPES["f64"])
    takes_differences = takes_differences or options.get("score") == "pearson"
    if takes_differences and asked is None and (INT64 in dtypes or UINT64 in dtypes):
        return arithmetic._replace(exact=True)
    if arithmetic.unsigned:
        options["unsigned_values"] = True
    elif arithmetic.result is BOOL:
        _require_logic(options, ranks)
        addition, _, multiplication = (semiring or "plus_times").partition("_")
        if ranks and addition == "plus":  # Or, in values that stay 0 or 1.
            options["semiring"] = f"max_{multiplication}"
            options.setdefault("repeats", "sum")
    return arithmetic


def _require_logic(options: Mapping[str, Any], ranks: bool) -> None:
    semiring = options.get("semiring", "").replace("_", "-")
    for meaningless, what in (
        (semiring.endswith("-plus"), f'semiring "{semiring}"'),
        (options.get("alpha", 1) != 1, "alpha"),
        (options.get("beta", 1) not in (0, 1), "beta"),
        (ranks and "add" in options, "add with threshold or top_k"),
    ):
        if meaningless:
            raise ValueError(f'{what} needs numbers, but the values are bool: pass type="i64" or type="f64"')
