# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# mypy: allow-untyped-calls
"""The elements of perf_tests/ad/elements.hpp in JAX. Products are broadcast, so that they fuse."""

import itertools
import math

import jax.numpy as jnp
import numpy as np

from peers.ad.workload import Workload, lattice, noise, points
from peers.arrays import Array, Stream
from peers.indexing.jax_jit import JAX

ENDS = [(a, a) for a in range(4)] + list(itertools.combinations(range(4), 2))
BITS = [[(a >> axis) & 1 for axis in range(3)] for a in range(8)]


def is_element(w: Workload) -> bool:
    return w.family.startswith(("hexahedra", "ten-nodes"))


def quadrature(nodes: int) -> tuple[Array, float]:
    """The shape functions' gradients, by point, node and axis, and the weight of a point."""
    if nodes == len(BITS):
        half = np.array(BITS) - 0.5
        hats = 0.5 + half[None] * half[:, None] * 2 / math.sqrt(3)
        return half * hats.prod(2, keepdims=True) / hats, 1
    shares = np.where(np.eye(4) > 0, 0.5854101966249685, 0.1381966011250105)[..., None]
    slopes = np.vstack([-np.ones(3), np.eye(3)])
    gradients = [
        slopes[a] * (4 * shares[:, a] - 1)
        if a == b
        else 4 * (slopes[a] * shares[:, b] + slopes[b] * shares[:, a])
        for a, b in ENDS
    ]
    return np.stack(gradients, 1), 1 / 24


def gradient_at_points(x: Array) -> Array:
    return (x[..., None, :, :, None] * quadrature(x.shape[-2])[0][:, :, None]).sum(-3)


def det(m: Array) -> Array:
    return (m[..., 0, :] * jnp.cross(m[..., 1, :], m[..., 2, :])).sum(-1)


def frames_of(rest: Array) -> Array:
    """For each point, the rows of the inverse Jacobian, and then a row that holds the volume."""
    m = gradient_at_points(rest)
    columns = [jnp.cross(m[..., (k + 1) % 3, :], m[..., (k + 2) % 3, :]) for k in range(3)]
    size = det(m)[..., None, None]
    volume = jnp.broadcast_to(quadrature(rest.shape[-2])[1] * abs(size), (*m.shape[:-2], 1, 3))
    return jnp.concatenate([jnp.stack(columns, -1) / size, volume], -2)


def element_energy(x: Array, frames: Array) -> Array:
    f = (gradient_at_points(x)[..., None] * frames[..., None, :3, :]).sum(-2)
    log_j = jnp.log(det(f))
    return (frames[..., 3, 0] * (((f * f).sum((-2, -1)) - 3) / 2 - log_j + 2 * log_j**2)).sum()


def mesh_energy(x: Array, cells: Array, rest: Array) -> Array:
    """`rest` is the positions at rest, or the frames."""
    return element_energy(x[cells], frames_of(rest[cells]) if rest.ndim == x.ndim else rest)


def mesh(w: Workload) -> tuple[Array, Array, Array]:
    line = (2 if w.family == "ten-nodes" else 1) * w.size + 1
    strides = np.array([line**2, line, 1])
    origin = (points(jnp, JAX, w.size) * strides).sum(1)
    if w.family == "ten-nodes":
        orders = [[a, (a + turn) % 3, (a - turn) % 3] for a in range(3) for turn in (1, 2)]
        paths = [np.cumsum([0, *strides[order]]) for order in orders]
        nodes = np.array([[path[a] + path[b] for a, b in ENDS] for path in paths])
        cells = (2 * origin[:, None, None] + nodes).reshape(-1, len(ENDS))
    else:
        cells = origin[:, None] + np.array(BITS) @ strides
    rest = lattice(jnp, JAX, line, 2)
    x = rest + noise(JAX, Stream.INDICES, rest.shape, 0.1)
    gathers_rest = w.case == "ad/hexahedra/gradient"
    return x, cells.astype(jnp.int32), rest if gathers_rest else frames_of(rest[cells])
