# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# mypy: allow-untyped-calls
"""JAX: a scan over checkpointed segments, each a scan over checkpointed steps."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from peers.arrays import Array
from peers.indexing.jax_jit import JAX
from peers.jitted import Jitted
from peers.peer import Candidate, Job, Peer, Trial
from peers.tape.elasticity import DT, Run, arrays_of, energy

State = tuple[Array, Array]


def loss(run: Run, stiffness: Array, start: Array, direction: Array, *shape: Array) -> Array:
    def step(state: State, _: None) -> tuple[State, None]:
        x, v = state
        v = v - DT * jax.grad(partial(energy, jnp))(x, stiffness, *shape)
        return (x + DT * v, v), None

    def segment(state: State, _: None) -> tuple[State, None]:
        length = run.steps // run.segments
        state, _ = jax.lax.scan(jax.checkpoint(step, prevent_cse=False), state, length=length)
        return state, None

    (x, _), _ = jax.lax.scan(
        jax.checkpoint(segment, prevent_cse=False),
        (start, jnp.zeros_like(start)),
        length=run.segments,
    )
    return (x * direction).sum()


def compile_one(fields: dict[str, Any]) -> Candidate:
    run = Run(**fields)
    make = jax.jit(partial(arrays_of, jnp, JAX, run.size))
    gradient = jax.jit(jax.grad(partial(loss, run))).lower(*jax.eval_shape(make)).compile()
    memory: Any = gradient.memory_analysis()

    def set_up() -> Trial:
        arrays = make()
        return Trial(
            lambda: jax.block_until_ready(gradient(*arrays)),
            lambda: None,
            lambda: run.agrees(np.asarray(gradient(*arrays))),
        )

    return Candidate(run.case, f"scan, {memory.temp_size_in_bytes / 2**20:.0f} MiB", set_up)


def create(job: Job) -> Peer:
    return Jitted(job, compile_one)
