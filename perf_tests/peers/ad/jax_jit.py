# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# mypy: allow-untyped-calls
"""JAX under jit."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from peers.ad import elements, euler, neural
from peers.ad.workload import NEAR, Workload, cell_energy, lattice, mesh, mesh_energy, noise, points
from peers.arrays import Array, Stream
from peers.indexing.jax_jit import JAX
from peers.jitted import Jitted
from peers.peer import Candidate, Job, Peer, Trial


def pair_energy(x: Array, neighbors: Array) -> Array:
    """The lists are padded with -1."""
    listed = neighbors >= 0
    r2 = jnp.where(listed, ((x[:, None] - x[neighbors]) ** 2).sum(2), 1)
    return jnp.where(listed, 2 * r2**-3 * (r2**-3 - 1), 0).sum()


def loss(w: Array, v: Array, x: Array) -> Array:
    return ((jnp.tanh(x @ w.T) @ v[0]) ** 2).sum()


def layer_gradients(w: Array, v: Array, x: Array) -> tuple[Array, ...]:
    value, gradients = jax.value_and_grad(loss, (0, 1))(w, v, x)
    return value, *gradients


def force_loss(side: int, x: Array, weights: Array, neighbors: Array) -> Array:
    return (jax.grad(partial(neural.energy, jnp, side))(x, weights, neighbors) ** 2).sum() / 2


def arguments_of(w: Workload) -> tuple[Array, ...]:
    if w.family == "euler":
        return euler.flow(w)
    if w.family == "weights":
        weights = noise(JAX, Stream.OLD_VALUES, (40, 24), 0.25)
        last = noise(JAX, Stream.INDICES, (1, 40), 0.25)
        return weights, last, noise(JAX, Stream.VALUES, (w.size, 24), 1)
    if w.family == "neural":
        sites, near = neural.crystal(w.size)
        moves, weights = neural.moves_and_weights(JAX, w.size)
        return sites + moves, weights, jnp.asarray(near)
    if w.family == "lennard-jones":
        to = points(jnp, JAX, w.size)[:, None] + jnp.array(NEAR)
        inside = ((to >= 0) & (to < w.size)).all(2)
        neighbors = (to[..., 0] * w.size + to[..., 1]) * w.size + to[..., 2]
        return lattice(jnp, JAX, w.size, 1.1), jnp.where(inside, neighbors, -1).astype(jnp.int32)
    x, cells, rest = elements.mesh(w) if elements.is_element(w) else mesh(jnp, JAX, w.size)
    direction = () if w.variant == "gradient" else (noise(JAX, Stream.OLD_VALUES, x.shape, 1),)
    return x, cells, rest, *direction


def product(energy: Callable[..., Array], x: Array, cells: Array, rest: Array, v: Array) -> Array:
    return jax.jvp(jax.grad(lambda at: energy(at, cells, rest)), (x,), (v,))[1]


def cell_hessians(w: Workload, x: Array, cells: Array, rest: Array, _v: Array) -> Array:
    """JAX has no assembly into compressed rows, so this is only the first half of the work."""
    if elements.is_element(w):
        return jax.vmap(jax.hessian(elements.element_energy))(x[cells], rest)
    return jax.vmap(jax.hessian(partial(cell_energy, jnp, w.family)), (0, 1))(x[cells], rest)


def call_of(w: Workload) -> tuple[str, Callable[..., Array]]:
    if w.family == "euler":
        return euler.CALLS[w.variant]
    if w.variant == "hessian":
        return "vmap(hessian)", partial(cell_hessians, w)
    if w.variant == "training":
        return "grad(grad)", jax.grad(partial(force_loss, w.size), 1)
    if w.family == "weights":
        return "value_and_grad", layer_gradients
    lists: dict[str, Callable[..., Array]] = {
        "lennard-jones": pair_energy,
        "neural": partial(neural.energy, jnp, w.size),
    }
    energy = lists.get(w.family, partial(mesh_energy, jnp, w.family))
    if elements.is_element(w):
        energy = elements.mesh_energy
    if w.variant == "hvp":
        return "jvp(grad)", partial(product, energy)
    return "value_and_grad", jax.value_and_grad(energy)


class Programs:
    """A workload's programs, compiled from shapes alone so that the device stays idle."""

    def __init__(self, w: Workload) -> None:
        self.workload = w
        self.name, call = call_of(w)
        self.arguments = jax.jit(partial(arguments_of, w)).lower().compile()
        self.call = jax.jit(call).lower(*jax.eval_shape(partial(arguments_of, w))).compile()

    def trial(self) -> Trial:
        arguments = self.arguments()
        result = self.call(*arguments)

        def call() -> None:
            nonlocal result
            result = self.call(*arguments)

        def is_right() -> bool:
            found = result[1] if self.workload.variant == "gradient" else result
            if self.workload.variant == "jacobian":
                found = euler.product_of(result, *arguments)
            if self.workload.variant == "hessian":
                x, cells, _, v = arguments
                moved = (result * v[cells][:, None, None]).sum((3, 4))
                found = jnp.zeros_like(x).at[cells].add(moved)
            return self.workload.agrees(np.asarray(found))

        return Trial(call, lambda: jax.block_until_ready(result), is_right)


def compile_one(fields: dict[str, Any]) -> Candidate:
    programs = Programs(Workload(**fields))
    return Candidate(programs.workload.case, programs.name, programs.trial)


def create(job: Job) -> Peer:
    return Jitted(job, compile_one)
