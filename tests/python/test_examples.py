"""The examples in docstrings run, and print what they show."""

import doctest
import importlib.util
import pkgutil

import numpy as np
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
