"""Loops of sparse algebra and gradients, as jobs: see ../jobs/__init__.py. `run.py jobs` times them."""

import numpy as np
import scipy.sparse as sp

import workloads
from jobs import Settings, Unavailable

GRAPHS = "luxembourg_osm", "ca-AstroPh", "github-social"


def graph_named(name: str, settings: Settings) -> sp.csr_array:
    """Undirected and without loops, with weights from 1 to 2. A small one is random, whatever its name."""
    if settings.small:
        ends = np.random.default_rng(1).integers(300, size=(2, 2000))
        edges = workloads.from_pairs(ends[0], ends[1], (300, 300), 0)
    elif settings.data and (file := settings.data / "large" / f"{name}.npz").is_file():
        edges = sp.load_npz(file)
    elif name == "github-social":
        raise Unavailable(f"it needs large/{name}.npz in the folder that --data names")
    else:
        edges = settings.matrix(name)
    upper = workloads.finish(sp.triu(abs(edges) + abs(edges.T), k=1), 0)
    upper.data += 0.5
    return sp.csr_array(upper + upper.T)
