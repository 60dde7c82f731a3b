# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The network of perf_tests/tape/message_passing.hpp, in any array library."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from peers.arrays import Array, Library, Stream, random_bits

LAYERS = 2
CHANNELS = 64
LEAK = 0.2


@dataclass(frozen=True)
class Operations:
    """What the libraries spell differently. The last two take values, sorted groups and a count."""

    tanh: Callable[[Array], Array]
    exp: Callable[[Array], Array]
    maximum: Callable[[Array, Array], Array]
    rows: Callable[[Array, Array], Array]
    sums: Callable[[Array, Array, int], Array]
    constant_peaks: Callable[[Array, Array, int], Array]  # without a gradient


def loss_of(ops: Operations, variables: Sequence[Array], constants: Sequence[Array]) -> Array:
    h, matrices, attention = variables
    source, to, wanted = constants
    nodes = h.shape[0]
    for layer in range(LAYERS):
        z = h @ matrices[layer]
        first, second = ((z * attention[layer, end]).sum(1) for end in range(2))
        score = ops.rows(first, source) + ops.rows(second, to)
        logits = ops.maximum(score, LEAK * score)
        powers = ops.exp(logits - ops.rows(ops.constant_peaks(logits, to, nodes), to))
        weights = powers / ops.rows(ops.sums(powers, to, nodes), to)
        h = ops.tanh(ops.sums(weights[:, None] * ops.rows(z, source), to, nodes))
    return ((h - wanted) ** 2).mean()


def values(library: Library, stream: Stream, first: int, shape: Sequence[int]) -> Array:
    flat = library.generate(
        math.prod(shape), "float32", lambda p: 2 * (random_bits(stream, first + p) >> 24) - 255
    )
    return flat.reshape(shape)


@dataclass(frozen=True)
class Workload:
    case: str
    nodes: int
    loss: float
    slopes: list[float]

    def variables(self, library: Library) -> list[Array]:
        return [
            values(library, Stream.VALUES, 0, (self.nodes, CHANNELS)) / 2**7,
            values(library, Stream.VALUES, 1 << 26, (LAYERS, CHANNELS, CHANNELS)) / 2**9,
            values(library, Stream.VALUES, 1 << 27, (LAYERS, 2, CHANNELS)) / 2**10,
        ]

    def constants(self, library: Library) -> list[Array]:
        def target(e: Array) -> Array:
            return 2 * (e // 32) + (e % 32 > random_bits(Stream.OLD_VALUES, e // 32) % 31)

        edges = 16 * self.nodes
        return [
            library.generate(edges, "int32", lambda e: random_bits(Stream.INDICES, e) % self.nodes),
            library.generate(edges, "int32", target),
            values(library, Stream.VALUES, 1 << 28, (self.nodes, CHANNELS)) / 2**9,
        ]

    def summary(self, library: Library, gradients: Sequence[Array]) -> list[tuple[Array, Array]]:
        """The slope along the direction and the length, of each gradient."""
        wide = [library.cast(gradient, "float64") for gradient in gradients]
        return [
            (
                (g * values(library, Stream.INDICES, 1 << 28, g.shape)).sum() / 256,
                (g * g).sum() ** 0.5,
            )
            for g in wide
        ]

    def agrees(self, loss: Array, summary: Sequence[tuple[Array, Array]]) -> bool:
        return math.isclose(float(loss), self.loss, rel_tol=1e-5) and all(
            abs(float(slope) - expected) <= 1e-3 * float(length)
            for (slope, length), expected in zip(summary, self.slopes, strict=True)
        )
