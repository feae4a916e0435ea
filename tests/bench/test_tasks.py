"""Reuse, top 10, blocks and triangles time the right result, and their tables say what was measured."""

import json
import os

import numpy as np
import pytest
import scipy.sparse as sp

import checks
import inputs
import run
import task_report
import workloads
from digest import digest_of


def timed(tmp_path, matrix, task, *more):
    sp.save_npz(tmp_path / "m.npz", matrix)
    output = tmp_path / f"{task}.json"
    programs = ["--programs", os.environ["ROWMILL_BENCH_PROGRAMS"], "--cache", str(tmp_path / "cache")]
    run.main([str(tmp_path / "m.npz"), "--task", task, "--repeats", "1", "-o", str(output), *programs, *more])
    return json.loads(output.read_text())


def digest_text(matrix):
    pattern, bits, _ = digest_of(matrix.sorted_indices())
    return f"{pattern:016x}{bits:016x}"


def test_reuse_is_held_to_the_plain_product(tmp_path):
    results = timed(tmp_path, workloads.rmat(7)[0], "reuse")
    assert {"rowmill", "rowmill-plain"} <= {one["library"] for one in results["products"][0]["runs"]}
    assert "plan / (A + B + C)" in (tmp_path / "reuse.md").read_text()


def test_top10_keeps_ten_entries_a_row(tmp_path):
    results = timed(tmp_path, sp.csr_array(np.ones((30, 30))), "top10")
    entries = {one["library"]: one["nnz"] for one in results["products"][0]["runs"]}
    assert (entries["rowmill"], entries["rowmill-plain"]) == (300, 900)


def test_blocks_are_held_to_the_plain_product_and_to_scipys(tmp_path):
    results = timed(tmp_path, workloads.elasticity(3)[0], "blocks")
    assert [one["library"] for one in results["products"][0]["runs"]] == ["rowmill", "rowmill-plain", "scipy"]
    assert "over SciPy" in (tmp_path / "blocks.md").read_text()


def test_triangles_are_those_of_the_undirected_graph(tmp_path):
    graph = workloads.rmat(7)[0]
    lower = sp.tril((graph + graph.T).astype(bool), k=-1, format="csr").astype(np.int64)
    results = timed(tmp_path, graph, "triangles")
    assert results["products"][0]["digest"] == digest_text(sp.csr_array((lower @ lower.T) * lower))


def test_triangles_need_a_square_matrix(tmp_path):
    with pytest.raises(SystemExit, match="one square matrix"):
        timed(tmp_path, sp.csr_array(np.ones((3, 4))), "triangles")


def test_both_devices_meet_the_same_graphs():
    on_cpu, on_gpu = (inputs.graphs([inputs.Source("rmat", size)], None) for size in ("cpu", "gpu"))
    assert on_cpu == on_gpu


def run_of(library, method, seconds, bits=1):
    sizes = {"nnz": 5, "result_bytes": 100, "peak_bytes": 100}
    return {"library": library, "method": method, "seconds": seconds, "digests": [(1, bits, 0)], **sizes}


def triangles_on(device, digest, *runs):
    product = {"name": "g", "digest": digest, "operand_bytes": 100, "runs": list(runs)}
    notes = {"hardware": device, "date": "", "versions": {one["library"]: "1" for one in runs}}
    return {"task": "triangles", "device": device, "failures": [], "products": [product], **notes}


def test_counts_must_agree_exactly():
    results = triangles_on("cpu", "a", run_of("rowmill", "default", 1), run_of("graphblas", "dot", 1, bits=2))
    assert "other bits" in checks.failures(results["products"][0], "triangles")[0]


@pytest.mark.parametrize(("digest", "compared"), [("a", True), ("b", False)])
def test_a_gpu_meets_the_best_of_graphblas_only_on_the_same_result(digest, compared):
    theirs = [run_of("graphblas", "dot", 9), run_of("graphblas", "hash", 6)]
    on_cpu = triangles_on("cpu", "a", run_of("rowmill", "default", 2), *theirs)
    on_gpu = triangles_on("cuda", digest, run_of("rowmill", "default", 0.25))
    assert ("| 24.00 |" in task_report.table(next(task_report.by_task([on_cpu, on_gpu]))[1][0])) == compared
