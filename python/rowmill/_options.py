"""The keyword options of a product.

The library's table says how each is read. A new one needs only its type and its description in `Options`.
"""

import inspect
import numbers
import operator
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal, TypeAlias, TypedDict, TypeVar

import numpy as np

from . import _native
from ._arrays import Array, DType
from ._values import MOST_INT64, TYPES
from ._vectors import read_vector

Sparse: TypeAlias = Any
"""A sparse array or matrix of SciPy or CuPy, or a sparse tensor of PyTorch."""

Scalar: TypeAlias = complex | np.number[Any]

Function = TypeVar("Function", bound=Callable[..., Any])


class Options(TypedDict, total=False):
    """The keywords of the products. None stands for an option's default.

    Parameters
    ----------
    device : "cpu", "cuda", "cuda:N" or "auto"
        Where to compute; by default, where the operands are. They are copied there, and the result back;
        from the host in tiles, so they need not fit. "auto" takes the one that is likely to finish first.
    gpu_memory : int or str
        The most that a product of operands on the host may hold on the GPU; by default, what is free there.
    threads : int
        On the CPU; by default, the cores that the process may use.
    type : "f32", "f64", "c64", "c128" or "i64"
        The type to compute in and to return.
    transpose_a, transpose_b, conjugate_a, conjugate_b : bool
        What op does.
    alpha, beta : number
        Both are 1 by default. They do not change the result's type.
    add : sparse
        It always adds its pattern; and unless `beta=0`, its values, by the semiring's addition.
    mask : sparse
        Keeps the entries where it stores one.
    complement_mask : bool
        Keeps the others instead.
    allow : array of bool
        Keeps the columns where it is True, in every row and beside any mask.
    semiring : "plus-times", "min-plus", "max-min", "min-second", ..., or "pattern"
        An addition (plus, min or max) and a multiplication (times, plus, min, max, first, second or pair).
        "plus-pair" counts each entry's terms, and "pattern" gives True.
    repeats : "sum", "min" or "max"
        How the values that an operand stores at one position become one. By default they are summed, but
        the additions min and max refuse them.
    triangle : "upper" or "lower"
        Computes only that half, with the diagonal.
    score : "cosine", "jaccard", "pearson", "dice" or "tversky"
        Turns each entry into that score of its row of op(a) and its column of op(b). Alone, it scores the
        product's pattern; `dense`, `top_k` and `threshold` judge all pairs. A zero norm or variance gives no
        entry. Integers give float64. It takes no `alpha`, nor the values of `add`.
    tversky_alpha, tversky_beta : number
        Tversky's weights of what the row has alone and of what the column has. Both are 1 by default.
    shrink : number
        Is added to the divisor of a score, but for Pearson's. With no score, that is 1 over the two scales.
    row_scale, column_scale : array
        Multiply each entry by its row's and its column's element, after any score and before selection.
        Integers give float64.
    drop_diagonal, drop_zeros : bool
        Drop those entries.
    threshold : number
        Keeps the values that are greater.
    relative_to : "max" or "sum"
        Multiplies the threshold by that measure of each row.
    top_k : int
        Keeps each row's largest values, without forming the rest. A tie goes to the lower column.
    smallest : bool
        `top_k` keeps the least values, as "min-plus" needs.
    per : "row" or "column"
        What `top_k` and `relative_to` go by.
    dense : bool
        Returns a dense array of the operands' library, with the semiring's zero where there is no entry.
        That is 0; under the addition min the type's greatest value, and under max its least.
    memory_limit : int or str
        The most that the product may hold besides its operands and its result: bytes, or a size like "512M".
    progress : function
        Called with the share that is done, from 0 to 1. It may return False, or raise, to stop.
        The call then works on a copy of each operand that is no `Matrix`.
    """

    device: str | None
    gpu_memory: int | str | None
    threads: int | None
    type: str | DType | type[Any] | None
    transpose_a: bool | None
    transpose_b: bool | None
    conjugate_a: bool | None
    conjugate_b: bool | None
    alpha: Scalar | None
    beta: Scalar | None
    add: Sparse | None
    mask: Sparse | None
    complement_mask: bool | None
    allow: Array | None
    semiring: str | None
    repeats: Literal["sum", "min", "max"] | None
    triangle: str | None
    drop_diagonal: bool | None
    score: str | None
    tversky_alpha: float | None
    tversky_beta: float | None
    shrink: float | None
    row_scale: Array | None
    column_scale: Array | None
    threshold: Scalar | None
    relative_to: str | None
    drop_zeros: bool | None
    top_k: int | None
    smallest: bool | None
    per: str | None
    dense: bool | None
    memory_limit: int | str | None
    progress: Callable[[float], object] | None


def with_options_help(function: Function) -> Function:
    """Puts the descriptions of `Options` into the function's docstring, before what it raises."""
    described = inspect.cleandoc(Options.__doc__ or "").partition("\n\n")[2]
    own = inspect.cleandoc(function.__doc__ or "")
    function.__doc__ = own.replace("Raises\n", f"{described}\n\nRaises\n")
    return function


def _as_given(name: str, value: Any) -> Any:
    return value


def read_flag(name: str, value: Any) -> bool:
    truth = value.item() if getattr(value, "ndim", None) == 0 else value
    if not isinstance(truth, int | None):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(truth)


def read_count(name: str, value: Any, most: int = MOST_INT64) -> int:
    try:
        return max(-most, min(operator.index(value), most))
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {value!r}") from None


def read_k(value: Any) -> int:
    if (k := read_count("k", value)) < 1:
        raise ValueError(f"k must be at least 1, not {k}")
    return k


def read_scalar(name: str, value: Any) -> int | complex:
    number = value.item() if getattr(value, "ndim", None) == 0 else value
    if not isinstance(number, numbers.Complex):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if isinstance(number, numbers.Integral) and -MOST_INT64 - 1 <= int(number) <= MOST_INT64:
        return int(number)
    return complex(number)


def _read_choice(choices: list[str], name: str, value: Any) -> str | None:
    """The library's name for it. The first is the default, which is "" if it has no name."""
    if not (chosen := str(value).replace("-", "_")) or chosen not in choices:
        names = ", ".join(known.replace("_", "-") for known in choices if known)
        raise ValueError(f"{name} must be one of {names}, not {value!r}")
    return None if chosen == choices[0] else chosen


def _read_type(name: str, value: Any) -> DType:
    for short, dtype in TYPES.items():
        if value in (short, dtype.name) if isinstance(value, str) else dtype == value:
            return dtype
    raise ValueError(f"{name} must be one of {', '.join(TYPES)}, not {value!r}")


def _read_bytes(name: str, value: Any) -> int:
    size: float | None
    if isinstance(value, str):
        size = _native.parse_bytes(value)
    else:
        size = value if isinstance(value, float) else read_count(name, value)
    if size is None or not (size == 0 or size >= 1):
        raise ValueError(f"{name} must be a number of bytes, or a size such as '512M', not {value!r}")
    return int(min(size, MOST_INT64))


def _read_callback(name: str, value: Any) -> Callable[[float], bool]:
    if not callable(value):
        raise TypeError(f"{name} must be a function, not {value!r}")

    def goes_on(done: float) -> bool:
        answer = value(done)
        return (answer.item() if getattr(answer, "ndim", None) == 0 else answer) is not False

    return goes_on


_Reader: TypeAlias = Callable[[str, Any], Any]

_READERS_BY_TYPE: dict[str, _Reader] = {
    "flag": lambda name, value: read_flag(name, value) or None,
    "scalar": read_scalar,
    "count": read_count,
    "bytes": _read_bytes,
    "matrix": _as_given,
    "callback": _read_callback,
    "vector": read_vector,
}

_TABLE = _native.option_table()

_READERS: dict[str, _Reader] = {
    "device": _as_given,
    "gpu_memory": _read_bytes,
    "threads": partial(read_count, most=2**31 - 1),
    "type": _read_type,
    "dense": _READERS_BY_TYPE["flag"],
    **{
        name: partial(_read_choice, choices) if choices else _READERS_BY_TYPE[kind]
        for name, kind, choices, _ in _TABLE
    },
}

LOOK_AT_VALUES = frozenset(name for name, _, _, looks_at_values in _TABLE if looks_at_values)
"""The options under which the values decide how many entries the result has."""


def read_options(given: Mapping[str, Any]) -> dict[str, Any]:
    """Those that are set, each in the one type that the rest of the package knows it by.

    A flag that is False, and a choice that is the default, are left out.
    """
    options = {}
    for name, value in given.items():
        if name not in _READERS:
            raise TypeError(f"there is no option {name!r}; the options are {', '.join(_READERS)}")
        if value is not None and (read := _READERS[name](name, value)) is not None:
            options[name] = read
    return options
