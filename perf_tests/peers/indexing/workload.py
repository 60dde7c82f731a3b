# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The inputs of perf_tests/indexing/workloads.cpp."""

import math
from dataclasses import dataclass

from peers.arrays import Array, Library, Stream, random_bits


@dataclass(frozen=True)
class Workload:
    name: str
    pattern: str
    dtype: str
    updates: int
    targets: int
    width: int
    sum_checksum: int
    max_checksum: int
    gather_checksum: int

    def case(self, variant: str) -> str:
        return f"indexing/{self.name}/{variant}"

    def checksum(self, variant: str) -> int:
        return {"max": self.max_checksum, "gather": self.gather_checksum}.get(
            variant, self.sum_checksum
        )

    def shape(self, rows: int) -> tuple[int, ...]:
        return (rows,) if self.width == 1 else (rows, self.width)

    def inputs(self, library: Library) -> tuple[Array, Array, Array]:
        """The target's old values, the indices and the values."""
        old = library.random_values(Stream.OLD_VALUES, self.targets * self.width, self.dtype)
        values = library.random_values(Stream.VALUES, self.updates * self.width, self.dtype)
        indices = library.generate(self.updates, "int32", lambda k: self._index(library, k))
        if self.pattern == "sorted":
            indices = library.sort(indices)
        return (
            old.reshape(self.shape(self.targets)),
            indices,
            values.reshape(self.shape(self.updates)),
        )

    def _index(self, library: Library, k: Array) -> Array:
        if self.pattern == "mesh":
            side = round(math.cbrt(self.targets)) - 1
            cell = k // 8
            x = cell % side + k % 2
            y = cell // side % side + k // 2 % 2
            z = cell // side // side + k // 4 % 2
            return (z * (side + 1) + y) * (side + 1) + x
        bits = random_bits(Stream.INDICES, k)
        if self.pattern == "zipf":
            step = math.log(self.targets + 1) / 2**32
            rank = library.cast(library.exp(library.cast(bits, "float64") * step), "int64") - 1
            return rank * 2654435761 % self.targets
        return (bits * self.targets) >> 32
