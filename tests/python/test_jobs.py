"""The jobs run, as examples and in the benchmark. Each checks its own result."""

import importlib
import runpy
import sys
from pathlib import Path

import pytest
from matrices import DATA

ROOT = Path(__file__).parents[2]
EXAMPLES = sorted((ROOT / "examples" / "python").glob("*.py"))
JOBS = sorted(
    file.stem for folder in ("jobs", "algebra") for file in (ROOT / "bench" / folder).glob("[!_]*.py")
)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda file: file.stem)
def test_example(example, device, monkeypatch, capsys):
    if example.stem == "multigrid":
        pytest.importorskip("pyamg")
    if (
        example.stem == "graph_network"
        and not pytest.importorskip("torch").cuda.is_available()
        and device == "cuda"
    ):
        pytest.skip("this PyTorch has no CUDA")
    monkeypatch.setattr(sys, "argv", [str(example), device])
    runpy.run_path(str(example), run_name="__main__")
    assert capsys.readouterr().out


@pytest.mark.parametrize("job", JOBS)
def test_benchmark(job, device, monkeypatch, capsys, tmp_path):
    monkeypatch.syspath_prepend(ROOT / "bench")
    words = [job, "--small", "--repeats", "0", "--device", device, "--data", str(DATA)]
    importlib.import_module("run").main(["jobs", *words, "-o", str(tmp_path / "out.json")])
    printed = capsys.readouterr().out
    if "skipped" in printed:
        pytest.skip(printed[printed.index("skipped") :].splitlines()[0])
    assert "speed-up" in printed
