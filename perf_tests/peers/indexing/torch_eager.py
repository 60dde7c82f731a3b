# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""PyTorch's own kernels, in the usual and the deterministic mode."""

from collections.abc import Iterator
from functools import partial

import torch

from peers.arrays import Array
from peers.indexing.torch_problem import Call, Problem, select_device
from peers.indexing.workload import Workload
from peers.peer import Candidate, Job, Peer

FEW_TARGETS = 4096

# On a GPU the deterministic kernel takes about 0.1 us for each repeat of the commonest index.
MOST_DETERMINISTIC_REPEATS = 1 << 22


def index_add(p: Problem) -> Call:
    return partial(p.target.index_add_, 0, p.indices, p.values)


def expanded_indices(p: Problem) -> Array:
    indices = p.indices.long()
    return indices if p.workload.width == 1 else indices[:, None].expand_as(p.values)


def scatter_add(p: Problem) -> Call:
    return partial(p.target.scatter_add_, 0, expanded_indices(p), p.values)


def scatter_max(p: Problem) -> Call:
    return partial(p.target.scatter_reduce_, 0, expanded_indices(p), p.values, "amax")


def bincount(p: Problem) -> Call:
    return lambda: p.target.add_(torch.bincount(p.indices, p.values, p.workload.targets))


def index_select(p: Problem) -> Call:
    return partial(torch.index_select, p.target, 0, p.indices, out=torch.zeros_like(p.values))


def subscript(p: Problem) -> Call:
    indices = p.indices.long()
    return lambda: p.target[indices]


def csr_product(p: Problem) -> Call:
    """The matrix has a one for each update, in the row of its target."""
    w = p.workload
    rows, columns = torch.sort(p.indices, stable=True)
    every_row = torch.arange(w.targets + 1, dtype=rows.dtype, device=rows.device)
    offsets = torch.searchsorted(rows, every_row, out_int32=True)
    ones = torch.ones(w.updates, dtype=p.values.dtype, device=rows.device)
    matrix = torch.sparse_csr_tensor(offsets, columns.int(), ones, (w.targets, w.updates))
    product = torch.addmv if w.width == 1 else torch.addmm
    return partial(product, p.target, matrix, p.values, out=p.target)


class Eager:
    def __init__(self, job: Job) -> None:
        self.version = str(torch.__version__)
        self.device = select_device(job)
        self.workloads = [Workload(**fields) for fields in job.workloads]

    def candidates(self) -> Iterator[Candidate]:
        for w in self.workloads:
            p = Problem(w, self.device)
            yield p.candidate("scatter_add", "index_add_", index_add)
            yield p.candidate("scatter_add", "scatter_add_", scatter_add)
            if w.width == 1 and w.targets <= FEW_TARGETS:
                yield p.candidate("scatter_add", "bincount", bincount)
            yield p.candidate("max", "scatter_reduce_", scatter_max)
            yield p.candidate("gather", "index_select", index_select)
            yield p.candidate("gather", "A[I]", subscript)
            yield p.candidate("plan", "CSR product", csr_product)
            if not p.on_gpu or w.updates <= w.targets * MOST_DETERMINISTIC_REPEATS:
                torch.use_deterministic_algorithms(True)
                yield p.candidate("reproducible", "index_add_", index_add)
                torch.use_deterministic_algorithms(False)


def create(job: Job) -> Peer:
    return Eager(job)
