"""How the users of CuPy and PyTorch hold matrices, behind one interface."""

from types import SimpleNamespace

import numpy as np
import pytest
import scipy.sparse as sp


def cupy_user(cupy):
    import cupyx.scipy.sparse

    def put(matrix):
        if matrix.format == "dia":
            arrays = (cupy.asarray(matrix.data), cupy.asarray(matrix.offsets))
        elif matrix.format == "coo":
            arrays = (cupy.asarray(matrix.data), tuple(map(cupy.asarray, matrix.coords)))
        else:
            arrays = tuple(map(cupy.asarray, (matrix.data, matrix.indices, matrix.indptr)))
        return getattr(cupyx.scipy.sparse, f"{matrix.format}_matrix")(arrays, shape=matrix.shape)

    def get(matrix):
        assert isinstance(matrix, cupyx.scipy.sparse.spmatrix) and matrix.has_canonical_format
        return matrix.get()

    spin = cupy.RawKernel(
        'extern "C" __global__ void spin() { for (auto t = clock64(); clock64() - t < 100000000;) {} }',
        "spin",
    )
    return SimpleNamespace(
        put=put,
        get=get,
        dense=cupy.asarray,
        host=lambda array: array.get(),
        values=lambda matrix: matrix.data,
        indices=lambda matrix: matrix.indices,
        transposed=lambda matrix: matrix.T,
        on_new_stream=lambda: cupy.cuda.Stream(non_blocking=True),
        delay=lambda: spin((1,), (1,), ()),
        free_bytes=lambda: cupy.cuda.Device().mem_info[0],
        used_bytes=cupy.get_default_memory_pool().used_bytes,
        empty=lambda size: cupy.empty(size, "u1"),
        empty_cache=cupy.get_default_memory_pool().free_all_blocks,
        arrays=lambda c: (c,) if isinstance(c, cupy.ndarray) else (c.indptr, c.indices, c.data),
        is_own=lambda array: isinstance(array.data.mem, cupy.cuda.memory.PooledMemory),
    )


def torch_user(torch, device):
    def put(matrix):
        def tensor(array):
            return torch.tensor(np.asarray(array), device=device)

        if matrix.format in ("coo", "dia"):
            matrix = matrix.tocoo()
            return torch.sparse_coo_tensor(tensor(matrix.coords), tensor(matrix.data), matrix.shape)
        make = torch.sparse_csr_tensor if matrix.format == "csr" else torch.sparse_csc_tensor
        return make(*map(tensor, (matrix.indptr, matrix.indices, matrix.data)), matrix.shape)

    def get(tensor):
        assert tensor.device.type == device
        if tensor.layout == torch.sparse_coo:
            assert tensor.is_coalesced()
            rows, columns = tensor.indices().cpu().numpy()
            offsets = np.searchsorted(rows, np.arange(len(tensor) + 1))
            return sp.csr_array((tensor.values().cpu().numpy(), columns, offsets), tuple(tensor.shape))
        if tensor.layout == torch.sparse_csr:
            make, arrays = sp.csr_array, (tensor.values(), tensor.col_indices(), tensor.crow_indices())
        else:
            make, arrays = sp.csc_array, (tensor.values(), tensor.row_indices(), tensor.ccol_indices())
        assert arrays[1].dtype == arrays[2].dtype
        return make(tuple(array.cpu().numpy() for array in arrays), tuple(tensor.shape))

    return SimpleNamespace(
        put=put,
        get=get,
        dense=lambda array: torch.tensor(array, device=device),
        host=lambda tensor: tensor.cpu().numpy(),
        values=lambda tensor: tensor.values(),
        indices=lambda tensor: tensor.col_indices(),
        transposed=lambda tensor: tensor.t(),
        on_new_stream=lambda: torch.cuda.stream(torch.cuda.Stream()),
        delay=lambda: torch.cuda._sleep(100_000_000),
        free_bytes=lambda: torch.cuda.mem_get_info()[0],
        used_bytes=torch.cuda.memory_allocated,
        empty=lambda size: torch.empty(size, dtype=torch.uint8, device=device),
        empty_cache=torch.cuda.empty_cache,
        arrays=lambda c: (
            (c,) if c.layout == torch.strided else (c.crow_indices(), c.col_indices(), c.values())
        ),
        is_own=lambda array: array.untyped_storage().resizable(),
    )


def user_for(request):
    if request.param == "cupy":
        return cupy_user(request.getfixturevalue("cupy"))
    torch, device = request.getfixturevalue("torch"), request.param.removeprefix("torch-")
    if device == "cuda":
        request.getfixturevalue("gpu")
        if not torch.cuda.is_available():
            pytest.skip("this PyTorch has no CUDA")
    return torch_user(torch, device)
