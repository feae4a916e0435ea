"""Where a call runs."""

import os
import re
from collections.abc import Callable
from functools import cache

from . import _native
from ._allocators import torch_on_gpus
from ._arrays import HOST, Library
from ._native import Executor

_cpu: Callable[[int], Executor] = cache(Executor.cpu)
_choose_device = cache(_native.choose_device)
os.register_at_fork(after_in_child=_choose_device.cache_clear)  # CUDA stays with the parent.


def name_of(device: int) -> str:
    return "cpu" if device == HOST else f"cuda:{device}"


def devices() -> list[str]:
    """What this build can run on, on this machine, as the option `device` names it.

    >>> rowmill.devices()[0]
    'cpu'
    """
    return [name_of(device) for device in (HOST, *_native.usable_gpus())]


def release_memory() -> None:
    """Waits for the GPUs that rowmill has used, and hands back the memory that its pools hold idle.

    Results and plans that are still alive keep theirs. The host has a pool too. Calls on PyTorch's and CuPy's
    arrays take their memory from those libraries, whose caches this leaves alone.

    >>> rowmill.release_memory()
    """
    _native.release_memory()


def executor_on(device: int, library: Library, threads: int = 0) -> Executor:
    """The CPU's threads, or that GPU and the library's current stream on it."""
    return library.cpu_executor(_cpu(threads)) if device == HOST else library.gpu_executor(device)


def _current_gpu() -> int:
    """PyTorch does not tell CUDA when it goes back to a GPU that it has not used yet."""
    cuda = torch_on_gpus()
    return int(cuda.current_device()) if cuda else _native.current_gpu()


def faster_device(device: object, home: int, host: Executor, products: float, size: float) -> int:
    """`chosen_device`, where "auto" weighs so many multiplications against moving `size` bytes."""
    if device == "auto" and home == HOST and not _native.gpu_is_faster(host, products, size):
        return HOST
    return chosen_device(device, home)


def chosen_device(device: object, home: int) -> int:
    """What the option `device` means for operands that lie on `home`."""
    name = "" if device is None else str(device)
    if device is None or (home != HOST and name in ("auto", "cuda")):
        return home
    if name == "cpu":
        return HOST
    if name in ("auto", "cuda"):
        # Looking for any GPU would make a context on the first.
        return _choose_device(name == "cuda", _current_gpu() or None)
    if not (numbered := re.fullmatch(r"cuda:(\d{1,4})", name)):
        raise ValueError(f"device must be 'cpu', 'cuda', 'cuda:N' or 'auto', not {device!r}")
    if home not in (HOST, int(numbered[1])):
        raise ValueError(f"the operands are on cuda:{home}: move them to {name} first")
    return _choose_device(True, int(numbered[1]))
