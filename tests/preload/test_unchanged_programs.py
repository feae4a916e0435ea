"""Runs programs under `rowmill run`. With no GPU, a fake stands for cuSPARSE, and arrays are on the host."""

import importlib.util
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

ROWMILL = Path(os.environ.get("ROWMILL_PROGRAM", "build/release/rowmill")).absolute()
BUILD = ROWMILL.parent
PROGRAMS = [sys.executable, Path(__file__).with_name("programs.py")]


def run(*words, code=0, **environment):
    done = subprocess.run(words, capture_output=True, text=True, env=os.environ | environment, timeout=300)
    assert done.returncode == code, done.stdout + done.stderr
    return done


HAS_GPU = "cuda_unavailable" not in json.loads(run(ROWMILL, "devices", "--json").stdout)
assert HAS_GPU or os.environ.get("ROWMILL_REQUIRE_GPU") != "1"


def needs(module):
    is_there = HAS_GPU and importlib.util.find_spec(module) is not None
    return pytest.mark.skipif(not is_there, reason=f"needs a GPU and {module}")


needs_arrays = needs("cupy") if HAS_GPU else pytest.mark.skipif(False, reason="")


def fake(version="same"):
    return {"LD_PRELOAD": str(BUILD / f"tests/preload/libfake_cusparse_{version}.so"), "TEST_DEVICE": "cpu"}


SETTING = {"TEST_DEVICE": "cuda"} if HAS_GPU else fake()


def decisions(done):
    """How many products were taken over, and how many left for each reason."""
    lines = re.findall(r"^rowmill: (?:(took over) .*|left .* to cuSPARSE: (.*))$", done.stderr, re.MULTILINE)
    return Counter(taken or reason for taken, reason in lines)


def decisions_in(program):
    return decisions(run(ROWMILL, "run", "--report", *PROGRAMS, program, **SETTING))


@needs_arrays
@pytest.mark.parametrize(
    ("program", "products"),
    [("petsc", 2), ("hypre", 2), ("kokkos_kernels", 1), ("kokkos_kernels_with_offsets", 1), ("threads", 40)],
)
def test_takes_over(program, products):
    assert decisions_in(program) == {"took over": products}


@needs_arrays
def test_the_result_serves_in_other_calls():
    assert decisions_in("result_as_operand") == {"took over": 2, "beta is not 0": 1}


@needs_arrays
def test_the_programs_work_without_rowmill():
    run(*PROGRAMS, "petsc", "hypre", "kokkos_kernels", "result_as_operand", **SETTING)


def test_every_script_that_worked_still_does():
    scripts = BUILD / "tests/c/real_cusparse"
    done = run(ROWMILL, "run", "--report", scripts, "preloaded" if HAS_GPU else "faked", **SETTING)
    if done.stdout.startswith("Skipped"):
        pytest.skip(done.stdout)
    assert decisions(done)["took over"] > 60


def test_may_be_linked_instead(tmp_path):
    program = BUILD / "tests/preload/linked_before_cusparse"
    if not HAS_GPU:
        (tmp_path / "libcusparse.so.12").symlink_to(fake()["LD_PRELOAD"])
    folders = f"{tmp_path}:{os.environ.get('LD_LIBRARY_PATH', tmp_path)}"
    done = run(
        program, "preloaded" if HAS_GPU else "faked", LD_LIBRARY_PATH=folders, ROWMILL_CUSPARSE_REPORT="1"
    )
    assert done.stdout.startswith("Skipped") or decisions(done)["took over"] > 60


@needs("cupy")
def test_streams_and_graphs():
    assert decisions_in("streams") == {"took over": 2}


@needs("cupy")
@pytest.mark.skipif(os.environ.get("ROWMILL_TEST_ALONE") != "1", reason="needs the GPU to itself")
def test_memory_is_returned_and_may_be_scarce():
    assert decisions_in("memory") == {"took over": 2, "too little GPU memory is free": 1}


@needs("cupy")
def test_cupy():
    assert decisions_in("cupy") == {"took over": 7}


@needs("torch")
def test_pytorch():
    done = run(ROWMILL, "run", "--report", *PROGRAMS, "pytorch")
    assert done.stdout == run(*PROGRAMS, "pytorch").stdout
    half = "the values are not all float, double or their complex"
    assert decisions(done) == {"took over": 4, "beta is not 0": 2, half: 1}


@pytest.mark.skipif(HAS_GPU, reason="the fake needs a machine with no GPU")
def test_a_newer_cusparse_keeps_its_products():
    done = run(ROWMILL, "run", "--report", *PROGRAMS, "petsc", "hypre", **fake("newer"))
    assert re.fullmatch(
        "rowmill: all products are left to cuSPARSE.* cusparseCallOfTheFuture.*\n", done.stderr
    )


@needs_arrays
def test_is_silent_unless_asked():
    assert not run(ROWMILL, "run", *PROGRAMS, "hypre", **SETTING).stderr


def test_wraps_every_call_that_takes_a_matrix_and_brings_no_runtime():
    library = BUILD / "librowmill_cusparse.so"
    symbols = re.findall(r" T (\w+)", run("nm", "-D", "--defined-only", library).stdout)
    assert all(symbol.startswith("cusparse") for symbol in symbols)
    assert {"cusparseSpMV", "cusparseSDDMM", "cusparseSpMMOp_createPlan", "cusparseCsrGet"} < set(symbols)
    assert not re.search(r"libstdc\+\+|libgomp|libcu", run("ldd", library).stdout.replace(library.name, ""))


def test_run_passes_on_words_and_the_exit_code():
    script = 'printf "%s|" "$@"; exit 7'
    done = run(
        ROWMILL, "run", "sh", "-c", script, "sh", "--report", "--help", "--", "a b", "info", "", code=7
    )
    assert done.stdout == "--report|--help|--|a b|info||"
    assert run(ROWMILL, "run", "--report", "--", "printenv", "ROWMILL_CUSPARSE_REPORT").stdout == "1\n"


def test_run_leaves_signals_and_cores_as_they_were():
    run(ROWMILL, "run", "sh", "-c", "kill -PIPE $$", code=-signal.SIGPIPE)
    cores = "grep", "Cpus_allowed_list", "/proc/self/status"
    assert run(ROWMILL, "run", *cores, OMP_PROC_BIND="true").stdout == run(*cores).stdout


def test_run_names_mistakes():
    assert "no program given" in run(ROWMILL, "run", code=2).stderr
    assert "--reprot" in run(ROWMILL, "run", "--reprot", "true", code=2).stderr


def test_run_exits_as_env_does_if_the_program_cannot_start(tmp_path):
    (tmp_path / "text").touch()
    for program, code in [("no-such-program", 127), (tmp_path / "text", 126), (tmp_path, 126)]:
        run("env", program, code=code)
        assert "rowmill: cannot run '" in run(ROWMILL, "run", program, code=code).stderr


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("", "{ours}"),
        ("libm.so.6 libdl.so.2", "libm.so.6 libdl.so.2:{ours}"),
        ("libm.so.6:{cusparse}", "libm.so.6:{ours}:{cusparse}"),
    ],
)
def test_run_preloads_after_all_but_cusparse(given, expected):
    paths = {"ours": BUILD.resolve() / "librowmill_cusparse.so", "cusparse": fake()["LD_PRELOAD"]}
    done = run(ROWMILL, "run", "printenv", "LD_PRELOAD", LD_PRELOAD=given.format(**paths))
    assert done.stdout.strip() == expected.format(**paths)


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")
def test_run_starts_a_program_with_address_sanitizer(tmp_path):
    runtime = run("gcc", "-print-file-name=libasan.so").stdout.strip()
    if not Path(runtime).is_absolute():
        pytest.skip("needs libasan")
    (tmp_path / "main.c").write_text("int main(void) { return 7; }")
    run("gcc", "-fsanitize=address", tmp_path / "main.c", "-o", tmp_path / "main")
    run(ROWMILL, "run", tmp_path / "main", code=7, LD_PRELOAD=runtime, ASAN_OPTIONS="detect_leaks=0")
