"""The tables of options over the plain product."""

import os

import scipy.sparse as sp

import run
import workloads
from suites import options


def test_a_mean_leaves_out_what_does_not_fit():
    output = "a\tplain\t1\nb\tplain\t2\nc\tplain\t1\na\ttop 1\t2\nb\ttop 1\t16\nc\ttop 1\tnan\n"
    assert options.over_plain(options.times_in(output))[-1] == [
        "top 1",
        "2.00",
        "8.00",
        "no room",
        "**4.00**",
    ]


def test_every_call_is_timed_on_a_file(tmp_path, capsys):
    sp.save_npz(tmp_path / "m.npz", workloads.rmat(6)[0])
    places = ["--programs", os.environ["ROWMILL_BENCH_PROGRAMS"], "--cache", str(tmp_path / "cache")]
    tables = ["--tables", "options", "parts", "sweep", "--max-rows", "1000", "--repeats", "1"]
    run.main(["options", str(tmp_path / "m.npz"), *places, *tables, "-o", str(tmp_path / "out.json")])
    calls = {line.split("|")[1].strip() for line in capsys.readouterr().out.splitlines() if "|" in line}
    assert {"drop_zeros", "D", "top 1000, pearson", "by columns", "two products", "search"} <= calls
