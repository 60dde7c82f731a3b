# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# mypy: allow-untyped-calls
"""JAX under jit."""

from collections.abc import Callable, Iterator
from functools import partial

import jax

from peers.arrays import Array
from peers.expr.workload import Workload, batched, batched_by_sum, polynomial, summed
from peers.indexing.jax_jit import JAX, UNCHECKED
from peers.peer import Candidate, Job, Peer, Trial

Formula = Callable[..., Array]


def fused(target: Array, to: Array, x: Array, source: Array, w: Array) -> Array:
    return target.at[to].add(x.at[source].get(**UNCHECKED) * w, **UNCHECKED)


FORMULAS: dict[str, list[Formula]] = {
    "sum": [summed],
    "polynomial": [polynomial],
    "batched": [batched, batched_by_sum],
    "fused": [fused],
}


def prepared(w: Workload, formula: Formula) -> Candidate:
    """Compiles from shapes alone, so that the device stays idle."""
    make = jax.jit(partial(w.arguments, JAX))
    shapes = jax.eval_shape(make)
    in_place = w.kind == "fused"
    inputs = make.lower().compile()
    program = jax.jit(formula, donate_argnums=(0,) if in_place else ()).lower(*shapes).compile()
    summary = jax.jit(partial(w.summary, JAX)).lower(jax.eval_shape(formula, *shapes)).compile()

    def set_up() -> Trial:
        first, *rest = inputs()
        latest = [program(first, *rest)]

        def call() -> None:
            latest[0] = program(latest[0] if in_place else first, *rest)

        return Trial(
            call, lambda: jax.block_until_ready(latest), lambda: w.agrees(summary(*latest))
        )

    return Candidate(w.case, formula.__name__, set_up)


class Jitted:
    def __init__(self, job: Job) -> None:
        self.version = str(jax.__version__)
        jax.config.update("jax_platforms", "cpu" if job.on_host else "cuda")
        workloads = [Workload(**fields) for fields in job.workloads]
        self.all = [prepared(w, formula) for w in workloads for formula in FORMULAS[w.kind]]

    def candidates(self) -> Iterator[Candidate]:
        return iter(self.all)


def create(job: Job) -> Peer:
    return Jitted(job)
