# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""PyTorch, eager and, on a GPU, compiled for each workload's shape."""

import contextlib
from collections.abc import Callable, Iterator
from functools import partial

import torch
import torch._dynamo

from peers.arrays import Array
from peers.expr.workload import Workload, batched, batched_by_sum, polynomial, summed
from peers.indexing.torch_problem import library_on, select_device
from peers.peer import Candidate, Job, Peer, Trial

Formula = Callable[..., Array]


def fused(target: Array, to: Array, x: Array, source: Array, w: Array) -> Array:
    return target.index_add_(0, to, x[source] * w)


def baddbmm(a: Array, b: Array, c: Array) -> Array:
    return torch.baddbmm(c, a, b)


EAGER: dict[str, Formula] = {
    "sum": summed,
    "polynomial": polynomial,
    "batched": baddbmm,
    "fused": fused,
}
COMPILED: dict[str, list[Formula]] = {
    "sum": [summed],
    "polynomial": [polynomial],
    "batched": [batched, batched_by_sum],
    "fused": [fused],
}


class Torch:
    def __init__(self, job: Job) -> None:
        self.version = str(torch.__version__)
        self.device = select_device(job)
        self.calls: list[tuple[Workload, str, Formula]] = []
        torch._dynamo.config.recompile_limit = len(job.workloads) + 1
        for w in (Workload(**fields) for fields in job.workloads):
            self.calls.append((w, EAGER[w.kind].__name__, EAGER[w.kind]))
            for formula in [] if job.on_host else COMPILED[w.kind]:
                compiled = torch.compile(formula, dynamic=False)
                self.calls.append((w, f"compiled {formula.__name__}", compiled))
                # A failure comes again, and is reported, when the call is timed.
                with contextlib.suppress(Exception):
                    self.trial(w, compiled).is_right()

    def trial(self, w: Workload, formula: Formula) -> Trial:
        library = library_on(self.device)
        call = partial(formula, *w.arguments(library))
        fence = torch.cuda.synchronize if self.device.type == "cuda" else lambda: None
        return Trial(call, fence, lambda: w.agrees(w.summary(library, call())))

    def candidates(self) -> Iterator[Candidate]:
        for w, name, formula in self.calls:
            yield Candidate(w.case, name, partial(self.trial, w, formula))


def create(job: Job) -> Peer:
    return Torch(job)
