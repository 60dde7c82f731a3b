# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# mypy: allow-untyped-calls
"""JAX's map_coordinates under jit and vmap, on images padded to one size."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax.scipy.ndimage import map_coordinates

from peers.arrays import Array
from peers.indexing.jax_jit import JAX
from peers.jitted import Jitted
from peers.peer import Candidate, Job, Peer, Trial
from peers.stack.workload import Workload


def arguments_of(w: Workload) -> tuple[Array, Array, Array]:
    """The coordinates are in pixels, by image, axis and point."""
    positions = ((jnp.stack(w.grid(JAX)) + 1) * w.extents(JAX)[:, :, None, None] - 1) / 2
    return w.padded(JAX), positions.astype(jnp.float32), w.d_out(JAX)


def sample(images: Array, coords: Array) -> Array:
    return jax.vmap(lambda image, at: map_coordinates(image, list(at), order=1))(images, coords)


def result_of(w: Workload, images: Array, coords: Array, d_out: Array) -> Array:
    return jax.vjp(sample, images, coords)[1](d_out) if w.adjoint else sample(images, coords)


def summary(w: Workload, images: Array, d_out: Array, result: Array) -> tuple[Array, Array]:
    if not w.adjoint:
        return (result * d_out).sum(dtype=jnp.float64), 0.0
    slopes = result[1] * w.extents(JAX)[:, :, None, None] / 2
    return (result[0] * images).sum(dtype=jnp.float64), abs(slopes).sum(dtype=jnp.float64)


class Programs:
    """A workload's programs, compiled from shapes alone so that the device stays idle."""

    def __init__(self, w: Workload) -> None:
        self.workload = w
        shapes = jax.eval_shape(partial(arguments_of, w))
        result = jax.eval_shape(partial(result_of, w), *shapes)
        self.arguments = jax.jit(partial(arguments_of, w)).lower().compile()
        self.call = jax.jit(partial(result_of, w)).lower(*shapes).compile()
        self.summary = jax.jit(partial(summary, w)).lower(shapes[0], shapes[2], result).compile()

    def trial(self) -> Trial:
        images, coords, d_out = self.arguments()
        result = self.call(images, coords, d_out)

        def call() -> None:
            nonlocal result
            result = self.call(images, coords, d_out)

        def is_right() -> bool:
            return self.workload.agrees(*map(float, self.summary(images, d_out, result)))

        return Trial(call, lambda: jax.block_until_ready(result), is_right)


def compile_one(fields: dict[str, Any]) -> Candidate:
    programs = Programs(Workload(**fields))
    return Candidate(programs.workload.case, "map_coordinates, padded", programs.trial)


def create(job: Job) -> Peer:
    return Jitted(job, compile_one)
