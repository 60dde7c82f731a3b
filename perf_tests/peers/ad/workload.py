# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The inputs and energies of perf_tests/ad/, in any array library, and the check of a result."""

import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from peers.arrays import Array, Library, Stream, random_bits

Module = Any  # torch or jax.numpy
NEAR = [by for by in itertools.product(range(-2, 3), repeat=3) if 0 < sum(c * c for c in by) <= 5]


@dataclass(frozen=True)
class Workload:
    case: str
    size: int
    largest: float
    checksum: float
    samples: list[float]

    @property
    def family(self) -> str:
        return self.case.split("/")[1]

    @property
    def variant(self) -> str:
        return self.case.split("/")[2]

    def agrees(self, result: Array) -> bool:
        """`result` is a NumPy array."""
        tolerance = 1e-12 if self.variant == "gradient" else 1e-10
        flat = result.reshape(-1)
        checksum = (abs(flat) * (np.arange(flat.size) % 1021 + 1)).sum()
        places = random_bits(Stream.INDICES, np.arange(len(self.samples))) % flat.size
        apart = abs(flat[places] - self.samples).max()
        return bool(apart <= tolerance * self.largest) and math.isclose(
            checksum, self.checksum, rel_tol=tolerance
        )


def noise(library: Library, stream: Stream, shape: tuple[int, int], scale: float) -> Array:
    return scale * library.random_values(stream, math.prod(shape), "float64").reshape(shape) / 256


def points(xp: Module, library: Library, side: int) -> Array:
    p = library.arange(0, side**3)
    return xp.stack([p // side**2, p // side % side, p % side], 1)


def lattice(xp: Module, library: Library, side: int, spacing: float) -> Array:
    grid = library.cast(points(xp, library, side), "float64")
    return spacing * grid + noise(library, Stream.VALUES, (side**3, 3), 0.1)


def mesh(xp: Module, library: Library, side: int) -> tuple[Array, Array, Array]:
    """The nodes, the cells, and the inverse rest shapes with the cells along their last axis."""
    strides = [(side + 1) ** 2, side + 1, 1]
    cube = points(xp, library, side)
    origin = sum(cube[:, axis] * strides[axis] for axis in range(3))
    corners, shapes = [], []
    for first, turn in itertools.product(range(3), (1, 2)):
        axes = [first, (first + turn) % 3, (first - turn) % 3]
        corners += [origin + sum(strides[axis] for axis in axes[:step]) for step in range(4)]
        edges = [[float(axes.index(i) <= j) for j in range(3)] for i in range(3)]
        shapes.append(np.linalg.inv(edges).reshape(-1).tolist())
    kind = library.arange(0, 6 * side**3) % 6
    rest = [
        sum(library.cast(kind == k, "float64") * shapes[k][i] for k in range(6)) for i in range(9)
    ]
    cells = library.cast(xp.stack(corners, 1).reshape(-1, 4), "int32")
    return lattice(xp, library, side + 1, 1), cells, xp.stack(rest)


def spectral_energy(xp: Module, family: str, f: Array) -> Array:
    """No cell of the mesh is inverted, and none has two equal singular values."""
    sigma = xp.linalg.svd(f.reshape(*f.shape[:-1], 3, 3), compute_uv=False)
    if family == "stretch":
        return ((sigma - 1) ** 2).sum(-1)
    strain = xp.log(sigma)
    return (strain**2).sum(-1) + 2 * strain.sum(-1) ** 2


def cell_energy(xp: Module, family: str, x: Array, rest: Array) -> Array:
    """Entry by entry, which compilers fuse best. The corners of `x` are its last two axes."""
    f = [
        sum((x[..., k + 1, i] - x[..., 0, i]) * rest[3 * k + j] for k in range(3))
        for i, j in itertools.product(range(3), repeat=2)
    ]
    if family in ("stretch", "hencky"):
        return spectral_energy(xp, family, xp.stack(f, -1))
    squares = sum(entry * entry for entry in f)
    j = (
        f[0] * (f[4] * f[8] - f[5] * f[7])
        - f[1] * (f[3] * f[8] - f[5] * f[6])
        + f[2] * (f[3] * f[7] - f[4] * f[6])
    )
    if family == "neo-hookean":
        return (squares - 3) / 2 - xp.log(j) + 2 * xp.log(j) ** 2
    compressed = 10 * (1 - j) ** 3 + squares * (1 - j) ** 2
    return (xp.sqrt(squares / 3) - 1) ** 2 + xp.where(j < 1, compressed, (j - 1) ** 2)


def mesh_energy(xp: Module, family: str, x: Array, cells: Array, rest: Array) -> Array:
    return cell_energy(xp, family, x[cells], rest).sum()
