"""The installed package shares a process with scikit-learn and PyTorch, whichever is imported first."""

import importlib
import importlib.util
import subprocess
import sys

OTHERS = [name for name in ("sklearn", "torch") if importlib.util.find_spec(name)]


def work() -> None:
    import numpy as np
    import rowmill
    import scipy.sparse as sp

    a = sp.random_array((3000, 3000), density=0.005, format="csr", rng=0)
    expected = (a @ a).sorted_indices()
    if "sklearn" in OTHERS:
        from sklearn.cluster import KMeans

        KMeans(4, n_init=1).fit(a)  # It runs on scikit-learn's OpenMP.
    for device in rowmill.devices():
        assert np.allclose(rowmill.multiply(a, a, device=device).data, expected.data, 1e-14, 0)
        nearest, _ = rowmill.top_k(a, a.T, 1, score="cosine", device=device)
        assert np.array_equal(nearest[:, 0], np.arange(3000))
        if "torch" in OTHERS:
            import torch

            tensor = torch.tensor(a.toarray(), device=device).to_sparse()
            assert np.allclose(rowmill.multiply(tensor, tensor).values().cpu(), expected.data, 1e-14, 0)
    try:
        rowmill.multiply(a, a[:5])
    except ValueError as refusal:  # It was thrown through the wheel's own C++ runtime.
        assert "3000" in str(refusal)
    else:
        raise AssertionError("shapes that do not match were taken")
    print(sys.version.split()[0], "imports", *sys.argv[1:], "and multiplies on", *rowmill.devices())


if len(sys.argv) > 1:
    for name in sys.argv[1:]:
        importlib.import_module(name)
    work()
else:
    for order in (["rowmill", *OTHERS], [*OTHERS, "rowmill"]):
        subprocess.run([sys.executable, "-I", __file__, *order], check=True)
