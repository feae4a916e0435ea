"""Twenty ordinary kinds of matrix, unlike the ten workloads. Each product has 10^7 to 10^9 flops."""

from collections.abc import Callable
from functools import partial, reduce

import numpy as np
import scipy.sparse as sp
from scipy.spatial import Delaunay, cKDTree

from shapes import from_table, random_table
from workloads import Operands, finish, from_pairs

SEED = 1  # Of all values.


def table(columns: np.ndarray, width: int) -> sp.csr_array:
    return from_table(columns.astype(np.int32), width, SEED)


def scattered(rows: int, length: int, width: int, seed: int) -> sp.csr_array:
    return table(random_table(rows, length, width, seed), width)


def band(n: int, reach: int = 1) -> sp.csr_array:
    offsets = range(-reach, reach + 1)
    return sp.diags_array([1.0] * len(offsets), offsets=offsets, shape=(n, n), format="csr")


def kron(*factors: sp.sparray | np.ndarray) -> sp.csr_array:
    return sp.csr_array(reduce(partial(sp.kron, format="csr"), factors))


def box(n: int, reach: int = 1) -> sp.csr_array:
    return kron(*[band(n, reach)] * 3)


def squared(m: sp.sparray) -> Operands:
    m = finish(m, SEED)
    return m, m


def undirected(one: np.ndarray, other: np.ndarray, n: int) -> sp.csr_array:
    return from_pairs(np.r_[one, other], np.r_[other, one], (n, n), SEED)


def mesh(count: int, dims: int, copies: int) -> sp.csr_array:
    """A Delaunay mesh, numbered in Morton order. It is slow to make, so it is repeated along the diagonal."""
    points = np.random.default_rng(2).random((count, dims))
    cells = (points * 1024).astype(np.int64)
    key = sum(((cells[:, d] >> bit) & 1) << (bit * dims + d) for bit in range(10) for d in range(dims))
    incidence = table(Delaunay(points[np.argsort(key)]).simplices, count)
    return kron(sp.eye_array(copies), incidence.T @ incidence)


def zipf(rng: np.random.Generator, count: int, kinds: int, shift: float) -> np.ndarray:
    weight = np.cumsum(1.0 / (np.arange(kinds) + shift))
    return np.asarray(np.searchsorted(weight, rng.random(count) * weight[-1]))


def stencil9() -> Operands:
    """Bilinear elements in 2-D."""
    return squared(kron(band(1100), band(1100)))


def triangles() -> Operands:
    """A well numbered 2-D mesh."""
    return squared(mesh(60_000, 2, 32))


def tetrahedra_ordered() -> Operands:
    """A well numbered 3-D mesh."""
    return squared(mesh(22_000, 3, 16))


def stencil27_holes() -> Operands:
    """A porous grid: a tenth of the cells are missing, so no two rows are shifts of each other."""
    keep = np.flatnonzero(np.random.default_rng(3).random(62**3) < 0.9)
    return squared(box(62)[keep][:, keep])


def stencil125() -> Operands:
    """A high-order grid."""
    return squared(box(30, 2))


def elasticity_scrambled() -> Operands:
    """Three unknowns a node, with the nodes in a mesher's order."""
    grid = sp.coo_array(box(26))
    label = np.random.default_rng(4).permutation(26**3)
    return squared(kron(from_pairs(label[grid.row], label[grid.col], grid.shape, SEED), np.ones((3, 3))))


def elasticity_by_field() -> Operands:
    """All x, then all y, then all z, so equal rows are not neighbours."""
    return squared(kron(sp.csr_array(np.ones((3, 3))), box(26)))


def elasticity_pruned() -> Operands:
    """5% of the entries were zero and are gone, so no two rows have one pattern."""
    m = kron(box(26), np.ones((3, 3)))
    m.data[np.random.default_rng(5).random(m.nnz) < 0.05] = 0
    m.eliminate_zeros()
    return squared(m)


def dense_blocks() -> Operands:
    """500 dense blocks of 100 x 100."""
    return squared(kron(sp.eye_array(500), np.ones((100, 100))))


def pruned_weights() -> Operands:
    """3,000 x 3,000 and 15% full."""
    return squared(sp.csr_array(np.random.default_rng(6).random((3000, 3000), np.float32) < 0.15))


def neighbours30() -> Operands:
    """A 30-nearest-neighbour graph in the data's own order."""
    points = np.random.default_rng(7).random((120_000, 4))
    return squared(table(cKDTree(points).query(points, 30)[1], len(points)))


def uniform48() -> Operands:
    """2,304 products a row that never meet."""
    return scattered(40_000, 48, 200_000, 8), scattered(200_000, 48, 4_000_000, 9)


def hashed_features() -> Operands:
    """10,000 products a row in 2^28 columns."""
    return scattered(2000, 100, 50_000, 10), scattered(50_000, 100, 2**28, 11)


def select_rows() -> Operands:
    """A has one entry a row, and B's rows have 300."""
    return scattered(300_000, 1, 30_000, 12), scattered(30_000, 300, 1_000_000, 13)


def aggregate_columns() -> Operands:
    """A grid times a tentative prolongator, whose rows have one entry."""
    group = from_pairs(np.arange(90), np.arange(90) // 3, (90, 30), SEED)
    return finish(box(90), SEED), finish(kron(group, group, group), SEED)


def group_sums(groups: int) -> Operands:
    """A group-by as a product."""
    rows = 1_200_000
    owner = np.random.default_rng(14).integers(0, groups, rows)
    return from_pairs(owner, np.arange(rows), (groups, rows), SEED), scattered(rows, 10, 1_000_000, 15)


def cooccurrence() -> Operands:
    """XᵀX, with terms numbered by frequency."""
    x = table(zipf(np.random.default_rng(16), 200_000 * 20, 50_000, 10.0).reshape(-1, 20), 50_000)
    return finish(x.T, SEED), x


def power_law_by_degree() -> Operands:
    """A graph numbered by degree, where the workload rmat is numbered at random."""
    rng = np.random.default_rng(17)
    n, edges = 60_000, 400_000
    return squared(undirected(zipf(rng, edges, n, 20.0), zipf(rng, edges, n, 20.0), n))


def power_law_large() -> Operands:
    """4 million vertices and a long tail."""
    rng = np.random.default_rng(18)
    n, edges = 4_000_000, 3_000_000
    label = rng.permutation(n)
    one, other = (label[(n * rng.random(edges) ** 2).astype(np.int64)] for _ in range(2))
    return squared(undirected(one, other, n))


SHAPES: dict[str, Callable[[], Operands]] = {
    "stencil9": stencil9,
    "triangles": triangles,
    "tetrahedra_ordered": tetrahedra_ordered,
    "stencil27_holes": stencil27_holes,
    "stencil125": stencil125,
    "elasticity_scrambled": elasticity_scrambled,
    "elasticity_by_field": elasticity_by_field,
    "elasticity_pruned": elasticity_pruned,
    "dense_blocks": dense_blocks,
    "pruned_weights": pruned_weights,
    "neighbours30": neighbours30,
    "uniform48": uniform48,
    "hashed_features": hashed_features,
    "select_rows": select_rows,
    "aggregate_columns": aggregate_columns,
    "group_sums_60": partial(group_sums, 60),
    "group_sums_100": partial(group_sums, 100),
    "cooccurrence": cooccurrence,
    "power_law_by_degree": power_law_by_degree,
    "power_law_large": power_law_large,
}


def make(name: str) -> Operands:
    return SHAPES[name]()
