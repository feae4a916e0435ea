"""The examples in docstrings run, and print what they show."""

import doctest
import importlib.util
import inspect
import pkgutil

import numpy as np
import pytest
import rowmill
import scipy.sparse as sp

NAMES = {"np": np, "sp": sp, "rowmill": rowmill}


def test_docstrings(monkeypatch):
    found = (module.name for module in pkgutil.walk_packages(rowmill.__path__, "rowmill."))
    if not importlib.util.find_spec("sklearn"):
        found = (name for name in list(found) if name != "rowmill.sklearn")
    if importlib.util.find_spec("dask"):  # Its threads would outlive the test.
        monkeypatch.setitem(importlib.import_module("dask.config").config, "scheduler", "synchronous")
    else:
        found = (name for name in list(found) if "dask" not in name)
    outcomes = [
        doctest.testmod(importlib.import_module(name), extraglobs=NAMES) for name in ["rowmill", *found]
    ]
    assert sum(outcome.attempted for outcome in outcomes) > 0
    assert not any(outcome.failed for outcome in outcomes)


@pytest.mark.parametrize("name", ["", ".batched", ".columns", ".compat.sparse_dot_topn", ".dask", ".sklearn"])
def test_every_public_call_has_an_example(name):
    module = pytest.importorskip(f"rowmill{name}")
    public = [getattr(module, one) for one in module.__all__]
    members = [member for one in public if inspect.isclass(one) for _, member in inspect.getmembers(one)]
    calls = [
        one
        for one in public + members
        if inspect.isfunction(one) and one.__module__.startswith("rowmill") and one.__name__[0] != "_"
    ]
    assert calls
    assert [one.__qualname__ for one in calls if ">>>" not in (one.__doc__ or "")] == []
