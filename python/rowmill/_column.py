"""A user's Arrow data on its way to the native layer, and the columns that come back."""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ._arrays import HOST, NUMPY
from ._devices import chosen_device, executor_on, name_of
from ._native import Chunks, Executor, Reduction

ArrowData: TypeAlias = Any
Number: TypeAlias = int | float | bool

_SHORT_NAMES = {
    np.dtype(f"{kind}{size}"): f"{kind}{8 * size}"
    for kind, sizes in (("i", (1, 2, 4, 8)), ("u", (1, 2, 4, 8)), ("f", (4, 8)), ("c", (8, 16)))
    for size in sizes
} | {np.dtype(np.bool_): "bool"}


def type_name(asked: Any) -> str | None:
    """The short name of a type that is given by that name, or as NumPy's or pyarrow's."""
    if asked is None or (isinstance(asked, str) and asked in _SHORT_NAMES.values()):
        return asked
    for dtype, short in _SHORT_NAMES.items():
        if isinstance(asked, str):
            if asked == dtype.name:
                return short
        elif hasattr(asked, "__arrow_c_schema__"):
            if str(asked) == {"f32": "float", "f64": "double"}.get(short, dtype.name):
                return short
        elif isinstance(asked, type | np.dtype) and dtype == asked:
            return short
    raise TypeError(f'type must be a type of numbers such as "i32", "u64", "f64" or "bool", not {asked!r}')


class Placed(NamedTuple):
    """Chunks, and an executor on which they are ready."""

    chunks: Chunks
    executor: Executor

    def on(self, device: object, threads: int = 0) -> Placed:
        """The same rows where the option `device` says."""
        home = self.executor.device
        chosen = chosen_device(device, home)
        if chosen == home:
            return self
        executor = executor_on(chosen, NUMPY, threads)
        return Placed(self.chunks.moved(self.executor if chosen == HOST else executor), executor)

    def joined(self) -> Placed:
        return Placed(self.chunks.joined(self.executor), self.executor)


def imported(data: ArrowData, threads: int = 0) -> Placed:
    """Borrows the data where it lies."""
    if isinstance(data, Column):
        return Placed(data._chunks, executor_on(data._device, NUMPY, threads))
    if hasattr(data, "__arrow_c_device_array__"):
        schema, array = data.__arrow_c_device_array__()
        executor = executor_on(Chunks.device_of(array), NUMPY, threads)
        return Placed(Chunks.from_device_array(executor, schema, array), executor)
    executor = executor_on(HOST, NUMPY, threads)
    if hasattr(data, "__arrow_c_array__"):
        return Placed(Chunks.from_array(executor, *data.__arrow_c_array__()), executor)
    if hasattr(data, "__arrow_c_stream__"):
        return Placed(Chunks.from_stream(executor, data.__arrow_c_stream__()), executor)
    raise TypeError(
        "a column must have __arrow_c_array__, __arrow_c_stream__ or __arrow_c_device_array__, as pyarrow's "
        f"arrays do, but {type(data).__name__} has none"
    )


class Column:
    """A nullable column on the CPU or a GPU, which never changes. Arrow's consumers take it without a copy.

    It borrows `data` if that is in one piece and on `device` already, and otherwise copies it.

    >>> import pyarrow as pa
    >>> column = rowmill.columns.Column(pa.chunked_array([[1, None], [3]]))
    >>> column
    <rowmill.columns.Column of 3 i64 on cpu>
    >>> pa.array(column[1:]).to_pylist()
    [None, 3]
    """

    _chunks: Chunks
    _device: int

    def __init__(self, data: ArrowData, *, device: str | None = None) -> None:
        self._settle(imported(data).joined().on(device))

    @classmethod
    def _of(cls, placed: Placed) -> Column:
        column = cls.__new__(cls)
        column._settle(placed)
        return column

    def _settle(self, placed: Placed) -> None:
        """Once its work is done, any stream may read it."""
        placed.executor.fence()
        self._chunks, self._device = placed.chunks, placed.executor.device

    @property
    def type(self) -> str:
        """Such as "i32", "u8", "f64" or "bool"."""
        return self._chunks.type

    @property
    def device(self) -> str:
        """Either "cpu" or "cuda:N"."""
        return name_of(self._device)

    @property
    def null_count(self) -> int:
        """Counted at each call."""
        return len(self) - int(self._chunks.reduce(imported(self).executor, Reduction.count, None, 0, 0) or 0)

    def to_list(self) -> list[Number | None]:
        """Python's numbers, and None for each null.

        >>> import pyarrow as pa
        >>> rowmill.columns.Column(pa.array([1, None])).to_list()
        [1, None]
        """
        return imported(self).on("cpu").chunks.to_list()

    def __len__(self) -> int:
        return self._chunks.size()

    def __getitem__(self, rows: slice) -> Column:
        if not isinstance(rows, slice) or rows.step not in (None, 1):
            raise TypeError(f"a column takes a slice of neighbouring rows, not {rows!r}: see to_list()")
        first, last, _ = rows.indices(len(self))
        return self._of(Placed(self._chunks.sliced(first, max(first, last)), imported(self).executor))

    def __repr__(self) -> str:
        return f"<rowmill.columns.Column of {len(self)} {self.type} on {self.device}>"

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        if self._device != HOST:
            raise ValueError(
                f'the column is on {self.device}: copy it with Column(column, device="cpu") first'
            )
        return self._chunks.to_array(imported(self).executor)

    def __arrow_c_device_array__(
        self, requested_schema: object = None, **options: object
    ) -> tuple[object, object]:
        if unknown := [name for name, value in options.items() if value is not None]:
            raise NotImplementedError(f"__arrow_c_device_array__ does not take {', '.join(unknown)}")
        return self._chunks.to_device_array(imported(self).executor)
