# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Scatter, gather and plans, against NumPy."""

import contextlib
import importlib.metadata
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pytest
from conftest import Library
from numpy.testing import assert_array_equal

import sporos

UFUNCS: dict[Any, Any] = {"sum": np.add, "min": np.minimum, "max": np.maximum}


def in_any_layout(library: Library, random: np.random.Generator, values: Any) -> Any:
    """The values as a view, with its axes in any order, with gaps, and backwards where allowed."""
    order = random.permutation(values.ndim)
    steps = [1, 1, 2] if "torch" in type(library([0])).__module__ else [1, 1, 2, -1, -2]
    slices = tuple(slice(None, None, int(random.choice(steps))) for _ in order)
    stored = values.transpose(order)
    whole = np.zeros(
        [n * abs(s.step) for n, s in zip(stored.shape, slices, strict=True)], values.dtype
    )
    whole[slices] = stored
    view = library(whole)[(*slices, ...)]
    back = [int(axis) for axis in np.argsort(order)]
    return view.permute(back) if hasattr(view, "permute") else view.transpose(back)


@pytest.mark.parametrize("seed", range(4))
def test_any_layout_matches_numpy(library: Library, seed: int) -> None:
    random = np.random.default_rng(seed)
    for _ in range(40):
        shape = random.choice([1, 2, 5, 33], random.integers(1, 4))
        axis = int(random.integers(len(shape)))
        shape[axis] = random.choice([1, 7, 5000])
        count = [(0,), (1,), (9, 4), (20000 if shape.prod() < 40 * shape[axis] else 50,)][
            random.integers(4)
        ]
        dtype = ["float32", "float64", "int32", "int16"][random.integers(4)]
        table = random.integers(-9, 9, shape).astype(dtype)
        indices = random.integers(shape[axis], size=count).astype(
            ["int32", "int64"][random.integers(2)]
        )
        picked = table.take(indices, axis)
        values = random.integers(-9, 9, picked.shape).astype(dtype)
        a, i, v = (in_any_layout(library, random, each) for each in (table, indices, values))
        where: Any = {"axis": axis - len(shape) * int(random.integers(2))}
        if random.integers(3) == 0:
            i, where = sporos.make_plan(a, i, **where), {}

        result = sporos.gather(a, i, **where)
        assert type(result) is type(a)
        assert_array_equal(library.read(result), picked, strict=True)
        out = in_any_layout(library, random, values)
        assert sporos.gather(a, i, out=out, **where) is out
        assert_array_equal(library.read(out), picked)

        op = list(UFUNCS)[random.integers(3)]
        strategy: Any = str(
            random.choice(["automatic", "atomic", "cached", "duplicated", "sorted"])
        )
        sporos.scatter(
            a, i, v, op, strategy=strategy, reproducible=random.integers(4) == 0, **where
        )
        UFUNCS[op].at(table, (*[slice(None)] * axis, indices), values)
        assert_array_equal(library.read(a), table)


def test_reproducible_sums_ignore_the_order(library: Library) -> None:
    random = np.random.default_rng(0)
    indices, values = random.integers(5, size=9999), random.normal(size=9999).astype("float32")
    first, second = np.zeros(5, "float32"), library(np.zeros(5, "float32"))
    sporos.scatter_add(first, indices, values, reproducible=True)
    sporos.scatter_add(second, library(indices[::-1]), library(values[::-1]), reproducible=True)
    assert_array_equal(library.read(second), first)


def test_half_precision_converts_as_in_numpy() -> None:
    halves = np.arange(1 << 16).astype("uint16").view("float16")
    everywhere = np.arange(len(halves))
    wide = sporos.gather(halves, everywhere, out=np.empty(len(halves), "float32"))
    assert_array_equal(wide, halves)
    with np.errstate(all="ignore"):
        ties = wide / 2 + np.roll(wide, 1) / 2
        for given in (wide, ties, np.nextafter(ties, np.inf), wide * 1.7, wide / 9):
            narrow = sporos.gather(given, everywhere, out=np.empty_like(halves))
            assert_array_equal(narrow, given.astype("float16"))


def test_options_and_adjoints(library: Library) -> None:
    a, i, v = library([0.0, 9, 0]), library([2, 0, 2]), library([1.0, 2, 3])
    d_a, d_v = library([1.0, 1, 1]), library([1.0, 1, 1])
    sporos.scatter_adjoint(d_a, d_v, a, i, v, library([10.0, 20, 30]), "max")
    assert_array_equal([library.read(d_a), library.read(d_v)], [[1, 21, 1], [1, 11, 31]])
    sporos.gather_adjoint(d_a, i, v, overwrite=True)
    assert_array_equal(library.read(d_a), [2, 0, 4])
    sporos.scatter(a, i, v, "mean", include_old=False)
    sporos.scatter_add(a, library([-1, 7]), 0.5, bounds="wrap")
    sporos.scatter_add(a, sporos.make_plan(a, [1, 4], one_based=True, bounds="skip"), 1)
    assert_array_equal(library.read(a), [3, 9.5, 2.5])
    assert_array_equal(library.read(sporos.gather(library([True, False, True]), i)), [True] * 3)
    assert_array_equal(library.read(sporos.gather(library([1j, 2, 3]), i)), [3, 1j, 3])


@pytest.mark.parametrize(
    ("indices", "values", "options", "error", "words"),
    [
        ([0, 3], [1.0, 1], {}, IndexError, "index 3 at position 1"),
        ([0, -1], [1.0, 1], {}, IndexError, "index -1"),
        ([0, 1], [1.0], {}, ValueError, "has shape"),
        ([0.0], [1.0], {}, TypeError, "must hold integers"),
        ([True], [1.0], {}, TypeError, "holds bool"),
        ([0], [1j], {}, TypeError, "complex"),
        ([0], [1.0], {"axis": 1}, ValueError, "axis 1"),
        ([0], [1.0], {"axis": "0"}, TypeError, "an integer"),
        ([0], [1.0], {"bounds": "none"}, ValueError, "one of: check skip"),
        ([0], [1.0], {"scale": 2}, ValueError, "makes no sense"),
        ([0], [1.0], {"dim": 0}, TypeError, "unexpected keyword"),
    ],
)
def test_errors_write_nothing(
    library: Library, indices: Any, values: Any, options: Any, error: type[Exception], words: str
) -> None:
    a = library([7.0, 8, 9])
    with pytest.raises(error, match=words):
        sporos.scatter_add(a, library(indices), library(values), **options)
    assert_array_equal(library.read(a), [7, 8, 9])


def test_read_only_and_broadcast_arrays_are_inputs_only() -> None:
    a, frozen = np.zeros(3), np.arange(3.0)
    frozen.flags.writeable = False
    sporos.scatter_add(a, np.broadcast_to(1, 3), frozen)
    assert_array_equal(a, [0, 3, 0])
    repeated = np.lib.stride_tricks.as_strided(a, (3,), (0,))
    for output in (frozen, np.broadcast_to(a[:1], 3), repeated):
        with pytest.raises(ValueError, match=r"read-only|stride 0"):
            sporos.scatter_add(output, [0], 1)
    with pytest.raises(TypeError, match="list"):
        sporos.scatter_add([0.0], [0], 1)


@pytest.mark.parametrize(
    "values", [np.ones(1, ">f8"), np.array(["a"]), np.ones(1, object), np.ma.ones(1)]
)
def test_what_is_no_plain_array_of_numbers_is_refused(values: Any) -> None:
    with pytest.raises(TypeError):
        sporos.scatter_add(np.zeros(1), [0], values)


def test_a_tuple_of_indices_is_refused_and_an_empty_list_is_not() -> None:
    with pytest.raises(TypeError, match="points"):
        sporos.gather(np.eye(3), np.nonzero(np.eye(3)))
    assert sporos.gather(np.eye(3), []).shape == (0, 3)


@pytest.mark.parametrize("start", [0, 1])
def test_complex_numbers_need_only_the_alignment_of_their_parts(start: int) -> None:
    z = np.arange(5.0)[start : start + 4].view(complex)
    wanted = z + np.array([0, 2j])
    sporos.scatter_add(z, [1, 1], 1j)
    assert_array_equal(z, wanted)


def test_any_dlpack_array_is_an_input() -> None:
    class Wrapped:
        def __dlpack__(self, **options: Any) -> Any:
            return np.array([1, 0]).__dlpack__(**options)

        def __dlpack_device__(self) -> tuple[int, int]:
            return 1, 0

    assert_array_equal(sporos.gather(Wrapped(), Wrapped()), [0, 1])


def test_threads_may_call_at_once() -> None:
    def histogram(seed: int) -> bool:
        indices = np.random.default_rng(seed).integers(50, size=20000)
        counts = np.zeros(50)
        sporos.scatter_add(counts, indices, 1, reproducible=True)
        return bool((counts == np.bincount(indices)).all())

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(histogram, range(16)))


def test_a_call_releases_the_gil() -> None:
    """A call that held it would never let Python see a count that is half made."""
    count, indices = np.zeros(1), np.broadcast_to(0, 1 << 18)
    done = threading.Event()

    def keep_counting() -> None:
        while not done.is_set():
            sporos.scatter_add(count, indices, 1.0, strategy="atomic")

    thread = threading.Thread(target=keep_counting)
    thread.start()
    give_up = time.monotonic() + 60
    while (was_whole := count[0] % len(indices) == 0) and time.monotonic() < give_up:
        time.sleep(0)
    done.set()
    thread.join()
    assert not was_whole


def test_the_version_is_that_of_the_distribution() -> None:
    assert len([int(part) for part in sporos.__version__.split(".")]) == 3
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        assert sporos.__version__ == importlib.metadata.version("sporos")
