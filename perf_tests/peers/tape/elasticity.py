# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The body of perf_tests/tape/elasticity.cpp, in any array library."""

from dataclasses import dataclass

from peers.ad.workload import Module, Workload, cell_energy, mesh, noise
from peers.arrays import Array, Library, Stream

DT = 0.005
CHECKPOINTS = 20


@dataclass(frozen=True)
class Run(Workload):
    steps: int

    @property
    def segments(self) -> int:
        """The most that there are checkpoints for, of equal lengths."""
        return max(n for n in range(1, CHECKPOINTS + 1) if self.steps % n == 0)


def arrays_of(xp: Module, library: Library, side: int) -> tuple[Array, ...]:
    """The stiffness, the first positions, the direction of the loss, the cells and their shapes."""
    x, cells, rest = mesh(xp, library, side)
    stiffness = 1 + noise(library, Stream.INDICES, (cells.shape[0], 1), 0.5).reshape(-1)
    return stiffness, x, noise(library, Stream.OLD_VALUES, x.shape, 1), cells, rest


def energy(xp: Module, x: Array, stiffness: Array, cells: Array, rest: Array) -> Array:
    return (stiffness * cell_energy(xp, "neo-hookean", x[cells], rest)).sum()
