# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""NumPy, which runs on one core."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from peers.arrays import Array, Library
from peers.indexing.workload import Workload
from peers.peer import Candidate, Job, Peer, Trial

NUMPY = Library(
    arange=lambda start, stop: np.arange(start, stop, dtype=np.int64),
    cast=lambda array, dtype: array.astype(dtype),
    exp=np.exp,
    sort=np.sort,
    concatenate=np.concatenate,
    chunk=1 << 16,
)

Inputs = tuple[Array, Array, Array]


def scatter(operation: Callable[..., None], inputs: Inputs, checksum: int, restores: bool) -> Trial:
    old, indices, values = inputs
    target = old.copy()
    call = partial(operation, target, indices, values)

    def is_right() -> bool:
        call()
        return int(NUMPY.checksum(target)) == checksum

    restore = partial(np.copyto, target, old) if restores else None
    return Trial(call, lambda: None, is_right, restore)


def gather(inputs: Inputs, checksum: int) -> Trial:
    old, indices, values = inputs
    # The default mode would write to a buffer first.
    call = partial(old.take, indices, axis=0, out=np.zeros_like(values), mode="clip")
    return Trial(call, lambda: None, lambda: int(NUMPY.checksum(call())) == checksum)


class NumPy:
    def __init__(self, job: Job) -> None:
        self.version = np.__version__
        self.workloads = [Workload(**fields) for fields in job.workloads]

    def candidates(self) -> Iterator[Candidate]:
        for w in self.workloads:
            inputs = w.inputs(NUMPY)
            add = partial(scatter, np.add.at, inputs, w.sum_checksum, restores=False)
            maximum = partial(scatter, np.maximum.at, inputs, w.max_checksum, restores=True)
            yield Candidate(w.case("scatter_add"), "add.at", add)
            yield Candidate(w.case("max"), "maximum.at", maximum)
            yield Candidate(w.case("gather"), "take", partial(gather, inputs, w.gather_checksum))


def create(job: Job) -> Peer:
    return NumPy(job)
