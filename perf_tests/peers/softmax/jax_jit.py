# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# mypy: allow-untyped-calls
"""JAX under jit."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp

from peers.arrays import Array
from peers.indexing.jax_jit import JAX
from peers.jitted import Jitted
from peers.peer import Candidate, Job, Peer, Trial
from peers.softmax.workload import Workload


def total(w: Workload, terms: Array, index: Array) -> Array:
    if not w.segments:
        return terms.sum(1, keepdims=True)
    return jax.ops.segment_sum(terms, index, w.segments, indices_are_sorted=True)[index]


def forward(w: Workload, x: Array, index: Array) -> Array:
    wide = x.astype(jnp.float32)
    if not w.segments:
        return jax.nn.softmax(wide, 1).astype(x.dtype)
    e = jnp.exp(wide - jax.ops.segment_max(wide, index, w.segments, indices_are_sorted=True)[index])
    return (e / total(w, e, index)).astype(x.dtype)


def adjoint(w: Workload, y: Array, dy: Array, index: Array) -> Array:
    wide = y.astype(jnp.float32)
    return (wide * (dy - total(w, wide * dy, index))).astype(y.dtype)


def arguments_of(w: Workload) -> tuple[Array, ...]:
    index = None
    if w.segments:
        index = jnp.searchsorted(w.cuts(JAX), JAX.arange(0, w.shape[1]), side="right")
    return (forward(w, w.x(JAX), index), w.dy(JAX), index) if w.adjoint else (w.x(JAX), index)


class Programs:
    """A workload's programs, compiled from shapes alone so that the device stays idle."""

    def __init__(self, w: Workload) -> None:
        self.workload = w
        shapes = jax.eval_shape(partial(arguments_of, w))
        self.arguments = jax.jit(partial(arguments_of, w)).lower().compile()
        self.call = jax.jit(partial(adjoint if w.adjoint else forward, w)).lower(*shapes).compile()
        self.summary = jax.jit(partial(w.summary, JAX)).lower(shapes[0]).compile()

    def trial(self) -> Trial:
        arguments = self.arguments()
        result = self.call(*arguments)

        def call() -> None:
            nonlocal result
            result = self.call(*arguments)

        def fence() -> None:
            result.block_until_ready()

        return Trial(call, fence, lambda: self.workload.agrees(*self.summary(result)))


def compile_one(fields: dict[str, Any]) -> Candidate:
    programs = Programs(Workload(**fields))
    name = "segment_sum" if programs.workload.segments else "softmax"
    return Candidate(programs.workload.case, name, programs.trial)


def create(job: Job) -> Peer:
    return Jitted(job, compile_one)
