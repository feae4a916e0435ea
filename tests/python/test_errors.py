"""Bad input is an exception that names the cause."""

import pickle

import numpy as np
import pytest
import rowmill
import scipy.sparse as sp
from matrices import random_matrix

A = random_matrix(6, 6, density=0.5)


@pytest.mark.parametrize("format", ["csr", "csc", "coo"])
def test_shapes_are_named_as_given(format):
    a, b = random_matrix(10, 15).asformat(format), random_matrix(5, 15).asformat(format)
    message = (
        r"cannot multiply 10 x 15 by 5 x 15: A has 15 columns, B has 5 rows \(did you mean transpose_b=True"
    )
    with pytest.raises(ValueError, match=message):
        rowmill.multiply(a, b)
    with pytest.raises(ValueError, match="the mask is 6 x 6, but the product is 10 x 5"):
        rowmill.multiply(a, b.T, mask=A)
    with pytest.raises(ValueError, match="R has 15 columns, A has 6 rows"):
        rowmill.triple_product(a, A, A)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"topk": 3}, TypeError, "no option 'topk'"),
        ({"top_k": 0}, ValueError, "top_k must be at least 1"),
        ({"top_k": 1.5}, TypeError, "top_k must be an integer"),
        ({"threads": -1}, ValueError, "cannot run on -1 threads"),
        ({"threads": 10**20}, ValueError, "cannot run on"),
        ({"alpha": 1j}, ValueError, "f64 cannot hold"),
        ({"alpha": 1e-50, "type": "f32"}, ValueError, 'f32 cannot hold: pass type="f64"'),
        ({"repeats": "unspecified"}, ValueError, "repeats must be one of sum, min, max, not"),
        ({"unsigned_values": True}, TypeError, "no option 'unsigned_values'"),
        ({"alpha": "2"}, TypeError, "alpha must be a number"),
        ({"beta": 2}, ValueError, "beta needs a matrix to add"),
        ({"threshold": np.nan}, ValueError, "threshold must be a real number"),
        ({"transpose_a": "no"}, TypeError, "must be True or False"),
        ({"semiring": "or-and"}, ValueError, "one of plus-times, min-plus"),
        ({"semiring": "pattern", "top_k": 1}, ValueError, "top_k looks at values"),
        ({"type": "i8"}, ValueError, "type must be one of f32"),
        ({"type": np.int32}, ValueError, "type must be one of f32"),
        ({"memory_limit": -1}, ValueError, "memory_limit must be"),
        ({"memory_limit": "lots"}, ValueError, "memory_limit must be"),
        ({"device": "tpu"}, ValueError, "device must be"),
        ({"device": "cuda:99"}, ValueError, "cannot use (a )?GPU"),
        ({"progress": 1}, TypeError, "progress must be a function"),
        ({"mask": np.eye(6)}, TypeError, "the mask must be a sparse .* not a dense ndarray"),
    ],
)
def test_bad_options(options, error, message):
    with pytest.raises(error, match=message):
        rowmill.multiply(A, A, **options)


def test_an_error_can_be_sent_to_another_process():
    large = sp.csr_array([[2**40]])
    for call in (lambda: rowmill.multiply(large, large), lambda: rowmill.multiply(A, large)):
        with pytest.raises(ValueError, match=r"i64|columns") as failure:
            call()
        assert str(pickle.loads(pickle.dumps(failure.value))) == str(failure.value)


@pytest.mark.parametrize("other", [None, 3, [[1]], np.ma.array(np.eye(6)), sp.csr_array])
def test_an_operand_must_be_sparse(other):
    with pytest.raises(TypeError, match="B must be a sparse"):
        rowmill.multiply(A, other)


@pytest.mark.parametrize("fill", [np.nan, 1])
def test_a_fill_value_is_never_read_as_zeros(fill):
    class Filled(sp.coo_array):
        fill_value = fill

    class Foreign:
        format, shape, nnz = "gcxs", A.shape, A.nnz
        tocsr, tocoo = A.tocsr, A.tocoo

    for call in (rowmill.Matrix, lambda m: rowmill.multiply(A, m), lambda m: rowmill.multiply(A, A, add=m)):
        with pytest.raises(ValueError, match=f"has the fill value {fill}"):
            call(Filled(A))
        with pytest.raises(TypeError, match="not Foreign"):
            call(Foreign())


def test_a_corrupt_vector_is_an_error_in_top_k():
    vector = sp.csr_array(np.ones(6))
    vector.indptr[-1] = 2**30
    with pytest.raises(ValueError, match=r"^A: "):
        rowmill.top_k(vector, A, 1)


def test_a_result_that_cannot_fit():
    a = sp.csr_array((1, 2**50))
    with pytest.raises(MemoryError, match="bytes"):
        rowmill.multiply(a, a, transpose_a=True)


def corruptions(matrix):
    def changed(name, change):
        broken = matrix.copy()
        setattr(broken, name, change(getattr(broken, name)))
        return broken

    def setting(position, value):
        return lambda array: np.concatenate([array[:position], np.int32([value]), array[position:][1:]])

    for value in (-1, 6, 2**31 - 1):
        yield changed("indices", setting(1, value))
    for position, value in ((0, 1), (1, -5), (1, 2**31 - 1), (-1, 999), (-1, -1), (-1, 0)):
        yield changed("indptr", setting(position, value))
    for name in ("indptr", "indices", "data"):
        yield changed(name, lambda array: array[:-1])
        yield changed(name, lambda array: array[:0])
        yield changed(name, lambda array: array[None])
        yield changed(name, lambda array: None)
    yield changed("indices", lambda array: array + 0.5)


@pytest.mark.parametrize("format", ["csr", "csc", "bsr"])
@pytest.mark.parametrize("dtype", ["f8", "i1"])
def test_corrupt_arrays_are_an_error_that_names_the_operand(format, dtype, device):
    good = random_matrix(6, 6, dtype, density=0.5)
    good = good.tobsr((2, 2)) if format == "bsr" else good.asformat(format)
    for broken in corruptions(good):
        for name, call in (
            ("A", lambda m: rowmill.multiply(m, good, device=device)),
            ("B", lambda m: rowmill.estimate(good, m, device=device)),
            ("D", lambda m: rowmill.multiply(good, good, add=m, device=device)),
            ("P", lambda m: rowmill.triple_product(good, good, m, device=device)),
            ("B", lambda m: rowmill.Plan(good, m, device=device)),
            ("B", lambda m: list(rowmill.multiply_in_blocks(good, m, device=device))),
            ("B", lambda m: rowmill.Plan(good, good, device=device).run(good, m)),
        ):
            with pytest.raises((ValueError, TypeError), match=f"^(the pattern of )?{name}[: ]"):
                call(broken)


def test_corrupt_triplets_lists_and_diagonals():
    outside, short, lists, uneven, diagonals = A.tocoo(True), A.tocoo(), A.tolil(), A.tolil(), A.todia()
    outside.coords[0][2] = 6
    short.data = short.data[:-1]
    lists.rows[0][0] = 2**40
    uneven.data[0].pop()
    diagonals.offsets = diagonals.offsets[:-1]
    for broken in (outside, short, lists, uneven, diagonals):
        with pytest.raises(ValueError, match=r"^A: "):
            rowmill.multiply(broken, A)


@pytest.mark.parametrize("index", ["i4", "i8"])
def test_one_fault_is_found_anywhere_in_a_long_array(index, device):
    size = 2048
    ones = sp.csr_array((np.ones(size), np.arange(size, dtype=index), np.array([0, size], index)))
    for at in (1, 1023, 1024, 1025, size - 2):
        row, column = ones.copy(), ones.T.tocsr()
        row.indices[at] = at - 1
        assert rowmill.multiply(sp.eye_array(1), row, device=device).nnz == size - 1
        row.indices[at] = -1
        with pytest.raises(ValueError, match=f"entry {at} .* is outside"):
            rowmill.multiply(row, column, device=device)
        column.indptr[at + 1] = 0
        with pytest.raises(ValueError, match=f"the offsets of row {at} fall"):
            rowmill.multiply(ones, column, device=device)
