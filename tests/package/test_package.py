"""An installation works from wherever it is put, for a project that knows nothing of CUDA."""

import json
import os
from pathlib import Path

import pytest
import scipy.io
from tools import CMAKE, output_of

HERE = Path(__file__).parent
EXAMPLE = HERE.parents[1] / "examples" / "paths.mtx"


def entries_of_square():
    a = scipy.io.mmread(EXAMPLE)
    return (a @ a).nnz


def entries_found_by(program):
    return json.loads(output_of(program, "multiply", EXAMPLE, "--json"))["nnz"]


def files_in(folder):
    return {path.relative_to(folder) for path in folder.rglob("*")}


@pytest.fixture(scope="module")
def consumer(prefix, tmp_path_factory):
    build = tmp_path_factory.mktemp("consumer")
    output_of(CMAKE, "-S", HERE / "consumer", "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of(CMAKE, "--build", build)
    return build


def test_a_plain_project_reaches_both_processors(prefix, consumer):
    on_cpu, on_gpu = output_of(consumer / "multiply_anywhere").splitlines()
    assert on_cpu == "cpu: 1 8 9"
    if os.environ.get("ROWMILL_REQUIRE_GPU") == "1" or not on_gpu.startswith("no gpu"):
        assert on_gpu == "gpu: 1 8 9"
    code = next(prefix.glob("lib*/librowmill.so"), consumer / "multiply_anywhere")
    has_kernels = ".nv_fatbin" in output_of("objdump", "--section-headers", code)
    assert has_kernels == (os.environ["ROWMILL_CUDA"] == "1")


def test_the_io_component_reads_files(consumer):
    assert int(output_of(consumer / "multiply_file", EXAMPLE)) == entries_of_square()


@pytest.mark.skipif(os.environ.get("ROWMILL_CLI") == "0", reason="the command line is not built")
def test_the_command_line_is_installed(prefix):
    assert entries_found_by(prefix / "bin" / "rowmill") == entries_of_square()


def test_the_archive_holds_a_working_installation(prefix, tmp_path):
    settings = Path(os.environ["ROWMILL_BUILD"], "CPackConfig.cmake")
    output_of(os.environ.get("CPACK", "cpack"), "--config", settings, "-B", tmp_path)
    [archive] = tmp_path.glob("rowmill-*.tar.gz")
    output_of("tar", "-xf", archive, "-C", tmp_path)
    unpacked = tmp_path / archive.name.removesuffix(".tar.gz")
    assert files_in(unpacked) == files_in(prefix)
    if os.environ.get("ROWMILL_CLI") != "0":
        assert entries_found_by(unpacked / "bin" / "rowmill") == entries_of_square()


@pytest.mark.skipif(os.environ.get("ROWMILL_MPI") != "1", reason="rowmill::mpi is not built")
def test_the_mpi_component_brings_mpi(prefix, tmp_path):
    output_of(CMAKE, "-S", HERE / "ranks", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of(CMAKE, "--build", tmp_path)
    assert output_of(HERE.parents[1] / "scripts" / "on-ranks.sh", "2", tmp_path / "count_ranks") == "2\n"
    assert (prefix / "bin" / "rowmill-mpi").exists() == (prefix / "bin" / "rowmill").exists()
