# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# mypy: allow-untyped-calls
"""JAX's value_and_grad under jit."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp

from peers.arrays import Array
from peers.indexing.jax_jit import JAX, UNCHECKED
from peers.jitted import Jitted
from peers.peer import Candidate, Job, Peer, Trial
from peers.tape.message_passing import Operations, Workload, loss_of

# Its default on a GPU multiplies `float` matrices with 10 bits.
jax.config.update("jax_default_matmul_precision", "highest")

SORTED: dict[str, Any] = {"indices_are_sorted": True, "mode": "promise_in_bounds"}


def rows(table: Array, indices: Array) -> Array:
    return table.at[indices].get(**UNCHECKED)


def sums(values: Array, groups: Array, count: int) -> Array:
    return jax.ops.segment_sum(values, groups, count, **SORTED)


def constant_peaks(values: Array, groups: Array, count: int) -> Array:
    return jax.ops.segment_max(jax.lax.stop_gradient(values), groups, count, **SORTED)


OPERATIONS = Operations(jnp.tanh, jnp.exp, jnp.maximum, rows, sums, constant_peaks)


def prepared(fields: dict[str, Any]) -> Candidate:
    """Compiles from shapes alone, so that the device stays idle."""
    w = Workload(**fields)
    make = jax.jit(lambda: (w.variables(JAX), w.constants(JAX)))
    shapes = jax.eval_shape(make)
    inputs = make.lower().compile()
    program = jax.jit(jax.value_and_grad(partial(loss_of, OPERATIONS))).lower(*shapes).compile()
    summary = jax.jit(partial(w.summary, JAX)).lower(shapes[0]).compile()

    def set_up() -> Trial:
        arguments = inputs()
        latest = [program(*arguments)]

        def call() -> None:
            latest[0] = program(*arguments)

        def is_right() -> bool:
            loss, gradients = latest[0]
            return w.agrees(loss, summary(gradients))

        return Trial(call, lambda: jax.block_until_ready(latest), is_right)

    return Candidate(w.case, "value_and_grad", set_up)


def create(job: Job) -> Peer:
    return Jitted(job, prepared)
