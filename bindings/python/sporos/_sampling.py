# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Stacks of images, sampling and deposition."""

from collections.abc import Iterable
from typing import Unpack

from . import _core, _shapes
from ._calls import Array, Handle, coerce, run
from ._libraries import library_of
from ._options import Sampling


class Stack(Handle):
    """Images of one library, type and rank, each with extents of its own.

    It refers to the arrays, so it sees their changes, and a deposit on it changes them.
    """

    def __init__(self, members: Iterable[Array]) -> None:
        self._members = tuple(members)
        if len({library_of(member) for member in self._members}) > 1:
            raise TypeError("sporos: the members of a stack are arrays of one library")
        self._library = library_of(self._members[0] if self._members else None)
        self._describe([self._library.lasting(member) for member in self._members])

    def _describe(self, members: list[Array]) -> None:
        places = self._library.places(members)
        self._handle = run(_core.make_stack, (), members, {})
        self._places = places

    def _current(self) -> object:
        if self._library.places(self._members) != self._places:
            self._describe(list(self._members))
        return self._handle

    def __len__(self) -> int:
        return len(self._members)

    def __getitem__(self, slot: int) -> Array:
        return self._members[slot]


def sample(
    images: Array | Stack,
    coords: Array,
    which: Array | None = None,
    *,
    out: Array | None = None,
    **options: Unpack[Sampling],
) -> Array:
    """Returns one image, or member `which[k]` of a stack, at each point `coords[k, :]`.

    The image [10, 20, 40] at 0.5 and 1.25 gives [15, 25]. Coordinates are in the order of the axes,
    and an image's axis beyond them is channels. Without `which`, the first axis of `coords` runs
    over the stack. Integer pixels give floating-point samples.

    Options:
        filter: "linear", "nearest", "cubic" (with `cubic_a`), "bspline2" or "bspline3".
        border: "clamp", "zero", "wrap", "reflect" or "symmetric".
        coordinates: "pixel", "texel", "unit", "edges" or "centers".
        origin, spacing: the sampler sees `(x - origin) / spacing`; for each member, or for all.
        weights: weights the samples, and sums them over the last axis of the points.
        bounds: for a `which` outside the stack.
        reproducible: sums over points have the same bits in every run.
    """
    if out is None:
        members = images._members if isinstance(images, Stack) else (images,)
        library, model = coerce(members[0])
        if 0 in model.shape:  # An empty member may lack the channels.
            model = next((each for _, each in map(coerce, members) if 0 not in each.shape), model)
        coords = coerce(coords)[1]
        shape = _shapes.samples(model.shape, coords.shape, options.get("weights") is not None)
        out = library.empty(model, shape, library.sample_type(model.dtype))
    run(_core.sample, (out,), (images, which, coords), options)
    return out


def sample_adjoint(
    d_images: Array | Stack | None,
    d_coords: Array | None,
    images: Array | Stack,
    coords: Array,
    d_out: Array,
    which: Array | None = None,
    *,
    d_weights: Array | None = None,
    overwrite: bool = False,
    **options: Unpack[Sampling],
) -> None:
    """Adds the gradients of `sample` to those that are not None; `overwrite` assigns them."""
    settings = {"d_weights": d_weights, "overwrite": overwrite, **options}
    run(_core.sample_adjoint, (d_images, d_coords), (images, which, coords, d_out), settings)


def deposit(
    patches: Array | Stack,
    coords: Array,
    q: Array,
    which: Array | None = None,
    *,
    overwrite: bool = False,
    **options: Unpack[Sampling],
) -> None:
    """The transpose of `sample`: adds `q[k]`, or one `q` for all, to the pixels around each point.

    To three pixels, `q` [2, 4] at 0.5 and 1.25 adds [1, 4, 1]. It takes the options of `sample`.
    """
    run(_core.deposit, (patches,), (which, coords, q), {"overwrite": overwrite, **options})


def deposit_adjoint(
    d_coords: Array | None,
    d_q: Array | None,
    coords: Array,
    q: Array,
    d_patches: Array | Stack,
    which: Array | None = None,
    *,
    d_weights: Array | None = None,
    overwrite: bool = False,
    **options: Unpack[Sampling],
) -> None:
    """Adds the gradients of `deposit` to those that are not None; `overwrite` assigns them."""
    settings = {"d_weights": d_weights, "overwrite": overwrite, **options}
    run(_core.deposit_adjoint, (d_coords, d_q), (which, coords, q, d_patches), settings)
