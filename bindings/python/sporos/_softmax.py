# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The softmax family."""

import math
from typing import Unpack

from . import _core, _shapes
from ._calls import Array, coerce, run
from ._indexing import Plan
from ._options import Normalizing


def count_parts(options: Normalizing) -> int | None:
    """The number of segments or groups, or None for whole rows."""
    groups, segments = options.get("groups"), options.get("segments")
    if isinstance(groups, Plan):
        return groups._rows
    if groups is not None:
        return options.get("group_count") or 0
    return None if segments is None else math.prod(coerce(segments)[1].shape) - 1


def _result_for(x: Array, out: Array | None) -> Array:
    if out is not None:
        return out
    library, x = coerce(x)
    return library.empty_like(x)


def softmax(x: Array, *, out: Array | None = None, **options: Unpack[Normalizing]) -> Array:
    """Returns `exp(x) / sum(exp(x))`, in `out`, which may be `x`, or in a new array of its kind.

    [0, log(3)] gives [0.25, 0.75]. An entry that is left out gets 0.

    Options:
        axis: by default the last, or 0 with segments or groups.
        scale: takes the softmax of `scale * x`.
        mask: leaves out the entries where it is false. It broadcasts.
        weights: `w exp(x) / sum(w exp(x))`. They broadcast.
        segments: offsets; normalises each run from `segments[k]` up to `segments[k + 1]`.
        groups, group_count: normalises together the entries of equal index. A plan needs no count.
        bounds: "check" or "skip", for the offsets and indices. The check waits for the GPU.
    """
    out = _result_for(x, out)
    run(_core.softmax, (out,), (x,), options)
    return out


def log_softmax(x: Array, *, out: Array | None = None, **options: Unpack[Normalizing]) -> Array:
    """The logarithm of `softmax`, accurate where that underflows: [5, -995] gives [0, -1000]."""
    out = _result_for(x, out)
    run(_core.log_softmax, (out,), (x,), options)
    return out


def logsumexp(x: Array, *, out: Array | None = None, **options: Unpack[Normalizing]) -> Array:
    """Returns `log(sum(exp(x)))`, with the options of `softmax`.

    The result lacks the axis, or has one entry there for each segment or group.
    """
    parts = count_parts(options)
    if out is None:
        library, x = coerce(x)
        out = library.empty(x, _shapes.sums(x.shape, options.get("axis"), parts), x.dtype)
    run(_core.logsumexp, (out,), (x,), options)
    return out


def softmax_adjoint(
    dx: Array | None,
    y: Array,
    dy: Array,
    *,
    d_weights: Array | None = None,
    x: Array | None = None,
    overwrite: bool = False,
    **options: Unpack[Normalizing],
) -> None:
    """Adds the gradient of `softmax` to `dx`, given its result `y` and its options.

    `d_weights` gets that of the weights, which needs the input `x`. `overwrite` assigns them.
    """
    settings = {"d_weights": d_weights, "x": x, "overwrite": overwrite, **options}
    run(_core.softmax_adjoint, (dx,), (y, dy), settings)


def log_softmax_adjoint(
    dx: Array | None,
    y: Array,
    dy: Array,
    *,
    d_weights: Array | None = None,
    x: Array | None = None,
    overwrite: bool = False,
    **options: Unpack[Normalizing],
) -> None:
    """As `softmax_adjoint`, for `log_softmax`."""
    settings = {"d_weights": d_weights, "x": x, "overwrite": overwrite, **options}
    run(_core.log_softmax_adjoint, (dx,), (y, dy), settings)


def logsumexp_adjoint(
    dx: Array | None,
    x: Array,
    s: Array,
    ds: Array,
    *,
    d_weights: Array | None = None,
    overwrite: bool = False,
    **options: Unpack[Normalizing],
) -> None:
    """As `softmax_adjoint`, for `logsumexp` with the result `s`."""
    settings = {"d_weights": d_weights, "overwrite": overwrite, **options}
    run(_core.logsumexp_adjoint, (dx,), (x, s, ds), settings)
