"""The installed C library, as C programs meet it. The examples in C are built and run here."""

import os
import re
import shlex
import shutil
from pathlib import Path

import pytest
from tools import CMAKE, output_of

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[1] / "examples"
CUDA_HEADERS = os.environ.get("ROWMILL_CUDA_HEADERS")
STRICT = ["-pedantic", "-Wall", "-Wextra", "-Werror"]
PRODUCT = """\
offsets 0 4 6 10 12
columns 0 1 2 3 1 3 0 1 2 3 1 3
values 11 36 14 2 12 16 35 92 42 10 96 32
"""
SEARCH = """\
document 2 scores 1.00
document 0 scores 0.50
document -1 scores -inf
dense 1 0.5 / 0.5 1
blocks 1 of 2 x 2: 2 1 1 2
"""
RELEASED = 74  # The calls of the first release.

pytestmark = pytest.mark.skipif(os.environ.get("ROWMILL_C") == "0", reason="rowmill::c is not built")


@pytest.fixture(scope="module")
def library(prefix):
    return next(prefix.rglob("librowmill_c.so"))


@pytest.mark.parametrize(
    "command", ["multiply_in_c", "fill_in_c", "search_in_c", "cusparse_calls", "cusparse_calls 9"]
)
def test_an_example_builds_as_c99_with_pkg_config(library, tmp_path, command):
    name, *arguments = command.split()
    flags = output_of(
        "pkg-config", "--cflags", "--libs", "rowmill", PKG_CONFIG_PATH=library.parent / "pkgconfig"
    )
    words = shlex.split(f"{flags} {os.environ.get('CFLAGS', '')}")
    output_of("cc", "-std=c99", *STRICT, EXAMPLES / f"{name}.c", "-o", tmp_path / name, *words)
    expected = {"search_in_c": SEARCH, "fill_in_c": "1 1 1\n1 2 8\n2 2 9\n"}.get(name, PRODUCT)
    assert output_of(tmp_path / name, *arguments, LD_LIBRARY_PATH=library.parent) == expected


def test_the_installed_fortran_module_builds_with_pkg_config(library, tmp_path):
    if not shutil.which("gfortran") or "-fsanitize" in os.environ.get("CFLAGS", ""):
        pytest.skip("it needs gfortran, and a library without sanitizers")
    place = {"PKG_CONFIG_PATH": library.parent / "pkgconfig"}
    module = Path(
        output_of("pkg-config", "--variable=includedir", "rowmill", **place).strip(), "rowmill/rowmill.F90"
    )
    links = shlex.split(output_of("pkg-config", "--libs", "rowmill", **place))
    output_of(
        "gfortran", "-J", tmp_path, module, EXAMPLES / "multigrid.f90", "-o", tmp_path / "coarsen", *links
    )
    assert "values 2. -1. -1. 2." in output_of(tmp_path / "coarsen", LD_LIBRARY_PATH=library.parent)


def test_a_cmake_project_needs_no_cxx(prefix, tmp_path):
    output_of(CMAKE, "-S", HERE / "c_consumer", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of(CMAKE, "--build", tmp_path)
    assert output_of(tmp_path / "multiply_in_c") == PRODUCT


def test_the_library_exports_what_the_headers_declare_and_no_more(prefix, library):
    headers = output_of("cc", "-E", "-P", f"-I{prefix}/include", prefix / "include/rowmill/compat/cusparse.h")
    declared = set(re.findall(r"\b(rowmill_\w+) ?\(", headers))
    exported = output_of("nm", "--dynamic", "--defined-only", "--format=just-symbols", library).split()
    assert {"rowmill_multiply", "rowmill_cusparseSpGEMM_copy"} <= declared
    versions = dict(symbol.split("@@") for symbol in set(exported) - {"ROWMILL_0", "ROWMILL_1"})
    assert set(versions) == declared
    assert list(versions.values()).count("ROWMILL_0") == RELEASED, "a later call belongs in a later node"


def test_the_soname_is_versioned_and_no_cuda_library_is_needed(library):
    headers = output_of("objdump", "--private-headers", library)
    assert re.search(r"SONAME +librowmill_c\.so\.0\n", headers)
    assert not re.search(r"NEEDED +libcu", headers)


@pytest.mark.skipif(not CUDA_HEADERS, reason="this build has no CUDA")
@pytest.mark.parametrize("language", ["-xc -std=c99", "-xc++ -std=c++11"])
@pytest.mark.parametrize("order", [1, -1])
def test_the_compatible_header_stands_beside_the_runtimes(prefix, language, order):
    includes = ["#include <cuda_runtime.h>\n", "#include <rowmill/compat/cusparse.h>\n"][::order]
    source = "".join(includes) + "cuComplex alpha; cudaStream_t stream; cusparseHandle_t handle;\n"
    paths = [f"-I{prefix}/include", "-isystem", CUDA_HEADERS]
    output_of("cc", *language.split(), *STRICT, *paths, "-fsyntax-only", "-", source=source)
