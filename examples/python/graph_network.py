"""Trains a small graph network, and its edges' weights, with rowmill's products and with PyTorch's."""

import sys
from collections.abc import Callable

import numpy as np
import rowmill
import torch

device = sys.argv[1] if len(sys.argv) > 1 else "cpu"

# Four classes of fifty nodes. Most edges stay within a class, and the features say little.
random = np.random.default_rng(1)
classes = np.repeat(np.arange(4), 50)
linked = random.random((200, 200)) < np.where(classes[:, None] == classes, 0.08, 0.01)
edges = torch.tensor(np.array(np.nonzero(linked | np.eye(200, dtype=bool))), device=device)
features = torch.tensor(random.normal(size=(200, 16)) + np.eye(16)[classes], device=device)
labels = torch.tensor(classes, device=device)
starts = np.zeros(edges.shape[1]), random.normal(size=(16, 8)) / 4, random.normal(size=(8, 4)) / 4


def train(multiply: Callable[[torch.Tensor, torch.Tensor], torch.Tensor]) -> list[float]:
    weights, first, second = (torch.tensor(start, device=device, requires_grad=True) for start in starts)
    optimizer = torch.optim.Adam([weights, first, second], lr=0.02)
    losses = []
    for _ in range(40):
        graph = torch.sparse_coo_tensor(edges, weights.sigmoid() / 3, (200, 200), check_invariants=True)
        two_hops = multiply(graph, graph)
        hidden = multiply(two_hops, features @ first).relu()
        loss = torch.nn.functional.cross_entropy(multiply(graph, hidden @ second), labels)
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()
        losses.append(loss.item())
    return losses


ours, theirs = train(rowmill.multiply), train(torch.sparse.mm)
assert np.allclose(ours, theirs, rtol=1e-6)
assert ours[-1] < ours[0] / 10
print(f"the loss falls from {ours[0]:.4f} to {ours[-1]:.4f}; with PyTorch's products, to {theirs[-1]:.4f}")
