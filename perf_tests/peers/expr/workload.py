# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The inputs of perf_tests/expr/problem.hpp, and the formulas that every library spells alike."""

import math
from dataclasses import dataclass

from peers.arrays import Array, Library, Stream, random_bits


def summed(a: Array, b: Array) -> Array:
    return ((a + a) ** 2 + b).sum()


def polynomial(a: Array, b: Array) -> Array:
    return (a + a) ** 2 * b + a


def batched(a: Array, b: Array, c: Array) -> Array:
    return a @ b + c


def batched_by_sum(a: Array, b: Array, c: Array) -> Array:
    """What a compiler can fuse, where it would leave `@` to a library."""
    return (a[:, :, :, None] * b[:, None, :, :]).sum(2) + c


@dataclass(frozen=True)
class Workload:
    case: str
    kind: str
    shape: list[int]  # batch, rows, columns; or edges, nodes, width
    checksum: int

    def arguments(self, library: Library) -> list[Array]:
        """A, B and C; or the target, its indices, the source, its indices and the weights."""
        dtype = "float64" if self.kind == "batched" else "float32"

        def values(stream: Stream, shape: list[int]) -> Array:
            flat = library.generate(
                math.prod(shape), dtype, lambda p: (random_bits(stream, p) >> 28) - 8
            )
            return flat.reshape(shape)

        if self.kind == "batched":
            return [
                values(s, self.shape) for s in (Stream.VALUES, Stream.OLD_VALUES, Stream.INDICES)
            ]
        table = self.shape[1:]
        if self.kind != "fused":
            return [values(Stream.VALUES, table), values(Stream.OLD_VALUES, table)]
        edges, nodes, _ = self.shape
        ends = library.generate(
            2 * edges, "int32", lambda p: random_bits(Stream.INDICES, p) % nodes
        )
        source, weights = values(Stream.VALUES, table), values(Stream.OLD_VALUES, [edges, 1])
        return [values(Stream.INDICES, table), ends[:edges], source, ends[edges:], weights]

    def summary(self, library: Library, result: Array) -> Array:
        return result if self.kind == "sum" else library.checksum(result)

    def agrees(self, summary: Array) -> bool:
        """Only the sum is too large to be exact in `float`."""
        if self.kind == "sum":
            return math.isclose(float(summary), self.checksum, rel_tol=1e-4)
        return int(summary) == self.checksum
