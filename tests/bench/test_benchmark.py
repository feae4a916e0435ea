"""The benchmark notices wrong results, and reports what it measured."""

import json
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp

import checks
import inputs
import processes
import publish
import report
import run
import shapes
import sweep
import timer
import workloads
from digest import digest_of


def small_result():
    a, b = workloads.rmat(7)
    return (a @ b).sorted_indices()


def run_of(library, c, **changes):
    sizes = {"nnz": c.nnz, "result_bytes": 1000, "peak_bytes": 1000}
    times = {"seconds": 0.002, "floor_seconds": 0.001}
    return {"library": library, "method": "default", "digests": [digest_of(c)], **sizes, **times, **changes}


def product_of(*runs):
    return {"name": "p", "group": "workloads", "operand_bytes": 100, "runs": list(runs)}


def failures_beside(library, c):
    return checks.failures(product_of(run_of("rowmill", small_result()), run_of(library, c)))


def test_unsorted_rows_are_another_pattern():
    c = small_result()
    c.indices[[0, 1]] = c.indices[[1, 0]]
    assert "another pattern" in failures_beside("mkl", c)[0]


def test_a_moved_offset_is_another_pattern():
    c = small_result()
    c.indptr[5] += 1
    assert "another pattern" in failures_beside("mkl", c)[0]


@pytest.mark.parametrize("change", [np.flip, lambda pair: pair + 1e-3, lambda pair: pair * np.nan])
def test_wrong_values_fail(change):
    c = small_result()
    c.data[:2] = change(c.data[:2].copy())
    assert "weighted sum" in failures_beside("mkl", c)[0]


def test_a_last_bit_may_differ_only_in_a_peer():
    c = small_result()
    c.data[3] = np.nextafter(c.data[3], 0)
    assert failures_beside("cusparse", c) == []
    assert "other bits" in failures_beside("rowmill-cpu", c)[0]


def test_every_call_is_checked():
    c = small_result()
    ours = run_of("rowmill", c, digests=[digest_of(c), digest_of(c), digest_of(2 * c)])
    assert "call 3" in checks.failures(product_of(ours))[0]


def test_only_rowmill_is_held_to_the_memory_bound():
    c = small_result()
    bound = 1250 + 100 + 16_000_000
    greedy_peer = run_of("mkl", c, peak_bytes=2 * bound)
    assert checks.failures(product_of(run_of("rowmill", c, peak_bytes=bound), greedy_peer)) == []
    assert "contract allows" in checks.failures(product_of(run_of("rowmill", c, peak_bytes=bound + 1)))[0]


def test_a_peer_may_give_up_if_another_checks_the_result():
    ours, peer = run_of("rowmill", small_result()), run_of("mkl", small_result())
    gave_up = {"library": "graphblas", "method": "default", "error": "out of memory"}
    assert checks.failures(product_of(ours, gave_up, peer)) == []
    assert "not checked" in checks.failures(product_of(ours, gave_up))[0]
    assert "out of memory" in checks.failures(product_of({**gave_up, "library": "rowmill"}, peer))[0]


def test_the_clock_sees_neither_the_warm_up_nor_checking_nor_freeing(monkeypatch):
    ticks = []
    monkeypatch.setattr(timer, "clock", lambda: sum(ticks))
    durations = iter([1, 5, 3, 4])

    class Result:
        def __init__(self):
            ticks.append(next(durations))

        def __del__(self):
            ticks.append(100)

    assert timer.time_calls(3, Result, lambda result: ticks.append(10))[0] == 3
    assert ticks[:11] == [1, 10, 100, 5, 10, 100, 3, 10, 100, 4, 10]


def test_the_speed_up_is_over_the_fastest_sorted_peer():
    c = small_result()
    product = product_of(
        run_of("rowmill", c),
        run_of("mkl", c, method="sorted", seconds=0.010),
        run_of("mkl", c, method="unsorted", seconds=0.003),
        run_of("graphblas", c, seconds=0.009),
        run_of("graphblas", c, method="gustavson", seconds=0.008, peak_bytes=1500),
    )
    text = report.tables({"hardware": "", "versions": {}, "date": "", "failures": [], "products": [product]})
    assert "| 2.00 (1.00) | 10.0 (1.00) | 3.00 (1.00) | 8.00 (1.50) | 2.0 | 4.00 |" in text


def test_only_checked_results_are_published(tmp_path):
    (tmp_path / "docs").mkdir()
    pages = [tmp_path / "README.md", tmp_path / "docs" / "performance.md"]
    for page, what in zip(pages, ["headline", "product"], strict=True):
        page.write_text(f"before\n<!-- results {what} -->\nstale\n<!-- /results -->\nafter\n")
    c = small_result()
    product = product_of(run_of("rowmill", c), run_of("cusparse", c, method="alg2", seconds=0.014))
    results = {"device": "cuda", "size": "gpu", "hardware": "a card", "versions": {}, "date": ""}
    json_file = tmp_path / "card.json"

    json_file.write_text(json.dumps({**results, "products": [product], "failures": ["wrong"]}))
    with pytest.raises(SystemExit, match="failed its checks"):
        publish.publish([json_file], tmp_path)
    assert not (tmp_path / "docs" / "results").exists()

    json_file.write_text(json.dumps({**results, "products": [product], "failures": []}))
    publish.publish([json_file], tmp_path)
    for text in (page.read_text() for page in pages):
        assert text.startswith("before\n") and text.endswith("after\n") and "stale" not in text
        assert "| 7.00 |" in text and (tmp_path / "docs/results" / re.search(r"\w+\.png", text)[0]).exists()


def test_the_sweep_is_summed_up_and_drawn(tmp_path):
    c = small_result()
    runs = [[run_of("rowmill", c), run_of("cusparse", c, method="alg1", seconds=s)] for s in (0.001, 0.016)]
    products = [
        {"name": name, "group": "sweep", "runs": runs[at % 2]} for at, name in enumerate(sweep.SHAPES)
    ]
    results = {"hardware": "a card", "versions": {}, "date": "", "failures": [], "products": products[:40]}
    (tmp_path / "sweep.json").write_text(json.dumps(results))
    report.write_beside(tmp_path / "sweep.json")
    assert "**2.00**, the least is 0.50, and 20 are below 1" in (tmp_path / "sweep.md").read_text()
    assert (tmp_path / "sweep.png").stat().st_size > 10_000


@pytest.mark.parametrize("name", ["banded-equal-1000x1-100", "clustered-power-1000x10-1000000"])
def test_a_cell_of_the_sweep_has_the_lengths_that_it_names(name):
    cell, (a, b) = sweep.SHAPES[name], sweep.make(name)
    assert b.shape[1] == cell.width and a.has_canonical_format and b.has_canonical_format
    assert a.nnz / a.shape[0] == pytest.approx(cell.a_length, rel=0.3)
    assert np.diff(b.indptr)[a.indices].sum() == pytest.approx(sweep.FLOPS, rel=0.3)


def test_a_changed_file_is_read_again(tmp_path):
    for size in (3, 4):
        sp.save_npz(tmp_path / "a.npz", sp.eye_array(size, format="csr"))
        assert inputs.prepare(inputs.from_path(tmp_path), tmp_path / "cache")[0]["products"] == size


def benchmark(folder, *arguments, programs=None, peers=("--peers", "scipy")):
    programs = programs or os.environ["ROWMILL_BENCH_PROGRAMS"]
    places = ["--cache", folder / "cache", "-o", folder / "out.json", "--programs", programs]
    run.main([str(word) for word in [*arguments, *places, *peers]])
    return json.loads((folder / "out.json").read_text())


def test_users_files_go_from_end_to_end(tmp_path):
    scipy.io.mmwrite(tmp_path / "square.v2.mtx", workloads.rmat(11)[0])
    sp.save_npz(tmp_path / "tall.npz", sp.csr_array(np.ones((5, 2)) * 1j))
    sp.save_npz(tmp_path / "zero.npz", sp.csr_array((2, 3)))
    results = benchmark(tmp_path, tmp_path, "--pair", tmp_path / "tall.npz", tmp_path / "zero.npz")
    assert results["failures"] == []
    sizes = {p["name"]: (p["rows"], p["cols"], p["runs"][0]["nnz"]) for p in results["products"]}
    assert sizes.pop("square.v2")[:2] == (2048, 2048)
    assert sizes == {"tall": (5, 5, 25), "zero": (2, 2, 0), "tall x zero": (5, 3, 0)}
    assert "| square.v2 |" in (tmp_path / "out.md").read_text()
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")


@pytest.fixture
def small_sizes(monkeypatch):
    for name, (generator, _) in shapes.SHAPES.items():
        monkeypatch.setitem(
            shapes.SHAPES, name, (generator, 6 if "diagonal" in name or name == "renumbered" else 50)
        )
    monkeypatch.setitem(workloads.WORKLOADS, "stencil5", (workloads.stencil5, {"cpu": 30}))
    monkeypatch.setattr(inputs, "ProcessPoolExecutor", ThreadPoolExecutor)


@pytest.mark.usefixtures("small_sizes")
def test_shapes_are_groups_of_their_own(tmp_path):
    names = [name for name in shapes.SHAPES if name != "hypersparse"]
    results = benchmark(tmp_path, "--workloads", ",".join(names), "--repeats", "1")
    assert results["failures"] == []
    assert [p["group"] for p in results["products"]] == ["cliffs"] * 8 + ["limits"] * 2
    assert (tmp_path / "out.md").read_text().count("geometric mean") == 1


@pytest.mark.usefixtures("small_sizes")
def test_a_peer_that_outgrows_its_memory_fails_alone(tmp_path):
    with pytest.raises(SystemExit, match=r"^FAILED hypersparse: no peer finished[^\n]*$"):
        benchmark(tmp_path, "--workloads", "hypersparse,dense", "--peer-gigabytes", "3")


@pytest.mark.usefixtures("small_sizes")
def test_types_threads_and_growth_are_checked_and_published(tmp_path):
    results = benchmark(tmp_path, "--task", "scaling", "--workloads", "stencil5", peers=())
    assert results["failures"] == []
    base, larger = results["products"]
    assert (len(base["runs"]), len(larger["runs"])) == (6, 2)
    assert 9 < larger["products"] / base["products"] < 11
    page = tmp_path / "docs" / "performance.md"
    page.parent.mkdir()
    page.write_text("<!-- results scaling -->\n<!-- /results -->\n")
    publish.publish([tmp_path / "out.json"], tmp_path)
    assert "| float | complex double | 64-bit columns | one thread | growth of products |" in page.read_text()


MOODY_PROGRAM = """
import json, sys, time
for name in sys.argv[1:]:
    if name == "dies_reading":
        sys.exit(4)
    for method in ("first", "second"):
        print(json.dumps({"product": name, "method": method}), flush=True)
        if (name, method) == ("hangs", "second"):
            time.sleep(600)
        print(json.dumps({"product": name, "method": method, "seconds": 1}), flush=True)
"""


def test_a_hang_or_a_crash_costs_one_product():
    files = {name: Path(name) for name in ("fine", "hangs", "dies_reading", "last")}
    runs = processes.runs_of([sys.executable, "-c", MOODY_PROGRAM], files, processes.Limits(seconds=3))
    assert {name: [run.get("error") for run in found] for name, found in runs.items()} == {
        "fine": [None, None],
        "hangs": [None, "stopped after 3 s"],
        "dies_reading": ["the process ended with status 4"],
        "last": [None, None],
    }


def test_a_crash_of_rowmill_fails_the_run(tmp_path):
    (tmp_path / "bench_rowmill").write_text("#!/bin/sh\nexit 3\n")
    (tmp_path / "bench_rowmill").chmod(0o755)
    sp.save_npz(tmp_path / "a.npz", sp.eye_array(3, format="csr"))
    with pytest.raises(SystemExit, match=r"FAILED a: rowmill .* status 3"):
        benchmark(tmp_path, tmp_path / "a.npz", programs=tmp_path)


@pytest.mark.parametrize(
    ("name", "message"), [("absent.mtx", "no such file"), ("a.csv", "must end in"), ("a.mtx", r"a\.mtx: ")]
)
def test_bad_files_are_named(tmp_path, name, message):
    for junk in ("a.csv", "a.mtx"):
        (tmp_path / junk).write_text("1,2,3\n")
    with pytest.raises(SystemExit, match=message):
        benchmark(tmp_path, tmp_path / name)
