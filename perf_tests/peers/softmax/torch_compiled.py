# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""torch.compile, specialised to each workload's shape."""

import contextlib
from functools import partial

import torch
import torch._dynamo

from peers.arrays import Array
from peers.indexing.torch_problem import Call
from peers.peer import Job, Peer
from peers.softmax.torch_eager import Torch, ragged, ragged_adjoint
from peers.softmax.workload import Workload


def dense(x: Array) -> Array:
    return torch.softmax(x, 1)


def dense_adjoint(y: Array, dy: Array) -> Array:
    return torch._softmax_backward_data(dy, y, 1, y.dtype)


def compiled(w: Workload, arguments: list[Array]) -> Call:
    functions = (ragged, ragged_adjoint) if w.segments else (dense, dense_adjoint)
    return partial(torch.compile(functions[w.adjoint], dynamic=False), *arguments)


def create(job: Job) -> Peer:
    torch._dynamo.config.recompile_limit = len(job.workloads) + 1
    peer = Torch(job, "compiled ", compiled)
    for candidate in peer.candidates():
        # A failure comes again, and is reported, when the call is timed.
        with contextlib.suppress(Exception):
            trial = candidate.set_up()
            trial.call()
            trial.fence()
    torch.cuda.empty_cache()
    return peer
