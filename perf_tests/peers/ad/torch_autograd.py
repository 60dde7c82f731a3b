# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# mypy: allow-untyped-calls
"""PyTorch's autograd on the mesh and the neural potential: eager and, on a GPU, compiled."""

from collections.abc import Callable, Iterator
from functools import partial

import torch

from peers.ad import neural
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
            energy: Callable[..., Array] = partial(mesh_energy, torch, w.family)
            if w.family == "neural":
                energy = partial(neural.energy, torch, w.size)
            self.calls.append(Candidate(w.case, "autograd", partial(self.trial, w, energy)))
            # A compiled function has no second derivative.
            if not job.on_host and w.variant != "training":
                compiled = partial(self.trial, w, torch.compile(energy, dynamic=False))
                self.calls.append(Candidate(w.case, "compiled autograd", compiled))
                compiled().is_right()

    def arguments(self, w: Workload) -> tuple[Array, Array, Array]:
        library = library_on(self.device)
        if w.family != "neural":
            return mesh(torch, library, w.size)
        sites, near = (torch.as_tensor(a, device=self.device) for a in neural.crystal(w.size))
        moves, weights = neural.moves_and_weights(library, w.size)
        return sites + moves, weights.requires_grad_(w.variant == "training"), near

    def trial(self, w: Workload, energy: Callable[..., Array]) -> Trial:
        x, *others = self.arguments(w)
        x.requires_grad_()
        trains = w.variant == "training"

        def call() -> Array:
            gradient = torch.autograd.grad(energy(x, *others), x, create_graph=trains)[0]
            if not trains:
                return gradient
            return torch.autograd.grad((gradient**2).sum() / 2, others[0])[0]

        fence = torch.cuda.synchronize if self.device.type == "cuda" else lambda: None
        return Trial(call, fence, lambda: w.agrees(call().cpu().numpy()))

    def candidates(self) -> Iterator[Candidate]:
        return iter(self.calls)


def create(job: Job) -> Peer:
    return Autograd(job)
