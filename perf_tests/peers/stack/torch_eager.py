# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""PyTorch's grid_sample: once on images padded to one size, and once for each image."""

from collections.abc import Iterator
from functools import partial

import torch

from peers.arrays import Array
from peers.indexing.torch_problem import library_on, select_device
from peers.peer import Candidate, Job, Peer, Trial
from peers.stack.workload import Workload

# Images, their grids, the incoming gradient, and a grid's unit in that of Sporos.
Batch = tuple[Array, Array, Array, Array]
BILINEAR_WITH_ZEROS = (0, 0, False)


def batches(w: Workload, device: torch.device, pads: bool) -> list[Batch]:
    library = library_on(device)
    images, d_out = w.padded(library)[:, None], w.d_out(library)[:, None]
    grid = torch.stack(w.grid(library)[::-1], -1)[None]  # columns first
    extents = w.extents(library)
    if pads:
        shrink = extents.flip(1)[:, None, None].double() / w.longest
        return [(images, ((grid + 1) * shrink - 1).float(), d_out, shrink)]
    grid, one = grid.float(), torch.ones((), device=device)
    return [
        (images[i : i + 1, :, :rows, :columns].contiguous(), grid, d_out[i : i + 1], one)
        for i, (rows, columns) in enumerate(extents.tolist())
    ]


def forward(batch: Batch) -> Array:
    return torch.nn.functional.grid_sample(batch[0], batch[1], align_corners=False)


def adjoint(batch: Batch) -> Array:
    images, grid, d_out, _ = batch
    backward = torch.ops.aten.grid_sampler_2d_backward
    return backward(d_out, images, grid, *BILINEAR_WITH_ZEROS, [True, True])


def trial(w: Workload, device: torch.device, pads: bool) -> Trial:
    work = batches(w, device, pads)

    def call() -> list[Array]:
        return [(adjoint if w.adjoint else forward)(batch) for batch in work]

    def is_right() -> bool:
        product = slope_size = torch.zeros((), dtype=torch.float64, device=device)
        for (images, _, d_out, unit), result in zip(work, call(), strict=True):
            terms = result[0] * images if w.adjoint else result * d_out
            product = product + terms.sum(dtype=torch.float64)
            if w.adjoint:
                slope_size = slope_size + (result[1] * unit).abs().sum(dtype=torch.float64)
        return w.agrees(float(product), float(slope_size))

    return Trial(call, torch.cuda.synchronize if device.type == "cuda" else lambda: None, is_right)


class Torch:
    def __init__(self, job: Job) -> None:
        self.version = str(torch.__version__)
        self.device = select_device(job)
        self.workloads = [Workload(**fields) for fields in job.workloads]

    def candidates(self) -> Iterator[Candidate]:
        for w in self.workloads:
            yield Candidate(w.case, "grid_sample, padded", partial(trial, w, self.device, True))
            yield Candidate(w.case, "grid_sample, by image", partial(trial, w, self.device, False))


def create(job: Job) -> Peer:
    return Torch(job)
