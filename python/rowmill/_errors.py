"""The library's errors in Python's words, and in terms of the operands as the user gave them.

A message comes as texts and fields. The fields stay with the exception until its call has been restated.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple


class Field(NamedTuple):
    """`error_field` of rowmill/core/error.hpp."""

    kind: str
    words: str
    name: str = ""
    value: str = ""
    row: int = 0
    column: int = 0

    def __str__(self) -> str:
        if self.kind == "choice":
            return f'"{self.value.replace("_", "-")}"'
        if self.kind == "setting" and self.value in ("true", "false"):
            return f"{self.name}={self.value.capitalize()}"
        if self.kind == "conversion":
            return f'pass type="{self.value}"'
        if self.kind == "position":
            return f"row {self.row}, column {self.column} (counted from 0)"
        return self.words

    def at(self, row: int, column: int) -> "Field":
        return self._replace(row=row, column=column)


def exception_of(kind: type[Exception], parts: list[str | tuple[str, str, str, str, int, int]]) -> Exception:
    """What the native layer raises."""
    message = [part if isinstance(part, str) else Field(*part) for part in parts]
    failure = kind("".join(map(str, message)))
    vars(failure)["_message"] = message
    return failure


def restate(failure: BaseException, change: Callable[[Field], Field], operand: str = "") -> None:
    """Changes each field. An operand's name goes first, as it does where the library finds the fault."""
    message = vars(failure).pop("_message", [str(failure)] if operand and len(failure.args) == 1 else None)
    if message:
        parts = [part if isinstance(part, str) else str(change(part)) for part in message]
        failure.args = ("".join([f"{operand}: ", *parts] if operand else parts),)


@contextmanager
def located(place: str) -> Iterator[None]:
    """Puts the place, if there is one, before the message of an error in the data."""
    try:
        yield
    except (TypeError, ValueError, OverflowError) as failure:
        if place and len(failure.args) == 1:
            failure.args = (f"in {place}: {failure}",)
        raise
