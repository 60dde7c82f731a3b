# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Samples and deposits, against `numpy.interp` and each other."""

from typing import Any

import numpy as np
import pytest
from conftest import Library
from numpy.testing import assert_allclose

import sporos


def test_a_stack_matches_interp(library: Library) -> None:
    random = np.random.default_rng(0)
    rows = [random.normal(size=n) for n in (2, 9, 30)]
    x, which = random.uniform(-2, 12, 100), random.integers(3, size=100)
    wanted = [
        np.interp(at, np.arange(len(rows[k])), rows[k]) for at, k in zip(x, which, strict=True)
    ]
    stack = sporos.Stack(library(row) for row in rows)
    assert_allclose(library.read(sporos.sample(stack, library(x), library(which))), wanted)
    with pytest.raises(IndexError):
        sporos.sample(stack, library(x), library(which + 1))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"filter": "cubic", "border": "wrap", "cubic_a": -0.5},
        {"filter": "bspline2", "coordinates": "unit"},
    ],
)
def test_a_deposit_is_the_transpose_of_a_sample(library: Library, options: Any) -> None:
    random = np.random.default_rng(1)
    image, q = random.normal(size=(6, 7, 3)), random.normal(size=(50, 3))
    coords = library(random.uniform(-1, 7, (50, 2)))
    patch, d_image, d_q = library(0 * image), library(image), library(q)
    samples = library.read(sporos.sample(library(image), coords, **options))
    sporos.deposit(patch, coords, library(q), **options)
    assert_allclose((samples * q).sum(), (library.read(patch) * image).sum())
    sporos.sample_adjoint(
        d_image, None, library(image), coords, library(q), overwrite=True, **options
    )
    assert_allclose(library.read(d_image), library.read(patch), atol=1e-12)
    sporos.deposit_adjoint(None, d_q, coords, library(q), library(image), overwrite=True, **options)
    assert_allclose(library.read(d_q), samples, atol=1e-12)


def test_results_have_the_type_and_shape_that_the_pixels_need(library: Library) -> None:
    coords = library([0.5, 1.25])
    narrow = library.read(sporos.sample(library(np.array([10, 20, 40], "uint8")), coords))
    assert_allclose(narrow, np.array([15, 25], "float32"), strict=True)
    assert_allclose(library.read(sporos.sample(library([10j, 20, 40]), coords)), [10 + 5j, 25])
    summed = sporos.sample(library([10.0, 20, 40]), coords, weights=library([1.0, 2]))
    assert_allclose(library.read(summed), np.float64(65), strict=True)


def test_arrays_may_run_backwards() -> None:
    patch, coords = np.ones(3), np.array([1.25, 0.5])[::-1]
    sporos.deposit(patch[::-1], coords, [2.0, 8])
    assert_allclose(patch, [3, 8, 2])
    assert_allclose(sporos.sample(patch[::-1], coords), [5, 6.75])


def test_refusals_name_their_cause() -> None:
    with pytest.raises(TypeError, match="floating-point"):
        sporos.deposit(np.zeros(3, int), [0.5], 1.0)
    with pytest.raises(ValueError, match="no axis"):
        sporos.sample(np.zeros(3), 0.5, weights=1.0)
    with pytest.raises(ValueError, match="one rank"):
        sporos.Stack([np.zeros(3), np.zeros((3, 3))])
    with pytest.raises(ValueError, match="read-only"):
        sporos.deposit(sporos.Stack([np.broadcast_to(np.zeros(3), 3)]), [0.5], 1.0, [0])
