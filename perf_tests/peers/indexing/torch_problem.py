# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""A workload as PyTorch tensors."""

from collections.abc import Callable
from functools import lru_cache, partial

import torch

from peers.arrays import Array, Library
from peers.indexing.workload import Workload
from peers.peer import Candidate, Job, Trial

Call = Callable[[], Array]


def select_device(job: Job) -> torch.device:
    if job.on_host:
        torch.set_num_threads(job.threads)
    device = torch.device("cpu" if job.on_host else "cuda")
    torch.zeros(1, device=device)  # Starts the device while the other peers compile.
    return device


@lru_cache(maxsize=1)
def library_on(device: torch.device) -> Library:
    return Library(
        arange=lambda start, stop: torch.arange(start, stop, dtype=torch.int64, device=device),
        cast=lambda array, dtype: array.to(getattr(torch, dtype)),
        exp=torch.exp,
        sort=lambda array: torch.sort(array).values,
        concatenate=torch.cat,
        chunk=1 << (25 if device.type == "cuda" else 18),
    )


class Problem:
    def __init__(self, workload: Workload, device: torch.device) -> None:
        self.workload = workload
        self.on_gpu = device.type == "cuda"
        self.library = library_on(device)
        self.old, self.indices, self.values = workload.inputs(self.library)
        self.target = self.old.clone()

    def candidate(self, variant: str, name: str, bind: Callable[["Problem"], Call]) -> Candidate:
        """`bind` does the set-up that is not timed. Its call returns the result."""
        return Candidate(self.workload.case(variant), name, partial(self._trial, variant, bind))

    def _trial(self, variant: str, bind: Callable[["Problem"], Call]) -> Trial:
        call = bind(self)
        restore = partial(self.target.copy_, self.old)

        def is_right() -> bool:
            restore()
            return int(self.library.checksum(call())) == self.workload.checksum(variant)

        fence = torch.cuda.synchronize if self.on_gpu else lambda: None
        return Trial(call, fence, is_right, restore if variant == "max" else None)
