"""rowmill-mpi writes the bytes, and gives the errors, of rowmill multiply."""

import gzip
import json
import os
import re
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from program import BANNER, DATA, PROGRAM, bytes_written_by, facts, random_matrix, refusal, run, wait_until

ON_RANKS = Path(__file__).parents[2] / "scripts" / "on-ranks.sh"
SAME_FACTS = ("rows", "cols", "nnz", "type", "bytes", "upper_bound", "products", "dry_run")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def on_ranks(ranks, *words, code=0, before=(), **options):
    command = [ON_RANKS, ranks, *before, PROGRAM.with_name("rowmill-mpi"), *words]
    done = subprocess.run(
        list(map(str, command)),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=120,
        **options,
    )
    assert done.returncode == code, done.stderr
    return done


def files_here():
    return sorted(path.name for path in Path().iterdir())


def message_of(done):
    (message,) = (line for line in done.stderr.splitlines() if line.startswith("rowmill"))
    assert not done.stdout
    return message.removeprefix("rowmill-mpi: ")


def expect_same_file(ranks, *words, name="c.mtx", unpack=bytes):
    alone = facts("multiply", *words, "-o", "alone-" + name)
    together = json.loads(on_ranks(ranks, "multiply", *words, "-o", name, "--json").stdout)
    assert unpack(Path(name).read_bytes()) == unpack(Path("alone-" + name).read_bytes())
    assert [together[key] for key in SAME_FACTS] == [alone[key] for key in SAME_FACTS]
    assert together["ranks"] == ranks
    assert not list(Path().glob(".rowmill-*"))
    return together


def expect_same_refusal(ranks, *words):
    Path("c.mtx").write_text("as it was")
    before = files_here()
    message = message_of(on_ranks(ranks, "multiply", *words, "-o", "c.mtx", code=1))
    assert f"rowmill: {message}\n" == refusal("multiply", *words, "-o", "c.mtx")
    assert Path("c.mtx").read_text() == "as it was"
    assert files_here() == before


def mtx(name, *shape_and_type, seed=1):
    scipy.io.mmwrite(name, random_matrix(*shape_and_type, seed=seed), symmetry="general")
    return name


def text_file(text, name="a.mtx"):
    Path(name).write_bytes(text.encode())
    return name


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_any_number_of_ranks_writes_the_same_bytes(ranks):
    together = expect_same_file(ranks, mtx("a.mtx", 50, 40), mtx("b.mtx", 40, 30, np.complex128))
    assert (together["bytes_sent"] > 0) == (ranks > 1)


@pytest.mark.parametrize(
    "flags",
    [
        "--transpose-a --alpha 2 --add d.mtx --beta -1 --mask a.mtx --complement-mask --type f32",
        "--transpose-b --drop-diagonal --threshold 9000 --top-k 3 --memory-limit 8M --threads 2",
        "--semiring pattern --mask d.mtx",
    ],
)
def test_takes_the_flags_of_multiply(flags):
    mtx("d.mtx", 30, 30, np.int64, seed=2)
    expect_same_file(3, mtx("a.mtx", 30, 30), *flags.split())


def test_binding_threads_leaves_a_rank_its_cores():
    words = "multiply", mtx("a.mtx", 30, 30), "--device", "cpu", "--gpu-direct"
    unset = {name: value for name, value in os.environ.items() if not name.startswith("OMP_")}
    (threads,) = re.findall(r", \d+ threads?,", run(*words[:-1], env=unset).stdout)
    assert threads in on_ranks(1, *words, env={**unset, "OMP_PROC_BIND": "true"}).stdout


def test_other_outputs_pass_through_one_rank():
    a = mtx("a.mtx", 40, 40)
    expect_same_file(3, a, name="c.npz")
    expect_same_file(2, a, "--alpha", 3, name="c.npy")
    expect_same_file(4, a, "--top-k", 2, name="c.mtx.gz", unpack=gzip.decompress)
    streamed = on_ranks(2, "multiply", a, "-o", "-")
    assert streamed.stdout == run("multiply", a, "-o", "-").stdout
    assert "ranks     2, which sent" in streamed.stderr
    expect_same_file(2, text_file(BANNER + "0 0 0"), name="empty.npz")


def test_a_dry_run_counts_and_writes_nothing():
    words = "multiply", mtx("a.mtx", 40, 40), "--dry-run", "--top-k", 5, "-o", "c.mtx"
    together, alone = json.loads(on_ranks(2, *words, "--json").stdout), facts(*words)
    assert [together[key] for key in SAME_FACTS] == [alone[key] for key in SAME_FACTS]
    assert files_here() == ["a.mtx"]


REPEATS = "".join(
    f"{1 + line % 2} {1 + line % 3} {10.0 ** (line * 7 % 19) * (-1) ** line + 0.1}\n" for line in range(24)
)
AWKWARD = {
    "repeats in file order": BANNER + "3 3 24\n" + REPEATS,
    "crlf, comments, no last line end": "\ufeff"
    + (BANNER + "%\n3 3 24\n" + REPEATS).replace("\n", "\r\n\r\n% 1 1 1\r\n")[:-13],
    "cr": (BANNER + "3 3 24\n" + REPEATS).replace("\n", "\r"),
    "fewer lines than ranks": BANNER + "2 2 1\n2 2 " + "0" * 99 + "3\n",
    "hermitian": "%%MatrixMarket matrix coordinate complex hermitian\n"
    "4 4 5\n1 1 2 0\n1 3 1 2\n4 2 3 -1\n4 2 1 1\n4 4 1 0\n",
    "both triangles": BANNER.replace("general", "symmetric")
    + "4 4 6\n1 4 2\n2 2 1\n3 1 5\n4 1 2\n2 3 7\n3 2 7\n",
    "skew array": "%%MatrixMarket matrix array real skew-symmetric\n5 5\n"
    + "".join(f"{n}\n" for n in range(10)),
    "array": "%%MatrixMarket matrix array integer general\n3 5\n" + "".join(f"{n}\n" for n in range(15)),
    "wide": BANNER + f"3 {2**40} 4\n1 {2**40} 1\n3 {2**40} 2\n2 5 3\n3 5 4\n",
}


@pytest.mark.parametrize("kind", AWKWARD)
def test_reads_by_parts_as_one_process_reads(kind):
    expect_same_file(4, text_file(AWKWARD[kind]), "--transpose-b")


LINES = [f"{1 + line % 9} {1 + line // 9} 1.5\r\n" for line in range(40)]
BROKEN = {
    "two bad lines": BANNER
    + "9 9 40\n%\n\n"
    + "".join([*LINES[:25], "1 x 1\n", *LINES[:12], "10 1 1\n", LINES[0]]),
    "too few": BANNER + "9 9 41\n" + "".join(LINES) + "% the end\n",
    "too many": BANNER + "9 9 15\n" + "".join(LINES),
    "unlike triangles": BANNER.replace("general", "symmetric")
    + "9 9 40\n"
    + "".join(LINES).replace("4 3 1.5", "4 3 2"),
}


@pytest.mark.parametrize("kind", BROKEN)
def test_a_bad_file_gives_one_process_s_error(kind):
    expect_same_refusal(4, text_file(BROKEN[kind]))


def test_other_refusals_are_one_process_s():
    a = mtx("a.mtx", 5, 7, np.int64)
    expect_same_refusal(2, a)
    expect_same_refusal(2, a, "--transpose-a", "--alpha", 0.5)
    expect_same_refusal(2, "missing.mtx")


def test_rank_0_reads_what_has_no_parts():
    run("convert", mtx("a.mtx", 9, 9), "a.mtx.gz")
    run("convert", "a.mtx", "a.npz")
    expect_same_file(3, "a.mtx.gz", "a.npz", "--mask", "a.mtx")
    table = text_file("n,user,item\n3,ann,tea\n4,bob,tea\n5,bob,=jam\n", "a.csv")
    expect_same_file(3, table, "--transpose-a", "--columns", "user,item,n", name="c.csv")
    assert "'=jam,tea,20" in Path("c.csv").read_text()
    expect_same_file(
        2,
        table,
        "--columns",
        "item,user,n",
        "--columns",
        "user,item,n",
        name="c.csv.gz",
        unpack=gzip.decompress,
    )
    assert b"tea,tea,25" in gzip.decompress(Path("c.csv.gz").read_bytes())
    expect_same_refusal(2, table, "--columns", "user,item,n")
    expect_same_refusal(2, table, "--columns", "user,thing")
    expect_same_refusal(2, "a.mtx", "--undirected")


def test_ranks_that_see_different_files_are_refused():
    text = BANNER + "9 9 40\n" + "".join(LINES)
    in_own_folder = ("sh", "-c", 'cd "machine-$((OMPI_COMM_WORLD_RANK / 2))"; exec "$@"', "-")
    for machine in range(2):
        Path(f"machine-{machine}").mkdir()
        text_file(text, f"machine-{machine}/a.mtx")
    on_ranks(3, "multiply", "a.mtx", "-o", "c.mtx", before=in_own_folder)
    assert Path("machine-0/c.mtx").read_text() == run("multiply", "machine-0/a.mtx", "-o", "-").stdout
    for other in (text.replace("1.5", "2.5", 1), text[:-3] + "6\r\n", text + "%"):
        text_file(other, "machine-1/a.mtx")
        message = message_of(on_ranks(3, "multiply", "a.mtx", code=1, before=in_own_folder))
        assert message == "a.mtx is not the same file on every rank: rank 2's differs from rank 0's"


def test_repeats_are_merged_as_by_one_process():
    expect_same_file(3, text_file(AWKWARD["repeats in file order"]), "--repeats", "min")
    expect_same_refusal(
        3, text_file(BANNER.replace("real", "integer") + f"4 4 2\n4 2 {2**62}\n4 2 {2**62}\n")
    )


def test_one_rank_s_full_disk_leaves_no_file():
    # Rank 0 may write its own text, but not the whole result.
    size = len(run("multiply", mtx("a.mtx", 700, 700), "-o", "-").stdout)
    limited = (
        f'if [ "$OMPI_COMM_WORLD_RANK" = 0 ]; then exec prlimit --fsize={size * 3 // 4} "$@"; fi; exec "$@"'
    )
    done = on_ranks(2, "multiply", "a.mtx", "-o", "c.mtx", code=1, before=("sh", "-c", limited, "-"))
    assert message_of(done) == "cannot write c.mtx: File too large"
    assert files_here() == ["a.mtx"]


@pytest.mark.parametrize("name", ["c.mtx", "c.mtx.gz", "c.npz", "c.npy", "c.tsv"])
def test_a_full_device_is_one_message(name):
    Path(name).symlink_to("/dev/full")
    done = on_ranks(2, "multiply", mtx("a.mtx", 30, 30), "-o", name, code=1)
    assert message_of(done) == f"cannot write {name}: No space left on device"


def test_a_closed_pipe_is_one_message():
    os.mkfifo("c.mtx")
    with subprocess.Popen(["head", "-c", "1", "c.mtx"], stdout=subprocess.DEVNULL):
        done = on_ranks(2, "multiply", mtx("a.mtx", 200, 200), "-o", "c.mtx", code=1)
    assert message_of(done) == "cannot write c.mtx: Broken pipe"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("name", ["c.mtx", "c.npy"])
def test_an_interrupted_rank_leaves_the_old_file(name, stop):
    scipy.io.mmwrite("a.mtx", sp.coo_matrix(np.ones((10_000, 1))))
    Path(name).write_text("as it was")
    noting = ["sh", "-c", 'echo $$ >"rank-$OMPI_COMM_WORLD_RANK"; exec "$@"', "-"]
    words = ["multiply", "a.mtx", "--transpose-b", "--memory-limit", "4M", "-o", name]
    command = [ON_RANKS, "2", *noting, PROGRAM.with_name("rowmill-mpi"), *words]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as job:
        wait_until(lambda: Path("rank-1").exists() and Path("rank-1").read_text())
        rank = int(Path("rank-1").read_text())
        wait_until(lambda: bytes_written_by(rank) > 1_000_000)
        os.kill(rank, stop)
        assert "rowmill: interrupted" in job.communicate(timeout=60)[1]
    assert job.returncode != 0
    assert files_here() == ["a.mtx", name, "rank-0", "rank-1"]
    assert Path(name).read_text() == "as it was"


def test_one_rank_speaks_for_all():
    assert on_ranks(2, "multiply", "--help").stdout.count("--memory-limit SIZE") == 1
    assert "--top-k" in message_of(on_ranks(2, "multiply", "a.mtx", "--top-k", 0, code=2))


def test_a_real_graph_under_a_limit():
    source = DATA / "matrices" / "foldoc.mtx.gz"
    if not source.is_file():
        pytest.skip(f"{source} is missing")
    Path("a.mtx").write_bytes(gzip.decompress(source.read_bytes()))
    assert expect_same_file(4, "a.mtx", "--memory-limit", "3M")["peak_bytes"] <= 3 << 20


@pytest.mark.parametrize(
    ("name", "text", "flags"),
    [
        ("a.mtx", BANNER + "6 6 4\n1 5 2\n5 6 5\n6 2 1\n5 6 3\n", []),
        ("a.mtx", BANNER + "6 6 4\n1 5 2\n5 6 5\n6 2 1\n5 6 3\n", ["--transpose-a"]),
        ("a.csv", "from,to,weight\na,y,2\ny,z,5\nz,b,1\ny,z,3\n", []),
    ],
)
def test_a_repeated_edge_under_min_plus(name, text, flags):
    words = [text_file(text, name), "--semiring", "min-plus", *flags]
    expect_same_refusal(3, *words)
    for kind in ("min", "sum"):
        expect_same_file(3, *words, "--repeats", kind)


def test_an_overflow_is_named_among_all_rows():
    text_file(BANNER.replace("real", "integer") + "6 6 3\n1 1 2\n5 6 4000000000\n6 3 4000000000\n")
    assert "value at row 5, column 3 (counted from 1) does not fit i64" in refusal("multiply", "a.mtx")
    expect_same_refusal(3, "a.mtx")


@pytest.mark.parametrize(("ranks", "flags"), [(3, "--semiring min-plus"), (1, "--score pearson")])
def test_a_dense_result_has_the_pairs_with_no_term(ranks, flags):
    expect_same_file(ranks, mtx("a.mtx", 20, 6), "--transpose-b", *flags.split(), name="c.npy")


def test_scores_are_one_process_s_but_not_in_a_dense_file():
    words = [mtx("a.mtx", 20, 6), "--transpose-b", "--score", "pearson"]
    expect_same_file(3, *words, "--top-k", 4, "--drop-diagonal")
    assert "needs one rank" in message_of(on_ranks(2, "multiply", *words, "-o", "c.npy", code=1))
    assert "--allow needs one rank" in message_of(on_ranks(2, "multiply", *words, "--allow", "a.mtx", code=1))
