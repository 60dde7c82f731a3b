# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Scatter, gather and plans."""

import itertools
import weakref
from collections.abc import Sequence
from typing import ClassVar, Unpack

from . import _core, _shapes
from ._calls import Array, Handle, coerce, run
from ._options import Adding, Operation, Scattering, Selecting


class Plan(Handle):
    """Indices that were checked and sorted once. It stands for them in any call, on arrays with the
    same extents on the indexed axes, and its sums have the same bits in every run.

    `axis`, `select`, `one_based` and the bounds "clamp" and "wrap" are given here, and not to those
    calls. The plan has its own copy of the indices, which may be on the host.
    """

    # PyTorch's operators take a plan by its number.
    _numbers = itertools.count(1)
    _by_number: ClassVar[weakref.WeakValueDictionary[int, "Plan"]] = weakref.WeakValueDictionary()

    def __init__(self, target: Array, indices: Array, **options: Unpack[Selecting]) -> None:
        library, target = coerce(target)
        self._handle = run(_core.make_plan, (), (library.lasting(target), indices), options)
        shape = target.shape
        self._rows: int = shape[0]
        self._indices = tuple(coerce(indices)[1].shape)
        self._axis = (options.get("axis") or 0) % len(shape)
        self._select = options.get("select")
        self._number = next(Plan._numbers)
        Plan._by_number[self._number] = self

    def __deepcopy__(self, memo: object) -> "Plan":
        """A plan never changes."""
        return self

    def selection_shape(self, table: Sequence[int]) -> tuple[int, ...]:
        """The shape of the values of a scatter into an array of shape `table`."""
        return _shapes.selection(table, self._indices, self._axis, self._select)


def make_plan(target: Array, indices: Array, **options: Unpack[Selecting]) -> Plan:
    """Returns a `Plan` of `indices`, for arrays like `target`."""
    return Plan(target, indices, **options)


def scatter_add(
    target: Array, indices: Array | Plan, values: Array, **options: Unpack[Scattering]
) -> None:
    """`target[indices] += values` in place, where every repeat counts.

    Target [0, 0, 0], indices [2, 0, 2] and values [1, 2, 3] give [2, 0, 4]. `values` has the shape
    that `gather` would return, or is one number.

    Options:
        axis, select, bounds, one_based: as for `gather`. "skip" drops the update.
        reproducible: the same bits for every run, device and order of the updates.
        include_old: whether the old value of an entry that is hit counts. By default it does.
        strategy: "automatic", "atomic", "cached", "duplicated" or "sorted".
    """
    run(_core.scatter_add, (target,), (indices, values), options)


def scatter(
    target: Array,
    indices: Array | Plan,
    values: Array,
    op: Operation,
    **options: Unpack[Scattering],
) -> None:
    """As `scatter_add`, by "sum", "prod", "min", "max", "mean" or "last".

    By "max", target [0, 9, 0], indices [2, 0, 2] and values [1, 2, 3] give [2, 9, 3]. A mean needs
    `include_old`.
    """
    run(_core.scatter, (target,), (indices, values), {"op": op, **options})


def scatter_adjoint(
    d_target: Array | None,
    d_values: Array | None,
    target_before: Array | None,
    indices: Array | Plan,
    values: Array | None,
    d_result: Array,
    op: Operation = "sum",
    *,
    overwrite: bool = False,
    **options: Unpack[Scattering],
) -> None:
    """Adds the gradients of `scatter` to `d_target` and `d_values`; `overwrite` assigns them.

    Either may be None, and so may `target_before` and `values` for "sum", "mean" and "last".
    """
    settings = {"op": op, "overwrite": overwrite, **options}
    run(
        _core.scatter_adjoint,
        (d_target, d_values),
        (target_before, indices, values, d_result),
        settings,
    )


def gather(
    source: Array, indices: Array | Plan, *, out: Array | None = None, **options: Unpack[Selecting]
) -> Array:
    """Returns `source[indices]`, in `out` or in a new array of the source's own kind.

    Source [10, 20, 30] and indices [2, 0, 2] give [30, 10, 30].

    Options:
        axis: the axis that is indexed, by default 0.
        select: "slices" as `numpy.take`, "along" as `numpy.take_along_axis`, or "points", where the
            last axis of `indices` runs over consecutive axes of `source`.
        bounds: for an index outside its axis, a negative one too. "check" raises IndexError and
            waits for the GPU, "skip" gives 0, "clamp" the nearest end, and "wrap" the remainder.
        one_based: the indices start at 1.
    """
    if out is None:
        library, source = coerce(source)
        if isinstance(indices, Plan):
            shape = indices.selection_shape(source.shape)
        else:
            indices = coerce(indices)[1]
            shape = _shapes.selection(
                source.shape, indices.shape, options.get("axis"), options.get("select")
            )
        out = library.empty(source, shape, source.dtype)
    run(_core.gather, (out,), (source, indices), options)
    return out


def gather_adjoint(
    d_source: Array,
    indices: Array | Plan,
    d_result: Array,
    *,
    overwrite: bool = False,
    **options: Unpack[Adding],
) -> None:
    """Adds the gradient of `gather` to `d_source`, or with `overwrite` assigns it."""
    run(_core.gather_adjoint, (d_source,), (indices, d_result), {"overwrite": overwrite, **options})
