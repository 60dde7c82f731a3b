# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The crystal and the potential of perf_tests/ad/neural_cases.cpp, in any array library."""

import itertools

import numpy as np

from peers.ad.workload import Module, noise
from peers.arrays import Array, Library, Stream

SPACING = 5.431
REACH = 5
WIDTH = 16
FIRST_BIAS = 2 * WIDTH * WIDTH
FIRST, SECOND = np.triu_indices(28, 1)


def crystal(side: int) -> tuple[Array, Array]:
    """The sites of a diamond lattice in their order, and the 28 nearest to each, in NumPy."""
    halves = np.indices((2 * side,) * 3).reshape(3, -1).T
    sites = (2 * halves[halves.sum(1) % 2 == 0, None] + np.arange(2)[:, None]).reshape(-1, 3)
    numbers = np.full((4 * side,) * 3, -1, np.int32)
    numbers[tuple(sites.T)] = np.arange(len(sites))
    steps = [by for by in itertools.product(range(-3, 4), repeat=3) if 0 < np.dot(by, by) <= 11]
    found = np.stack([numbers[tuple(((sites + by) % (4 * side)).T)] for by in steps], 1)
    return sites * (SPACING / 4), found[found >= 0].reshape(-1, 28)


def moves_and_weights(library: Library, side: int) -> tuple[Array, Array]:
    weights = noise(library, Stream.OLD_VALUES, (1, FIRST_BIAS + 3 * WIDTH), 0.25)
    return noise(library, Stream.VALUES, (8 * side**3, 3), 0.15), weights[0]


def energy(xp: Module, side: int, x: Array, weights: Array, neighbors: Array) -> Array:
    apart = x[neighbors] - x[:, None]
    apart = apart - side * SPACING * xp.round(apart / (side * SPACING))
    r = xp.sqrt((apart * apart).sum(2))
    fade = xp.where(r < REACH, (1 - (r / REACH) ** 2) ** 3, 0)
    columns = [(xp.exp(-4 * (r - 2 - 0.4 * m) ** 2) * fade).sum(1) for m in range(8)]
    unit = [apart[..., c] / r for c in range(3)]
    cosine = sum(u[:, FIRST] * u[:, SECOND] for u in unit)
    both = fade[:, FIRST] * fade[:, SECOND] / 8
    for power, sign in itertools.product((1, 2, 4, 8), (1, -1)):
        columns.append((((1 + sign * cosine) / 2) ** power * both).sum(1))
    state = xp.stack(columns, 1)
    matrices = weights[:FIRST_BIAS].reshape(2, WIDTH, WIDTH)
    rows = weights[FIRST_BIAS:].reshape(3, WIDTH)
    for layer in range(2):
        state = xp.tanh(state @ matrices[layer].T + rows[layer])
    return (state @ rows[2]).sum()
