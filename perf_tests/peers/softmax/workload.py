# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The inputs of perf_tests/softmax/problem.hpp, and the check against Sporos's result."""

import math
from dataclasses import dataclass

from peers.arrays import Array, Library, Stream, random_bits


@dataclass(frozen=True)
class Workload:
    case: str
    dtype: str
    adjoint: bool
    shape: list[int]  # outer, length, inner
    segments: int
    checksum: float
    samples: list[float]

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def natural_shape(self) -> tuple[int, ...]:
        """As a user would hold it. The axis is 0 with segments, and otherwise 1."""
        outer, length, inner = self.shape
        if self.segments:
            return (length, inner)
        return (outer, length) if inner == 1 else (outer, length, inner)

    def x(self, library: Library) -> Array:
        return self._values(library, Stream.VALUES) / 32

    def dy(self, library: Library) -> Array:
        return self._values(library, Stream.OLD_VALUES) / 256

    def cuts(self, library: Library) -> Array:
        """The offsets of the segments, without the first and the last."""
        bits = random_bits(Stream.INDICES, library.arange(1, self.segments))
        return library.sort((bits * self.shape[1]) >> 32)

    def summary(self, library: Library, result: Array) -> tuple[Array, Array]:
        """The checksum of all entries, and the sampled ones."""
        flat = result.reshape(-1)
        checksum = sum(
            (abs(library.cast(flat[a:b], "float64")) * (library.arange(a, b) % 1021 + 1)).sum()
            for a, b in library.chunks(self.size)
        )
        places = random_bits(Stream.INDICES, library.arange(0, len(self.samples))) % self.size
        return checksum, library.cast(flat[places], "float64")

    def agrees(self, checksum: Array, samples: Array) -> bool:
        """The terms of a gradient cancel, so its errors go by the size of the larger entries."""
        tolerance = 2**-5 if self.dtype == "bfloat16" else 1e-4
        floor = tolerance * max(map(abs, self.samples)) if self.adjoint else 0
        return math.isclose(float(checksum), self.checksum, rel_tol=tolerance) and all(
            math.isclose(theirs, ours, rel_tol=tolerance, abs_tol=floor)
            for theirs, ours in zip(samples.tolist(), self.samples, strict=True)
        )

    def _values(self, library: Library, stream: Stream) -> Array:
        return library.random_values(stream, self.size, self.dtype).reshape(self.natural_shape)
