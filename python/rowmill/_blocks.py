"""Iterators over a result's rows.

The library hands blocks to a callback, so it runs on a thread of its own. That thread and the caller's take
turns: it makes the next block only when that is asked for.
"""

from __future__ import annotations

import atexit
import os
import threading
from collections.abc import Generator, Mapping
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any

from . import _results
from ._arrays import HOST
from ._calls import Call
from ._devices import executor_on
from ._errors import restate
from ._fp_mode import in_default_fp_mode
from ._native import Csr
from ._options import Options, Sparse
from ._products import triple_factors
from ._sources import is_mapped
from ._streamed import is_streamed, row_results, transposed_product

if TYPE_CHECKING:
    from typing_extensions import Unpack


class _Stopped(Exception):
    """Ends the product of an iterator that was closed."""


def _copied(call: Call, first_row: int, lent: Csr) -> Sparse:
    """A copy of a block, which belongs to the stream that is current now."""
    if call.home.device != HOST:
        is_home, call.home = call.executor is call.home, executor_on(call.home.device, call.library)
        call.executor = call.home if is_home else call.executor
    block = lent.copied(call.executor)
    call.executor.fence()
    return _results.sparse(call, block, first_row)


def _iterate(call: Call) -> Generator[tuple[int, Sparse], None, None]:
    progress = call.options.get("progress")
    events: SimpleQueue[tuple[str, Any]] = SimpleQueue()
    answers: SimpleQueue[bool | None] = SimpleQueue()

    def ask(kind: str, what: Any) -> bool:
        events.put((kind, what))
        if (answer := answers.get()) is None:
            raise _Stopped
        return answer

    options = dict(call.options)
    if progress or (call.executor.device == HOST and not call.gpu):
        options["progress"] = lambda done: ask("progress", done)
    native = call.native_with(call.executor.with_thread_count(), options)

    def produce() -> None:
        try:
            native.form_blocks(lambda *block: ask("block", block))
            events.put(("end", None))
        except _Stopped:
            pass
        except BaseException as failure:
            events.put(("failure", failure))

    def stop() -> None:
        native.stop()
        answers.put(None)
        if producer is not threading.current_thread():  # The garbage collector may run on any.
            producer.join()

    call.executor.fence()  # A stream's handle may mean another stream on another thread.
    producer = threading.Thread(target=produce, name="rowmill blocks", daemon=True)
    producer.start()
    atexit.register(stop)
    process = os.getpid()
    try:
        while (event := events.get())[0] != "end":
            kind, what = event
            if kind == "failure":
                restate(what, call.as_given)
                raise what
            if kind == "block":
                yield what[0], _copied(call, *what)
            if os.getpid() != process:
                raise RuntimeError("a forked process cannot go on with its parent's blocks: start anew")
            answers.put(kind == "block" or progress is None or progress(what))
    finally:
        atexit.unregister(stop)
        stop()


@in_default_fp_mode
def _blocks(factors: Mapping[str, Sparse], options: Options) -> Generator[tuple[int, Sparse], None, None]:
    return _iterate(Call(factors, options, "blocks"))


def multiply_in_blocks(
    a: Sparse, b: Sparse, **options: Unpack[Options]
) -> Generator[tuple[int, Sparse], None, None]:
    """Yields `(first_row, block)`: the rows of `multiply(a, b, ...)` from the top, as matrices in CSR.

    The result never exists as a whole. `memory_limit` covers the block that is being made, and so sets the
    blocks' size; each is then copied out, and is yours to keep. The blocks are of the operands as they are
    now: the iterator holds a copy of each that is no `Matrix`.

    But `a` may be larger than memory, and is then read as the loop goes on: an iterator of blocks of rows, a
    backed matrix of anndata, or SciPy's CSR over `numpy.memmap` arrays. `progress` and `per="column"` need
    all of `a`: the first two refuse them, and the last is then copied whole.

    >>> a = sp.csr_array([[1.0, 2.0], [0.0, 3.0]])
    >>> for first_row, block in rowmill.multiply_in_blocks(a, a, memory_limit="1M"):
    ...     print(first_row, block.sum(axis=1))
    0 [9. 9.]
    """
    if not is_streamed(a, b, options) or (options.get("transpose_a") and is_mapped(a)):
        return _blocks({"A": a, "B": b}, options)
    if options.get("transpose_a"):
        return (block for block in [(0, transposed_product(a, b, options))])
    return row_results(a, b, options, _iterate)


def triple_product_in_blocks(
    r: Sparse, a: Sparse, p: Sparse | None = None, **options: Unpack[Options]
) -> Generator[tuple[int, Sparse], None, None]:
    """What `multiply_in_blocks` is to `multiply`, for `triple_product`. With no limit, a·p is held whole.

    >>> a = sp.csr_array([[1.0, 2.0], [0.0, 3.0]])
    >>> [block.nnz for _, block in rowmill.triple_product_in_blocks(a, a, a)]
    [3]
    """
    return _blocks(triple_factors(r, a, p), options)
