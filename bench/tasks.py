"""What `product` can time: the plain product, its scaling, plans, options and blocks, and transposes."""

from dataclasses import dataclass

from results import Column

# rowmill's plain product of the same operands, on the same device.
PLAIN = Column("plain product", "rowmill-plain", ("default",))


@dataclass(frozen=True)
class Variant:
    """rowmill's product with other flags."""

    title: str
    flags: tuple[str, ...]


VARIANTS = {
    "rowmill-f32": Variant("float", ("--type", "f32")),
    "rowmill-c128": Variant("complex double", ("--type", "c128")),
    "rowmill-64": Variant("64-bit columns", ("--column-bits", "64")),
    "rowmill-serial": Variant("one thread", ("--threads", "1")),
}


@dataclass(frozen=True)
class Task:
    title: str
    workloads: list[str]  # What is timed when nothing is named.
    peers: dict[str, list[str]]  # For each device.
    columns: tuple[Column, ...] = ()


TASKS = {
    "product": Task(
        "The product", ["all"], {"cpu": ["mkl", "graphblas", "scipy"], "cuda": ["cusparse", "rowmill-cpu"]}
    ),
    "scaling": Task(
        "Types, threads and growth",
        ["all"],
        {"cpu": [*VARIANTS, "scipy"], "cuda": ["rowmill-f32", "rowmill-c128", "rowmill-64", "rowmill-cpu"]},
    ),
    "reuse": Task(
        "Plans",
        ["all"],
        {"cpu": ["mkl", "rowmill-plain"], "cuda": ["cusparse", "rowmill-plain"]},
        (
            PLAIN,
            Column("cuSPARSE", "cusparse", ("reuse",), rival=True),
            Column("MKL", "mkl", ("numeric",), rival=True),
        ),
    ),
    "transpose": Task(
        "Transposes",
        ["all"],
        {"cpu": [], "cuda": ["cusparse"]},
        (Column("cuSPARSE", "cusparse", ("csr2csc",), rival=True),),
    ),
    "top10": Task(
        "Top 10",
        ["documents"],
        {"cpu": ["sparse_dot_topn", "rowmill-plain"], "cuda": ["rowmill-cpu", "rowmill-plain"]},
        (
            Column(PLAIN.title, PLAIN.library, PLAIN.methods, rival=True),
            Column("sparse_dot_topn", "sparse_dot_topn", ("unsorted",), rival=True),
        ),
    ),
    "blocks": Task(
        "Blocks of 3 x 3",
        ["elasticity"],
        {"cpu": ["rowmill-plain", "scipy"], "cuda": ["rowmill-plain"]},
        (
            Column(PLAIN.title, PLAIN.library, PLAIN.methods, rival=True),
            Column("SciPy", "scipy", ("blocks",), rival=True),
        ),
    ),
    "triangles": Task(
        "Triangles",
        ["rmat"],
        {"cpu": ["graphblas"], "cuda": ["rowmill-cpu"]},
        (Column("GraphBLAS", "graphblas", ("dot", "gustavson", "hash"), rival=True),),
    ),
}
