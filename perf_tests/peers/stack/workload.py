# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The inputs of perf_tests/stack/images.hpp, and the check against Sporos's result."""

import math
from dataclasses import dataclass

from peers.arrays import Array, Library, Stream, random_bits


@dataclass(frozen=True)
class Workload:
    case: str
    adjoint: bool
    images: int
    shortest: int
    longest: int
    side: int
    product: float  # of the samples and their incoming gradient
    slope_size: float  # the sum of the sizes of the coordinates' gradient

    @property
    def points(self) -> int:
        return self.images * self.side**2

    def extents(self, library: Library) -> Array:
        """Image by (rows, columns)."""
        bits = random_bits(Stream.INDICES, library.arange(0, 2 * self.images))
        return (self.shortest + bits % (self.longest - self.shortest + 1)).reshape(-1, 2)

    def padded(self, library: Library) -> Array:
        """All images in one array, with zeros below and to the right of each."""
        rows, columns = (self.extents(library)[:, axis, None, None] for axis in (0, 1))
        first = (rows * columns).cumsum(0) - rows * columns
        row = library.arange(0, self.longest)[:, None]
        column = library.arange(0, self.longest)
        bits = random_bits(Stream.VALUES, first + row * columns + column)
        inside = (row < rows) & (column < columns)
        return library.cast((2 * (bits >> 24) - 255) * inside, "float32") / 256

    def grid(self, library: Library) -> tuple[Array, Array]:
        """The rows and the columns of the points, from -1 to 1 between an image's edges."""
        line = library.cast(library.arange(0, self.side), "float64") * 1.4 / (self.side - 1) - 0.7
        u, v = line[:, None], line[None, :]
        return 0.9 * u - 0.3 * v, 0.3 * u + 0.9 * v

    def d_out(self, library: Library) -> Array:
        values = library.random_values(Stream.OLD_VALUES, self.points, "float32") / 256
        return values.reshape(self.images, self.side, self.side)

    def agrees(self, product: float, slope_size: float) -> bool:
        """A product of samples from wrong places would be off by about the root of their number."""
        return abs(product - self.product) <= 1e-3 * math.sqrt(self.points) and math.isclose(
            slope_size, self.slope_size, rel_tol=1e-3
        )
