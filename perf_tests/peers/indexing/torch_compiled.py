# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""torch.compile, specialised to each workload's shapes."""

import contextlib
from collections.abc import Iterator
from functools import partial

import torch
import torch._dynamo

from peers.arrays import Array
from peers.indexing.torch_problem import Call, Problem, select_device
from peers.indexing.workload import Workload
from peers.peer import Candidate, Job, Peer


def index_add(target: Array, indices: Array, values: Array) -> Array:
    return target.index_add_(0, indices, values)


def subscript(target: Array, indices: Array) -> Array:
    return target[indices]


class Compiled:
    def __init__(self, job: Job) -> None:
        self.version = str(torch.__version__)
        self.device = select_device(job)
        self.workloads = [Workload(**fields) for fields in job.workloads]
        torch._dynamo.config.recompile_limit = len(self.workloads) + 1
        self.index_add = torch.compile(index_add, dynamic=False, fullgraph=True)
        self.subscript = torch.compile(subscript, dynamic=False, fullgraph=True)
        for candidate in self.candidates():
            # A failure comes again, and is reported, when the call is timed.
            with contextlib.suppress(Exception):
                trial = candidate.set_up()
                trial.call()
                trial.fence()

    def candidates(self) -> Iterator[Candidate]:
        for w in self.workloads:
            p = Problem(w, self.device)
            yield p.candidate("scatter_add", "compiled index_add_", self._scatter)
            yield p.candidate("gather", "compiled A[I]", self._gather)

    def _scatter(self, p: Problem) -> Call:
        return partial(self.index_add, p.target, p.indices, p.values)

    def _gather(self, p: Problem) -> Call:
        return partial(self.subscript, p.target, p.indices)


def create(job: Job) -> Peer:
    return Compiled(job)
