# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# mypy: allow-untyped-calls
"""PyTorch's autograd on the mesh: eager and, on a GPU, compiled."""

from collections.abc import Callable, Iterator
from functools import partial

import torch

from peers.ad.workload import Workload, mesh, mesh_energy
from peers.arrays import Array
from peers.indexing.torch_problem import library_on, select_device
from peers.peer import Candidate, Job, Peer, Trial


class Autograd:
    def __init__(self, job: Job) -> None:
        self.version = str(torch.__version__)
        self.device = select_device(job)
        self.calls: list[Candidate] = []
        for w in (Workload(**described) for described in job.workloads):
            energy = partial(mesh_energy, torch, w.family)
            self.calls.append(Candidate(w.case, "autograd", partial(self.trial, w, energy)))
            if not job.on_host:
                compiled = partial(self.trial, w, torch.compile(energy, dynamic=False))
                self.calls.append(Candidate(w.case, "compiled autograd", compiled))
                compiled().is_right()

    def trial(self, w: Workload, energy: Callable[..., Array]) -> Trial:
        x, cells, rest = mesh(torch, library_on(self.device), w.size)
        x.requires_grad_()

        def call() -> Array:
            return torch.autograd.grad(energy(x, cells, rest), x)[0]

        fence = torch.cuda.synchronize if self.device.type == "cuda" else lambda: None
        return Trial(call, fence, lambda: w.agrees(call().cpu().numpy()))

    def candidates(self) -> Iterator[Candidate]:
        return iter(self.calls)


def create(job: Job) -> Peer:
    return Autograd(job)
