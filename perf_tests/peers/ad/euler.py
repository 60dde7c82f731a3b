# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# mypy: allow-untyped-calls
"""The flow of perf_tests/ad/euler.hpp in JAX."""

from collections.abc import Callable

import jax
import jax.numpy as jnp

from peers.ad.workload import Workload, noise
from peers.arrays import Array, Stream
from peers.indexing.jax_jit import JAX


def flow(w: Workload) -> tuple[Array, Array, Array, Array]:
    """The states, the faces, their normals, and a direction."""
    cells = w.size**2
    cell = jnp.arange(cells)
    beyond = jnp.stack([cell // w.size * w.size + (cell + 1) % w.size, (cell + w.size) % cells], 1)
    faces = jnp.stack([jnp.repeat(cell, 2), beyond.reshape(-1)], 1).astype(jnp.int32)
    u = jnp.array([1, 0.5, 0.4, 2.5]) + noise(JAX, Stream.VALUES, (cells, 4), 0.1)
    normals = jnp.tile(jnp.eye(2), (cells, 1)) + noise(JAX, Stream.INDICES, (2 * cells, 2), 0.1)
    return u, faces, normals, noise(JAX, Stream.OLD_VALUES, (cells, 4), 1)


def carried(u: Array, n: Array) -> tuple[Array, Array]:
    volume = 1 / u[0]
    across = (u[1] * n[0] + u[2] * n[1]) * volume
    p = 0.4 * (u[3] - (u[1] ** 2 + u[2] ** 2) * volume / 2)
    flux = [u[0] * across, u[1] * across + p * n[0], u[2] * across + p * n[1], (u[3] + p) * across]
    return jnp.stack(flux), abs(across) + jnp.sqrt(1.4 * (n[0] ** 2 + n[1] ** 2) * p * volume)


def rusanov(u: Array, n: Array) -> Array:
    (left, left_speed), (right, right_speed) = carried(u[0], n), carried(u[1], n)
    return (left + right - (u[1] - u[0]) * jnp.maximum(left_speed, right_speed)) / 2


def to_cells(fluxes: Array, u: Array, faces: Array) -> Array:
    return jnp.zeros_like(u).at[faces[:, 0]].add(fluxes).at[faces[:, 1]].add(-fluxes)


def residual(u: Array, faces: Array, normals: Array, _v: Array) -> Array:
    return to_cells(jax.vmap(rusanov)(u[faces], normals), u, faces)


def tangent(u: Array, faces: Array, normals: Array, v: Array) -> Array:
    return jax.jvp(lambda at: residual(at, faces, normals, v), (u,), (v,))[1]


def adjoint(u: Array, faces: Array, normals: Array, v: Array) -> Array:
    return jax.vjp(lambda at: residual(at, faces, normals, v), u)[1](v)[0]


def face_jacobians(u: Array, faces: Array, normals: Array, _v: Array) -> Array:
    """JAX has no assembly into compressed rows, so this is only the first half of the work."""
    return jax.vmap(jax.jacfwd(rusanov))(u[faces], normals)


def product_of(jacobians: Array, u: Array, faces: Array, _normals: Array, v: Array) -> Array:
    return to_cells((jacobians * v[faces][:, None]).sum((2, 3)), u, faces)


CALLS: dict[str, tuple[str, Callable[..., Array]]] = {
    "residual": ("vmap", residual),
    "tangent": ("jvp", tangent),
    "adjoint": ("vjp", adjoint),
    "jacobian": ("vmap(jacfwd)", face_jacobians),
}
