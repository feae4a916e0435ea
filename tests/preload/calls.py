"""cuSPARSE's calls through ctypes, bound as a linked program's are. Arrays are on the GPU, if any."""

import ctypes
import os
from ctypes import byref, c_float, c_int64, c_size_t, c_void_p

import numpy as np
import scipy.sparse as sp

ON_GPU = os.environ["TEST_DEVICE"] == "cuda"
if ON_GPU:
    import cupy as xp
else:
    xp = np

ctypes.CDLL("libcusparse.so.12", os.RTLD_GLOBAL)
PROCESS = ctypes.CDLL(None)
INDEX_32, REAL_64, ALG3 = 2, 1, 5


def call(name, *arguments):
    status = getattr(PROCESS, f"cusparse{name}")(*arguments)
    assert status == 0, f"{name} gave status {status}"


def created(name, *arguments):
    made = c_void_p()
    call(name, byref(made), *arguments)
    return made


def address(array):
    return c_void_p(None if array is None else array.data.ptr if ON_GPU else array.ctypes.data)


def on_host(array):
    return array.get() if ON_GPU else array


class Csr:
    """A descriptor, and its arrays."""

    def __init__(self, shape, nnz=0, arrays=(None, None, None)):
        self.shape, self.arrays = shape, list(arrays)
        sizes = map(c_int64, (*shape, nnz))
        self._as_parameter_ = created(
            "CreateCsr", *sizes, *map(address, arrays), INDEX_32, INDEX_32, 0, REAL_64
        )

    def __del__(self):
        call("DestroySpMat", self)

    @classmethod
    def of(cls, matrix, values=True):
        pattern = [xp.array(indices, np.int32) for indices in (matrix.indptr, matrix.indices)]
        return cls(matrix.shape, matrix.nnz, [*pattern, xp.array(matrix.data) if values else None])

    @property
    def nnz(self):
        sizes = [c_int64() for _ in range(3)]
        call("SpMatGetSize", self, *map(byref, sizes))
        return sizes[2].value

    def point(self, *arrays):
        self.arrays = list(arrays)
        call("CsrSetPointers", self, *map(address, arrays))

    def allocate(self):
        self.point(xp.empty(self.shape[0] + 1, np.int32), xp.empty(self.nnz, np.int32), xp.empty(self.nnz))

    def fetch(self):
        return sp.csr_array(tuple(map(on_host, self.arrays[::-1])), shape=self.shape)


class Product:
    """The calls of one product, on a handle of its own and CuPy's current stream."""

    def __init__(self, a, b, *, alpha=1.0, beta=0.0, device_scalars=False, algorithm=0):
        self.a, self.b, self.c = a, b, Csr((a.shape[0], b.shape[1]))
        self.handle, self.descriptor = created("Create"), created("SpGEMM_createDescr")
        self.algorithm, self.buffers = algorithm, []
        self.scalars = [(xp if device_scalars else np).array([value]) for value in (alpha, beta)]
        self.alpha, self.beta = (
            address(scalar) if device_scalars else c_void_p(scalar.ctypes.data) for scalar in self.scalars
        )
        call("SetPointerMode", self.handle, int(device_scalars))
        if ON_GPU:
            call("SetStream", self.handle, c_void_p(xp.cuda.get_current_stream().ptr))

    def __del__(self):
        call("SpGEMM_destroyDescr", self.descriptor)
        call("Destroy", self.handle)

    def plain(self, name, *rest):
        factors = self.alpha, self.a, self.b, self.beta, self.c
        call(name, self.handle, 0, 0, *factors, REAL_64, self.algorithm, self.descriptor, *rest)

    def reuse(self, name, *rest):
        call(name, self.handle, 0, 0, self.a, self.b, self.c, self.algorithm, self.descriptor, *rest)

    def buffer(self, size):
        self.buffers.append(xp.empty(size.value, np.uint8))
        return byref(size), address(self.buffers[-1])

    def twice(self, style, name, count=1):
        """Asks for the buffers' sizes, and then does the work. Returns the second call's last arguments."""
        sizes = [c_size_t() for _ in range(count)]
        style(name, *(part for size in sizes for part in (byref(size), None)))
        given = [part for size in sizes for part in self.buffer(size)]
        style(name, *given)
        return given

    def estimate_memory(self):
        size, later = c_size_t(), c_size_t()
        self.plain("SpGEMM_estimateMemory", c_float(0.2), byref(size), None, None)
        self.plain("SpGEMM_estimateMemory", c_float(0.2), *self.buffer(size), byref(later))
        return self.buffer(later)

    def finish(self):
        self.c.allocate()
        self.plain("SpGEMM_copy")
        return self.c

    def run(self):
        self.twice(self.plain, "SpGEMM_workEstimation")
        self.twice(self.plain, "SpGEMM_compute")
        return self.finish()

    def plan(self):
        self.twice(self.reuse, "SpGEMMreuse_workEstimation")
        self.twice(self.reuse, "SpGEMMreuse_nnz", 3)

    def copy_pattern(self):
        self.c.allocate()
        self.twice(self.reuse, "SpGEMMreuse_copy")


def spmv(handle, matrix, x):
    x, y = xp.array(x), xp.zeros(matrix.shape[0])
    vectors = [created("CreateDnVec", c_int64(len(part)), address(part), REAL_64) for part in (x, y)]
    one, zero, size = ctypes.c_double(1), ctypes.c_double(0), c_size_t()
    arguments = handle, 0, byref(one), matrix, vectors[0], byref(zero), vectors[1], REAL_64, 0
    call("SpMV_bufferSize", *arguments, byref(size))
    room = xp.empty(size.value + 1, np.uint8)
    call("SpMV", *arguments, address(room))
    for vector in vectors:
        call("DestroyDnVec", vector)
    return on_host(y)
