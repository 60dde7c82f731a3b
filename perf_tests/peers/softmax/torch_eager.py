# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""PyTorch's own kernels, into an output that is already allocated."""

from collections.abc import Callable, Iterator
from functools import partial

import torch

from peers.arrays import Array, Library
from peers.indexing.torch_problem import Call, library_on, select_device
from peers.peer import Candidate, Job, Peer, Trial
from peers.softmax.workload import Workload

Bind = Callable[[Workload, list[Array]], Call]


def ragged(x: Array, offsets: Array, index: Array) -> Array:
    e = (x - torch.segment_reduce(x, "max", offsets=offsets, unsafe=True)[index]).exp()
    return e / torch.segment_reduce(e, "sum", offsets=offsets, unsafe=True)[index]


def ragged_adjoint(y: Array, dy: Array, offsets: Array, index: Array) -> Array:
    return y * (dy - torch.segment_reduce(y * dy, "sum", offsets=offsets, unsafe=True)[index])


def eager(w: Workload, arguments: list[Array]) -> Call:
    if w.segments:
        return partial(ragged_adjoint if w.adjoint else ragged, *arguments)
    out = torch.empty_like(arguments[0])
    if not w.adjoint:
        return partial(torch._softmax, arguments[0], 1, False, out=out)
    y, dy = arguments
    return partial(torch._softmax_backward_data, dy, y, 1, y.dtype, grad_input=out)


def arguments_of(w: Workload, library: Library) -> list[Array]:
    """x, or y and dy; with segments, then their offsets and each entry's segment."""
    x = w.x(library)
    if not w.segments:
        return [torch.softmax(x, 1), w.dy(library)] if w.adjoint else [x]
    length = w.shape[1]
    offsets = torch.cat([library.arange(0, 1), w.cuts(library), library.arange(length, length + 1)])
    runs = [offsets, torch.repeat_interleave(offsets.diff())]
    return [ragged(x.float(), *runs).to(x.dtype), w.dy(library), *runs] if w.adjoint else [x, *runs]


class Torch:
    def __init__(self, job: Job, prefix: str, bind: Bind) -> None:
        self.version = str(torch.__version__)
        self.device = select_device(job)
        self.workloads = [Workload(**fields) for fields in job.workloads]
        self.prefix = prefix
        self.bind = bind

    def trial(self, w: Workload) -> Trial:
        library = library_on(self.device)
        call = self.bind(w, arguments_of(w, library))
        fence = torch.cuda.synchronize if self.device.type == "cuda" else lambda: None
        return Trial(call, fence, lambda: w.agrees(*w.summary(library, call())))

    def candidates(self) -> Iterator[Candidate]:
        for w in self.workloads:
            name = "segment_reduce" if w.segments else "softmax"
            yield Candidate(w.case, self.prefix + name, partial(self.trial, w))


def create(job: Job) -> Peer:
    return Torch(job, "", eager)
