"""Dense arrays of NumPy, CuPy and PyTorch, behind one interface. native/arrays.hpp is the other half.

CuPy and PyTorch are imported only once one of their objects has been seen.
"""

from collections.abc import Hashable
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any, TypeAlias

import numpy as np

from ._allocators import cupy_allocator, torch_gpu_allocator, torch_host_allocator
from ._native import Executor, copy_of

Array: TypeAlias = Any
DType: TypeAlias = np.dtype[Any]

HOST = -1


def name_of_type(dtype: DType) -> str:
    """As the native layer has it."""
    return "bool" if dtype.kind == "b" else f"{dtype.kind}{8 * dtype.itemsize}"


_TYPES_BY_NAME = {name_of_type(dtype): dtype for dtype in map(np.dtype, "?bhilBHILfdFD")}
_SAME_BITS = {np.dtype(np.int64), np.dtype(np.uint64)}


class Library:
    """NumPy, and what the others do differently."""

    name = "SciPy"
    module: Any = np
    has_wide_indices = True  # Whether its sparse matrices may have int64 indices.

    def dtype(self, array: Array) -> DType:
        """NumPy's name for the type, in this machine's byte order."""
        dtype: DType = array.dtype
        return dtype if dtype.isnative else dtype.newbyteorder("=")

    def device(self, array: Array) -> int:
        """The GPU's number, or HOST."""
        return HOST

    def on(self, device: int) -> AbstractContextManager[Any]:
        """The scope in which to compute with arrays of that device."""
        return nullcontext()

    def cpu_executor(self, plain: Executor) -> Executor:
        """With the library's own allocator, where that matters to its arrays."""
        return plain

    def gpu_executor(self, device: int) -> Executor:
        """Works on the library's current stream, and takes memory from its allocator."""
        return Executor.gpu(device, 0, None)

    def cast(self, array: Array, dtype: DType) -> Array:
        """Contiguous, aligned and of that type: the array itself, or a view of its bits, if it can be."""
        flags = array.flags
        if flags.c_contiguous and flags.aligned:
            if array.dtype == dtype:
                return array
            if {array.dtype, dtype} == _SAME_BITS:
                return array.view(dtype)
        return np.array(array, dtype, order="C")

    def lend(self, array: Array) -> Any:
        """What one native call takes for the array. No stream waits for another."""
        return array

    def adopt(self, given: Any, device: int) -> Array:
        """An array of the library's own, from what a native call gave."""
        array = np.asarray(given)
        # Buffers call 64-bit integers long long, which NumPy tells apart from its own int64.
        return array.view(array.dtype.str) if array.dtype.char in "qQ" else array

    def shaped(self, result: Array, shape: tuple[int, ...]) -> Array:
        return result.reshape(shape)

    def note_write(self, array: Array) -> None:
        """Comes before the native layer writes into a user's array."""

    def identity(self, array: Array) -> Hashable:
        """The same for views of the same elements."""
        return array.ctypes.data, array.shape, array.strides, array.dtype

    def copy(self, array: Array, executor: Executor | None) -> Array:
        """On the executor's threads, if there is one."""
        if executor is None or not array.flags.c_contiguous or array.dtype.hasobject:
            return array.copy()
        copied = np.asarray(copy_of(executor, np.asarray(array).reshape(-1).view(np.uint8)))
        return copied.view(array.dtype).reshape(array.shape)

    def to_host(self, array: Array) -> Array:
        """A copy in NumPy."""
        return np.array(array)

    def from_host(self, array: Array, device: int) -> Array:
        """NumPy's array as one of this library's, on that device."""
        return array


class CuPy(Library):
    name = "CuPy"

    def __init__(self) -> None:
        import cupy

        self.module = cupy
        self.has_wide_indices = np.lib.NumpyVersion(cupy.__version__) >= "14.1.0"

    def device(self, array: Array) -> int:
        return int(array.data.device_id)

    def on(self, device: int) -> AbstractContextManager[Any]:
        scope: AbstractContextManager[Any] = self.module.cuda.Device(device)
        return scope

    def gpu_executor(self, device: int) -> Executor:
        stream = self.module.cuda.get_current_stream(device)
        return Executor.gpu(device, stream.ptr, cupy_allocator(self.module, device, stream))

    def cast(self, array: Array, dtype: DType) -> Array:
        if array.dtype == dtype and array.flags.c_contiguous:
            return array
        with array.device:
            return array.astype(dtype, order="C")

    def lend(self, array: Array) -> Any:
        return array.__dlpack__(stream=-1)

    def adopt(self, given: Any, device: int) -> Array:
        if not isinstance(given, tuple):
            with self.on(device):
                return self.module.from_dlpack(given).copy()
        pointer, name, shape = given
        return self.module.ndarray(shape, _TYPES_BY_NAME[name], pointer)

    def identity(self, array: Array) -> Hashable:
        return array.data.ptr, array.shape, array.strides, array.dtype

    def copy(self, array: Array, executor: Executor | None) -> Array:
        with array.device:
            return array.copy()

    def to_host(self, array: Array) -> Array:
        return array.get()

    def from_host(self, array: Array, device: int) -> Array:
        with self.on(device):
            return self.module.asarray(array, blocking=True)


class PyTorch(Library):
    name = "PyTorch"

    def __init__(self) -> None:
        import torch

        self.module = torch
        integers = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
        names = ["bool", *integers, "float16", "float32", "float64", "complex64", "complex128"]
        self._to_torch = {np.dtype(name): getattr(torch, name) for name in names if hasattr(torch, name)}
        self._to_numpy = {theirs: ours for ours, theirs in self._to_torch.items()}
        self._allocate_on_host = torch_host_allocator(torch)

    def dtype(self, array: Array) -> DType:
        if array.dtype not in self._to_numpy:
            raise TypeError(f"rowmill does not compute in {array.dtype}: convert it first")
        return self._to_numpy[array.dtype]

    def device(self, array: Array) -> int:
        if array.requires_grad and self.module.is_grad_enabled():
            raise TypeError("a tensor requires grad, but this call has no gradient: detach it first")
        if not (array.is_cuda or array.is_cpu):
            raise TypeError(f"a tensor is on {array.device}, but rowmill runs on the CPU and on CUDA")
        return int(array.get_device())

    def cpu_executor(self, plain: Executor) -> Executor:
        return plain.with_allocator(self._allocate_on_host)

    def gpu_executor(self, device: int) -> Executor:
        cuda = self.module.cuda
        if not (cuda.is_initialized() or cuda.is_available()):
            return super().gpu_executor(device)  # A build for the CPU, whose tensors we copy there.
        stream = cuda.current_stream(device)
        return Executor.gpu(device, stream.cuda_stream, torch_gpu_allocator(self.module, device, stream))

    def cast(self, array: Array, dtype: DType) -> Array:
        if array.is_conj() or array.is_neg():
            array = array.resolve_conj().resolve_neg()
        wanted = self._to_torch[dtype]
        if array.dtype != wanted:
            has_its_bits = {self._to_numpy.get(array.dtype), dtype} == _SAME_BITS
            array = array.view(wanted) if has_its_bits else array.to(wanted)
        return array.contiguous()

    def lend(self, array: Array) -> Any:
        return self.module.utils.dlpack.to_dlpack(array)

    def adopt(self, given: Any, device: int) -> Array:
        if not isinstance(given, tuple):
            return self.module.from_dlpack(given.__dlpack__()).clone()
        storage, name, shape = given
        tensor = self.module.empty(0, dtype=self._to_torch[_TYPES_BY_NAME[name]], device=storage.device)
        return tensor.set_(storage, 0, shape).data  # Whose version is 0.

    def shaped(self, result: Array, shape: tuple[int, ...]) -> Array:
        return result.reshape(shape).data  # Which autograd does not take for a view.

    def note_write(self, array: Array) -> None:
        if not array.is_inference():  # Those have no version.
            self.module.autograd.graph.increment_version(array)

    def identity(self, array: Array) -> Hashable:
        return array.data_ptr(), array.shape, array.stride(), array.dtype, array.is_conj(), array.is_neg()

    def copy(self, array: Array, executor: Executor | None) -> Array:
        return array.clone()

    def to_host(self, array: Array) -> Array:
        return array.to("cpu", copy=True).numpy()  # The storage that NumPy is given cannot be resized again.

    def from_host(self, array: Array, device: int) -> Array:
        return self.module.tensor(array, device="cpu" if device == HOST else f"cuda:{device}")


NUMPY = Library()
cupy_library = cache(CuPy)
pytorch_library = cache(PyTorch)


@cache
def library_of(kind: type) -> Library:
    """The library that a class of dense or sparse arrays is from, or derives from. NUMPY for all others."""
    packages = {base.__module__.partition(".")[0] for base in kind.__mro__}
    if "torch" in packages:
        return pytorch_library()
    return cupy_library() if packages & {"cupy", "cupyx"} else NUMPY


def library_for(thing: object) -> Library:
    kind: type = type(thing)
    return library_of(kind)


@cache
def _may_be_dense(kind: type) -> bool:
    library = library_of(kind)
    dense = library.module.Tensor if isinstance(library, PyTorch) else library.module.ndarray
    return issubclass(kind, dense) and not issubclass(kind, np.ma.MaskedArray)


def is_dense(thing: Any) -> bool:
    """Whether it is a plain dense array of one of the libraries."""
    return _may_be_dense(thing.__class__) and "sparse" not in str(getattr(thing, "layout", ""))


def usable(array: Array, library: Library, dtype: DType) -> bool:
    """Whether the native layer can take an array for one of that type, with the strides that it has."""
    if isinstance(library, PyTorch):
        return not (array.is_conj() or array.is_neg()) and library.dtype(array) == dtype
    whole_strides = not any(stride % array.itemsize for stride in array.strides)
    return bool(array.dtype == dtype and whole_strides and getattr(array.flags, "aligned", True))
