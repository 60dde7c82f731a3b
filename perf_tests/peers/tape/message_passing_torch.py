# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""PyTorch's autograd: eager, and on a GPU also compiled."""

import contextlib
from collections.abc import Callable, Iterator
from functools import partial

import torch

from peers.arrays import Array
from peers.indexing.torch_problem import library_on, select_device
from peers.peer import Candidate, Job, Peer, Trial
from peers.tape.message_passing import Operations, Workload, loss_of

Loss = Callable[[list[Array], list[Array]], Array]


def sums(values: Array, groups: Array, count: int) -> Array:
    return values.new_zeros((count, *values.shape[1:])).index_add(0, groups, values)


def constant_peaks(values: Array, groups: Array, count: int) -> Array:
    lowest = values.new_full((count,), -torch.inf)
    return lowest.scatter_reduce(0, groups.long(), values.detach(), "amax")


def rows(table: Array, indices: Array) -> Array:
    return table.index_select(0, indices)


OPERATIONS = Operations(torch.tanh, torch.exp, torch.maximum, rows, sums, constant_peaks)


def eager(variables: list[Array], constants: list[Array]) -> Array:
    return loss_of(OPERATIONS, variables, constants)


class Torch:
    def __init__(self, job: Job) -> None:
        self.version = str(torch.__version__)
        self.device = select_device(job)
        self.workloads = [Workload(**fields) for fields in job.workloads]
        self.losses: dict[str, Loss] = {"eager": eager}
        if not job.on_host:
            self.losses["compiled"] = torch.compile(eager, dynamic=False)
            # A failure comes again, and is reported, when the call is timed.
            with contextlib.suppress(Exception):
                for w in self.workloads:
                    self.trial(w, self.losses["compiled"]).is_right()

    def trial(self, w: Workload, loss: Loss) -> Trial:
        library = library_on(self.device)
        variables = [array.requires_grad_() for array in w.variables(library)]
        constants = w.constants(library)

        def call() -> tuple[Array, tuple[Array, ...]]:
            value = loss(variables, constants)
            return value.detach(), torch.autograd.grad(value, variables)

        def is_right() -> bool:
            value, gradients = call()
            return w.agrees(value, w.summary(library, gradients))

        fence = torch.cuda.synchronize if self.device.type == "cuda" else lambda: None
        return Trial(call, fence, is_right)

    def candidates(self) -> Iterator[Candidate]:
        for w in self.workloads:
            for name, loss in self.losses.items():
                yield Candidate(w.case, name, partial(self.trial, w, loss))


def create(job: Job) -> Peer:
    return Torch(job)
