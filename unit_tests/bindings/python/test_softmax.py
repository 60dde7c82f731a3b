# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The softmax family, against the plain formula."""

from typing import Any

import numpy as np
import pytest
from conftest import Library
from numpy.testing import assert_allclose

import sporos


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_rows_with_a_scale_a_mask_and_weights(library: Library, axis: int) -> None:
    random = np.random.default_rng(0)
    x, weights = random.normal(size=(3, 40, 5)), random.uniform(1, 2, size=(40, 1))
    mask = np.arange(600).reshape(x.shape) % 7 > 0
    terms = mask * weights * np.exp(-2 * x)
    sums = terms.sum(axis, keepdims=True)
    options: Any = {"axis": axis, "scale": -2, "mask": library(mask), "weights": library(weights)}
    assert_allclose(library.read(sporos.softmax(library(x), **options)), terms / sums)
    assert_allclose(np.exp(library.read(sporos.log_softmax(library(x), **options))), terms / sums)
    assert_allclose(
        library.read(sporos.logsumexp(library(x), **options)),
        np.log(sums.squeeze(axis)),
        strict=True,
    )


def test_segments_groups_and_plans_agree(library: Library) -> None:
    x, groups = library(np.log([[1, 3, 2], [1, 1, 5]])), library([0, 0, 2])
    ways: list[Any] = [
        {"segments": library([0, 2, 2, 3])},
        {"groups": groups, "group_count": 3},
        {"groups": sporos.make_plan(library(np.zeros(3)), groups)},
    ]
    for way in ways:
        assert_allclose(
            library.read(sporos.softmax(x, axis=-1, **way)), [[0.25, 0.75, 1], [0.5, 0.5, 1]]
        )
        assert_allclose(
            np.exp(library.read(sporos.logsumexp(x, axis=1, **way))), [[4, 0, 2], [2, 0, 5]]
        )
    with pytest.raises(ValueError, match="group_count"):
        sporos.softmax(x, axis=1, groups=groups)
    with pytest.raises(IndexError):
        sporos.softmax(x, axis=1, segments=library([0, 4]))


def test_adjoints_add_and_the_result_may_be_the_input(library: Library) -> None:
    x, y = library(np.log([1.0, 3])), library(np.log([1.0, 3]))
    dx, d_weights = library([0.0, 0]), library([0.0, 0])
    assert sporos.softmax(y, out=y) is y
    sporos.softmax_adjoint(
        dx, y, library([16.0, 0]), weights=library([1.0, 1]), d_weights=d_weights, x=x
    )
    sporos.log_softmax_adjoint(dx, sporos.log_softmax(x), library([4.0, 0]))
    sporos.logsumexp_adjoint(dx, x, sporos.logsumexp(x), library(4.0))
    assert_allclose([library.read(dx), library.read(d_weights)], [[7, -3], [3, -3]])


def test_arrays_may_run_backwards() -> None:
    x = np.log([1.0, 3, 4])
    sporos.softmax(x[::-1], out=x[::-1], segments=np.array([3, 1, 0])[::-1])
    assert_allclose(x, [0.25, 0.75, 1])


def test_refusals_name_their_cause() -> None:
    with pytest.raises(TypeError, match="int64"):
        sporos.softmax(np.arange(3))
    with pytest.raises(ValueError, match="finite"):
        sporos.softmax(np.zeros(3), scale=np.inf)
