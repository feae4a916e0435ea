"""The Fortran module, compiled by gfortran as a user would, and held to Fortran's own matmul."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
STRICT = ["-std=f2018", "-Wall", "-Wextra", "-Wno-compare-reals", "-Werror", "-fcheck=all,no-array-temps"]
NO_GPU = 77

pytestmark = [
    pytest.mark.skipif(not shutil.which("gfortran"), reason="gfortran is not installed"),
    pytest.mark.skipif(
        "-fsanitize" in os.environ.get("CFLAGS", ""), reason="gfortran cannot link this build"
    ),
]


def run(*command, cwd=None):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, cwd=cwd)


def output_of(*command, cwd=None):
    done = run(*command, cwd=cwd)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("fortran")
    output_of("gfortran", *STRICT, "-c", ROOT / "include/rowmill/rowmill.F90", cwd=made)
    return made


def built(folder, source):
    library = Path(os.environ["ROWMILL_C_LIBRARY"])
    links = ["rowmill.o", library, f"-Wl,-rpath,{library.parent}"]
    output_of("gfortran", *STRICT, source, *links, "-o", source.stem, cwd=folder)
    return folder / source.stem


@pytest.fixture(scope="module")
def checks(folder):
    return built(folder, HERE / "checks.f90")


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_every_call_agrees_with_matmul(checks, device):
    done = run(checks, device)
    if done.returncode == NO_GPU and os.environ.get("ROWMILL_REQUIRE_GPU") != "1":
        pytest.skip(done.stdout)
    assert (done.returncode, done.stdout) == (0, "all passed\n"), done.stderr


def test_a_failure_without_stat_stops_the_program(checks):
    done = run(checks, "stop")
    assert done.returncode != 0
    assert "rowmill: cannot multiply" in done.stderr


def test_the_example_prints_its_coarse_operator(folder):
    lines = output_of(built(folder, ROOT / "examples/multigrid.f90")).splitlines()
    assert [line.split() for line in lines] == [
        ["offsets", "1", "3", "5"],
        ["columns", "1", "2", "1", "2"],
        ["values", "2.", "-1.", "-1.", "2."],
        ["tripled", "6.", "-3.", "-3.", "6."],
        ["solved", "1.", "2.", "3.", "4."],
    ]


@pytest.mark.parametrize("values", ["2*va", "plain", "va(1:3:2)"])
def test_a_matrix_cannot_borrow_what_may_not_last(folder, values):
    source = """use rowmill
        integer, target :: ia(2), ja(2)
        real, target :: va(4)
        real :: plain(2)
        type(rowmill_matrix) :: a
        a = rowmill_csr(2, ia, ja, {})
        end"""
    for actual, compiles in [("va(1:2)", True), (values, False)]:
        (folder / "borrow.f90").write_text(source.format(actual))
        assert (run("gfortran", "-fsyntax-only", "borrow.f90", cwd=folder).returncode == 0) == compiles
