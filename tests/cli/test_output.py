"""-o appears whole or not at all, and what is not a regular file is written, not replaced."""

import gzip
import os
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from program import BANNER, command, limit, refusal, run, save

SQUARE = BANNER + "1 1 1\n1 1 9\n"


@pytest.fixture(autouse=True)
def operand(in_a_folder):
    Path("a.mtx").write_text(BANNER + "1 1 1\n1 1 3\n")


def folder():
    return {path.name: path.read_bytes() if path.is_file() else None for path in Path().iterdir()}


def test_bad_input_leaves_the_old_file():
    Path("c.mtx").write_text("old")
    Path("b.mtx").write_text(BANNER + "1 1 1\n1 1 2,5\n")
    before = folder()
    assert "b.mtx:3: value '2,5'" in refusal("multiply", "a.mtx", "b.mtx", "-o", "c.mtx")
    assert folder() == before


@pytest.mark.parametrize("name", ["c.mtx", "c.mtx.gz", "c.npz"])
def test_running_out_of_room_leaves_the_old_file(name):
    Path(name).write_text("old")
    save("b.npz", np.ones((300, 300)))
    before = folder()
    message = refusal("convert", "b.npz", name, preexec_fn=limit(resource.RLIMIT_FSIZE, 20_000))
    assert message == f"rowmill: cannot write {name}: File too large\n"
    assert folder() == before


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_the_old_file(stop):
    Path("c.mtx").write_text("old")
    os.mkfifo("pipe")
    before = folder()
    process = subprocess.Popen(
        command("convert", "pipe", "c.mtx"),
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL),
    )
    with Path("pipe").open("w"):  # The program opens its input after its output.
        process.send_signal(stop)
        assert process.communicate(timeout=60)[1] == b"rowmill: interrupted\n"
    assert process.returncode == -stop
    assert folder() == before


@pytest.mark.parametrize(
    "words", [["multiply", "none.mtx", "-o"], ["convert", "none.mtx"], ["spy", "none.mtx", "-o"]]
)
def test_a_bad_output_is_reported_before_the_input_is_read(words):
    assert refusal(*words, "none/c") == "rowmill: cannot write none/c: No such file or directory\n"
    assert refusal(*words, ".") == "rowmill: cannot write .: Is a directory\n"


def test_the_output_may_be_the_input():
    run("multiply", "a.mtx", "-o", "a.mtx")
    assert Path("a.mtx").read_text() == SQUARE


@pytest.mark.parametrize("name", ["-", "/dev/fd/1"])
def test_standard_output_holds_the_matrix_alone(name):
    done = run("multiply", "-", "-o", name, input=Path("a.mtx").read_text())
    assert done.stdout == SQUARE
    assert "1 x 1, 1 entry" in done.stderr
    Path("log").write_text("before\n")
    with Path("log").open("a") as log:
        run("multiply", "a.mtx", "-o", name, stdout=log)
    assert Path("log").read_text() == "before\n" + SQUARE
    packed = run("multiply", "a.mtx", "-o", name, "--compress", encoding=None).stdout
    assert gzip.decompress(packed).decode() == SQUARE


def test_a_named_pipe_is_written_not_replaced():
    os.mkfifo("pipe")
    Path("c.mtx").symlink_to("pipe")
    Path("c.npz").symlink_to("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        run("multiply", "a.mtx", "-o", "c.mtx")
        assert pipe.read() == SQUARE
        assert "an .npz needs a file that can seek" in refusal("multiply", "a.mtx", "-o", "c.npz")
    assert Path("c.mtx").is_symlink()
    assert Path("pipe").is_fifo()


@pytest.mark.parametrize("words", [["convert", "a.mtx", "-"], ["info", "a.mtx"], ["--help"]])
def test_a_closed_pipe_is_an_error(words):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe:
        assert refusal(*words, stdout=pipe).endswith(": Broken pipe\n")
