"""Writes the operands of products for the timing programs, and keeps them for the next run.

A .csr file is little-endian: int64 rows, cols, nnz; int64 offsets[rows + 1]; int32 columns[nnz];
float64 values[nnz]. A product is NAME.A.csr and NAME.B.csr, which is a link where B is A. NAME.json
describes it and is written last, so an interrupted run leaves nothing that counts as cached.
"""

import argparse
import hashlib
import json
import os
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse as sp

import everyday
import shapes
import sweep
import workloads

SUFFIXES = (".mtx.gz", ".mtx", ".npz")

# Products that have one size, by the word that names them all, which is also their folder in the cache.
FIXED = {"shapes": shapes, "everyday": everyday, "sweep": sweep}


class InputError(Exception):
    """Something that the user named cannot be benchmarked."""


@dataclass(frozen=True)
class Source:
    """A workload at a size, a shape, or else one or two of the user's files."""

    name: str
    size: str = ""
    files: tuple[Path, ...] = ()
    lower: bool = False  # Both operands are the strict lower triangle of A + Aᵀ.
    growth: str = ""  # The workload is resized, and its name ends in this.

    def group(self) -> str:
        if self.files:
            return "large" if self.files[0].parent.name == "large" else "files"
        if self.size in ("everyday", "sweep"):
            return self.size
        if self.name in shapes.SHAPES:
            return "cliffs" if self.name in shapes.CLIFFS else "limits"
        return "resized" if self.growth else "workloads"

    def a_file(self, cache: Path) -> Path:
        folder = "triangles" if self.lower else self.size or "files"
        return cache / folder / f"{self.name}.A.csr"

    def stamp(self) -> str:
        """Changes whenever the operands might."""
        files = [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in self.files]
        modules = [workloads, shapes, FIXED.get(self.size, shapes)][
            : 3 if self.growth or self.size in FIXED else 1
        ]
        code = b"".join(Path(str(module.__file__)).read_bytes() for module in modules)
        return hashlib.sha256(code + repr(files).encode()).hexdigest()


def from_files(*files: Path) -> Source:
    """One file is squared, or multiplied by its transpose if it is not square; two are A and B."""
    names = []
    for file in files:
        if not file.is_file():
            raise InputError(f"{file}: no such file")
        suffix = next((suffix for suffix in SUFFIXES if file.name.lower().endswith(suffix)), None)
        if suffix is None:
            raise InputError(f"{file}: the name must end in {', '.join(SUFFIXES)}")
        names.append(file.name[: -len(suffix)])
    return Source(" x ".join(names), files=files)


def from_path(path: Path) -> list[Source]:
    """A file, or every matrix in a folder."""
    if not path.is_dir():
        return [from_files(path)]
    files = [file for file in path.iterdir() if file.name.lower().endswith(SUFFIXES)]
    if not files:
        raise InputError(f"{path}: the folder holds no {', '.join(SUFFIXES)} file")
    return [from_files(file) for file in sorted(files, key=lambda file: file.name.lower())]


def read_pattern(file: Path) -> sp.csr_array:
    """The stored entries with positive values, so that nothing cancels and every library keeps them all."""
    try:
        stored = sp.coo_array(
            sp.load_npz(file) if file.suffix.lower() == ".npz" else scipy.io.mmread(file, spmatrix=False)
        )
    except Exception as failure:  # SciPy's readers pass on the errors of several libraries.
        raise InputError(f"{file}: {failure}") from None
    if max(stored.shape) >= 2**31:
        raise InputError(f"{file}: the benchmark takes fewer than 2^31 rows and columns, not {stored.shape}")
    return workloads.from_pairs(stored.row, stored.col, stored.shape, seed=0)


def operands(source: Source) -> workloads.Operands:
    if source.growth:
        return shapes.resized(source.name.removesuffix(f"-{source.growth}"), source.size, source.growth)
    if source.size in FIXED:
        made: workloads.Operands = FIXED[source.size].make(source.name)
        return made
    if not source.files:
        return workloads.make(source.name.removesuffix(f"-{source.size}"), source.size)
    a, *others = map(read_pattern, source.files)
    if not others:
        return a, a if a.shape[0] == a.shape[1] else sp.csr_array(a.T)
    if a.shape[1] != others[0].shape[0]:
        raise InputError(f"{source.name}: A has {a.shape[1]} columns, B has {others[0].shape[0]} rows")
    return a, others[0]


def lower_triangle(source: Source) -> workloads.Operands:
    graph = operands(source)[0]
    if graph.shape[0] != graph.shape[1] or len(source.files) > 1:
        raise InputError(f"{source.name}: triangles are counted in one square matrix")
    lower = sp.tril(graph + graph.T, k=-1, format="csr").sorted_indices()
    return lower, lower


def write_csr(matrix: sp.csr_array, path: Path) -> None:
    with path.open("wb") as out:
        np.array([*matrix.shape, matrix.nnz], "<i8").tofile(out)
        for array, dtype in ((matrix.indptr, "<i8"), (matrix.indices, "<i4"), (matrix.data, "<f8")):
            np.asarray(array, dtype).tofile(out)


def read_csr(path: Path) -> sp.csr_array:
    with path.open("rb") as file:
        rows, cols, nnz = np.fromfile(file, "<i8", 3)
        offsets = np.fromfile(file, "<i8", rows + 1).astype(np.int32 if nnz < 2**31 else np.int64)
        columns = np.fromfile(file, "<i4", nnz)
        return sp.csr_array((np.fromfile(file, "<f8", nnz), columns, offsets), shape=(rows, cols))


def b_file_of(a_file: Path) -> Path:
    return a_file.with_suffix("").with_suffix(".B.csr")


def prepare_one(source: Source, cache: Path) -> dict[str, Any]:
    a_file = source.a_file(cache)
    b_file = b_file_of(a_file)
    note = a_file.with_name(f"{source.name}.json")
    if note.exists() and a_file.exists() and b_file.exists():
        stamp, description = json.loads(note.read_text())
        if stamp == source.stamp():
            return dict(description)

    a, b = lower_triangle(source) if source.lower else operands(source)
    a_file.parent.mkdir(parents=True, exist_ok=True)
    note.unlink(missing_ok=True)
    b_file.unlink(missing_ok=True)
    write_csr(a, a_file)
    if b is a:
        b_file.symlink_to(a_file.name)
    else:
        write_csr(b, b_file)
    description = {
        "name": source.name,
        "group": source.group(),
        "rows": int(a.shape[0]),
        "cols": int(b.shape[1]),
        "products": int(np.diff(b.indptr)[a.indices].sum(dtype=np.int64)),
        "operand_bytes": sum(8 * (int(side.shape[0]) + 1) + 12 * int(side.nnz) for side in (a, b)),
    }
    note.write_text(json.dumps([source.stamp(), description]))
    return description


def prepare(sources: list[Source], cache: Path) -> list[dict[str, Any]]:
    """Writes what is not cached yet, and describes every product."""
    names = [source.name for source in sources]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"two products are both named {name}")
    with ProcessPoolExecutor(min(len(sources), len(os.sched_getaffinity(0)))) as pool:
        return list(pool.map(prepare_one, sources, [cache] * len(sources)))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    paths_help = "matrices, or folders of them: each is squared, or multiplied by its transpose"
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help=paths_help)
    parser.add_argument("--pair", nargs=2, type=Path, action="append", default=[], metavar=("A", "B"))
    parser.add_argument(
        "--workloads",
        type=lambda names: names.split(","),
        default=[],
        metavar="NAME,...",
        help=f"any of: all (the default, without files), which is {', '.join(workloads.WORKLOADS)}; "
        f"shapes, which is {', '.join(shapes.SHAPES)}; everyday, which is {', '.join(everyday.SHAPES)}; "
        f"sweep, which is {len(sweep.SHAPES)} products with names like {next(iter(sweep.SHAPES))}",
    )
    parser.add_argument("--size", choices=["cpu", "gpu"], help="of the workloads (default: the device's)")
    parser.add_argument(
        "--growth", choices=list(shapes.GROWTH), help="also takes each workload with so many scalar products"
    )
    parser.add_argument("--cache", type=Path, default=Path(__file__).parents[1] / "build" / "workloads")


def chosen(
    arguments: argparse.Namespace, default_size: str, default_names: Sequence[str] = ("all",)
) -> list[Source]:
    files = [source for path in arguments.paths for source in from_path(path)]
    files += [from_files(*pair) for pair in arguments.pair]
    asked = arguments.workloads or ([] if files else default_names)
    sets = {"all": list(workloads.WORKLOADS), **{word: list(module.SHAPES) for word, module in FIXED.items()}}
    names = dict.fromkeys(name for word in asked for name in sets.get(word, [word]))
    if unknown := set(names).difference(*sets.values()):
        known = [*sets["all"], *sets["shapes"], *sets["everyday"], *sets]
        raise InputError(f"no workload is named {min(unknown)}; there are {', '.join(known)}")
    size = arguments.size or default_size
    generated = [Source(name, size) for name in names if name in workloads.WORKLOADS]
    if growth := arguments.growth:
        generated += [Source(f"{one.name}-{growth}", size, growth=growth) for one in generated]
    return generated + files + [Source(name, word) for word in FIXED for name in names if name in sets[word]]


def ready(
    arguments: argparse.Namespace, default_size: str, default_names: Sequence[str] = ("all",)
) -> list[Source]:
    """The chosen sources, with their operands written. Bad input ends the program."""
    try:
        sources = chosen(arguments, default_size, default_names)
        prepare(sources, arguments.cache)
    except InputError as failure:
        raise SystemExit(failure) from None
    return sources


def graphs(sources: list[Source], size: str | None) -> list[Source]:
    """The sources as graphs. With no size, a workload comes at both, so that all devices meet the same."""
    sizes = [size] if size else ["cpu", "gpu"]
    sized = [one for one in sources if one.group() == "workloads"]
    generated = [Source(f"{one.name}-{at}", at) for one in sized for at in sizes]
    return [replace(one, lower=True) for one in generated + [one for one in sources if one not in sized]]


def main(arguments: argparse.Namespace) -> None:
    for source in ready(arguments, "cpu"):
        print(source.a_file(arguments.cache))
