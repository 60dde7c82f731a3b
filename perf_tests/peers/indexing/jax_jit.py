# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# mypy: allow-untyped-calls
"""JAX under jit, with the target donated so that it is updated in place."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp

from peers.arrays import Array, Library
from peers.indexing.workload import Workload
from peers.peer import Candidate, Job, Peer, Trial

jax.config.update("jax_enable_x64", True)

JAX = Library(
    arange=lambda start, stop: jax.lax.iota(jnp.int64, stop - start) + start,
    cast=lambda array, dtype: array.astype(dtype),
    exp=jnp.exp,
    sort=jnp.sort,
    concatenate=jnp.concatenate,
    chunk=1 << 31,  # Under jit there are no temporaries.
)

UNCHECKED: dict[str, Any] = {"mode": "promise_in_bounds", "wrap_negative_indices": False}


def add(target: Array, indices: Array, values: Array) -> Array:
    return target.at[indices].add(values, **UNCHECKED)


def maximum(target: Array, indices: Array, values: Array) -> Array:
    return target.at[indices].max(values, **UNCHECKED)


def get(target: Array, indices: Array, _values: Array) -> Array:
    return target.at[indices].get(**UNCHECKED)


# For each variant: the call's name, and the function.
Calls = dict[str, tuple[str, Callable[[Array, Array, Array], Array]]]


class Programs:
    """A workload's programs, compiled from shapes alone so that the device stays idle."""

    def __init__(self, w: Workload, calls: Calls, pool: ThreadPoolExecutor) -> None:
        def build(function: Callable[..., Any], *shapes: Any, donate: bool = False) -> Future[Any]:
            jitted = jax.jit(function, donate_argnums=(0,) if donate else ())
            return pool.submit(lambda: jitted.lower(*shapes).compile())

        self.workload = w
        target = jax.ShapeDtypeStruct(w.shape(w.targets), w.dtype)
        indices = jax.ShapeDtypeStruct((w.updates,), "int32")
        values = jax.ShapeDtypeStruct(w.shape(w.updates), w.dtype)
        self.inputs = build(lambda: w.inputs(JAX))
        self.copy = build(jnp.copy, target)
        self.calls = {
            variant: build(function, target, indices, values, donate=variant != "gather")
            for variant, (_, function) in calls.items()
        }
        self.checksums = dict.fromkeys(calls, build(JAX.checksum, target))
        if "gather" in calls:
            self.checksums["gather"] = build(JAX.checksum, values)

    def trial(self, variant: str, inputs: tuple[Array, Array, Array]) -> Trial:
        old, indices, values = inputs
        program, copy = self.calls[variant].result(), self.copy.result()
        result = copy(old)

        def call() -> None:
            nonlocal result
            result = program(old if variant == "gather" else result, indices, values)

        def restore() -> None:
            nonlocal result
            result = copy(old)

        def is_right() -> bool:
            call()
            return int(self.checksums[variant].result()(result)) == self.workload.checksum(variant)

        def fence() -> None:
            result.block_until_ready()

        return Trial(call, fence, is_right, restore if variant == "max" else None)


class Jitted:
    def __init__(self, job: Job, calls: Calls) -> None:
        self.version = str(jax.__version__)
        self.calls = calls
        jax.config.update("jax_platforms", "cpu" if job.on_host else "cuda")
        jax.devices()
        with ThreadPoolExecutor(max_workers=4) as pool:
            self.programs = [Programs(Workload(**fields), calls, pool) for fields in job.workloads]

    def candidates(self) -> Iterator[Candidate]:
        for programs in self.programs:
            inputs = programs.inputs.result()()
            for variant, (name, _) in self.calls.items():
                case = programs.workload.case(variant)
                yield Candidate(case, name, partial(programs.trial, variant, inputs))


def create(job: Job) -> Peer:
    return Jitted(
        job,
        {"scatter_add": ("at.add", add), "max": ("at.max", maximum), "gather": ("at.get", get)},
    )
