# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The inputs and checksum of perf_tests/harness/arrays.hpp, in any array library."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

Array = Any
LOW_32 = 0xFFFFFFFF


class Stream(IntEnum):
    INDICES = 1
    VALUES = 2
    OLD_VALUES = 3


def random_bits(stream: Stream, position: Array) -> Array:
    """32 bits in an int64, since PyTorch has no arithmetic on uint32."""
    x = (position + stream.value * 0x9E3779B9) & LOW_32
    x = ((x ^ (x >> 16)) * 0x21F0AAAD) & LOW_32
    x = ((x ^ (x >> 15)) * 0x735A2D97) & LOW_32
    return x ^ (x >> 15)


@dataclass(frozen=True)
class Library:
    """What NumPy, PyTorch and JAX spell differently."""

    arange: Callable[[int, int], Array]  # as int64, on the device
    cast: Callable[[Array, str], Array]
    exp: Callable[[Array], Array]
    sort: Callable[[Array], Array]
    concatenate: Callable[[list[Array]], Array]
    chunk: int  # bounds the int64 temporaries

    def chunks(self, size: int) -> Iterator[tuple[int, int]]:
        return ((start, min(start + self.chunk, size)) for start in range(0, size, self.chunk))

    def generate(self, size: int, dtype: str, entry: Callable[[Array], Array]) -> Array:
        return self.concatenate(
            [self.cast(entry(self.arange(*chunk)), dtype) for chunk in self.chunks(size)]
        )

    def random_values(self, stream: Stream, size: int, dtype: str) -> Array:
        return self.generate(size, dtype, lambda p: 2 * (random_bits(stream, p) >> 24) - 255)

    def checksum(self, array: Array) -> Array:
        flat = array.reshape(-1)
        return sum(
            (self.cast(flat[start:stop], "int64") * (self.arange(start, stop) % 1021 + 1)).sum()
            for start, stop in self.chunks(flat.shape[0])
        )
