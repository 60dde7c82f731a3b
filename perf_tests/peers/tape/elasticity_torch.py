# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# mypy: allow-untyped-calls
"""PyTorch: checkpointed segments of steps, whose forces are compiled on a GPU."""

from collections.abc import Callable, Iterator
from functools import partial

import torch
from torch.utils.checkpoint import checkpoint

from peers.arrays import Array
from peers.indexing.torch_problem import library_on, select_device
from peers.peer import Candidate, Job, Peer, Trial
from peers.tape.elasticity import DT, Run, arrays_of, energy


def slopes(x: Array, stiffness: Array, cells: Array, rest: Array) -> Array:
    return torch.func.grad(partial(energy, torch))(x, stiffness, cells, rest)


class Steps:
    def __init__(self, job: Job) -> None:
        self.version = str(torch.__version__)
        self.device = select_device(job)
        self.runs = [Run(**described) for described in job.workloads]
        self.name = "checkpoint" if job.on_host else "compiled checkpoint"
        self.slopes: Callable[..., Array] = slopes
        if not job.on_host:
            self.slopes = torch.compile(slopes, dynamic=False)
            self.gradient(self.arrays(self.runs[0]), 2, 2)

    def arrays(self, run: Run) -> tuple[Array, ...]:
        return arrays_of(torch, library_on(self.device), run.size)

    def gradient(self, arrays: tuple[Array, ...], steps: int, segments: int) -> Array:
        stiffness, start, direction, *shape = arrays

        def segment(x: Array, v: Array) -> tuple[Array, Array]:
            for _ in range(steps // segments):
                v = v - DT * self.slopes(x, stiffness, *shape)
                x = x + DT * v
            return x, v

        stiffness.requires_grad_().grad = None
        x, v = start.requires_grad_(), torch.zeros_like(start)
        for _ in range(segments):
            x, v = checkpoint(segment, x, v, use_reentrant=True)  # torch.func refuses the other
        (x * direction).sum().backward()
        return stiffness.grad

    def trial(self, run: Run) -> Trial:
        call = partial(self.gradient, self.arrays(run), run.steps, run.segments)
        fence = torch.cuda.synchronize if self.device.type == "cuda" else lambda: None
        return Trial(call, fence, lambda: run.agrees(call().cpu().numpy()))

    def candidates(self) -> Iterator[Candidate]:
        return (Candidate(run.case, self.name, partial(self.trial, run)) for run in self.runs)


def create(job: Job) -> Peer:
    return Steps(job)
