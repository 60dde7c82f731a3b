# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Sampling and deposition. An operator takes one image as a list of one, with `is_stack` false."""

from collections.abc import Sequence
from typing import Any, Unpack

import torch
from torch import Tensor

from .. import _sampling as plain
from .. import _shapes
from .._libraries import Torch
from .._options import Sampling
from .._sampling import Stack
from ._operators import Options, gradients, operator, room, unchecked

SAMPLER = Options(
    weights="Tensor",
    origin="Tensor",
    spacing="Tensor",
    filter="str",
    border="str",
    coordinates="str",
    cubic_a="float",
    bounds="str",
    one_based="bool",
    strategy="str",
    reproducible="bool",
)
_TENSORS = 3
_TORCH = Torch()


def _joined(images: list[Tensor], is_stack: bool) -> Any:
    return Stack(images) if is_stack else images[0]


def _sample(images: list[Tensor], coords: Tensor, which: Any, is_stack: bool, *packed: Any) -> Any:
    return plain.sample(_joined(images, is_stack), coords, which, **SAMPLER.unpack(packed))


def _fake_sample(
    images: list[Tensor], coords: Tensor, which: Any, is_stack: bool, weights: Any, *_: Any
) -> Tensor:
    model = next((image for image in images if image.numel() > 0), images[0])
    shape = _shapes.samples(model.shape, coords.shape, weights is not None)
    return model.new_empty(shape, dtype=_TORCH.sample_type(model.dtype))


def _room_for_sample_gradients(
    d_out: Tensor,
    images: list[Tensor],
    coords: Tensor,
    which: Any,
    is_stack: bool,
    wanted: list[bool],
    weights: Any,
    *_: Any,
) -> list[Tensor]:
    """For the coordinates, the weights, and then each image."""
    d_images = [room(image, wanted[2], d_out) for image in images]
    return [room(coords, wanted[0], d_out), room(weights, wanted[1], d_out), *d_images]


def _sample_adjoint(
    d_out: Tensor,
    images: list[Tensor],
    coords: Tensor,
    which: Any,
    is_stack: bool,
    wanted: list[bool],
    *packed: Any,
) -> list[Tensor]:
    results = _room_for_sample_gradients(d_out, images, coords, which, is_stack, wanted, *packed)
    plain.sample_adjoint(
        _joined(results[2:], is_stack) if wanted[2] else None,
        results[0] if wanted[0] else None,
        _joined(images, is_stack),
        coords,
        d_out,
        which,
        d_weights=results[1] if wanted[1] else None,
        overwrite=True,
        **SAMPLER.unpack(packed),
    )
    return results


def _deposit(
    patches: list[Tensor], coords: Tensor, q: Tensor, which: Any, is_stack: bool, *packed: Any
) -> list[Tensor]:
    results = [patch.clone() for patch in patches]
    plain.deposit(_joined(results, is_stack), coords, q, which, **SAMPLER.unpack(packed))
    return results


def _room_for_deposit_gradients(
    d_patches: list[Tensor],
    coords: Tensor,
    q: Tensor,
    which: Any,
    is_stack: bool,
    wanted: list[bool],
    weights: Any,
    *_: Any,
) -> list[Tensor]:
    """For the coordinates, the weights and the charges."""
    return [room(each, wanted[i], coords) for i, each in enumerate((coords, weights, q))]


def _deposit_adjoint(
    d_patches: list[Tensor],
    coords: Tensor,
    q: Tensor,
    which: Any,
    is_stack: bool,
    wanted: list[bool],
    *packed: Any,
) -> list[Tensor]:
    results = _room_for_deposit_gradients(d_patches, coords, q, which, is_stack, wanted, *packed)
    d_coords, d_weights, d_q = (each if wanted[i] else None for i, each in enumerate(results))
    plain.deposit_adjoint(
        d_coords,
        d_q,
        coords,
        q,
        _joined(d_patches, is_stack),
        which,
        d_weights=d_weights,
        overwrite=True,
        **SAMPLER.unpack(packed),
    )
    return results


_READ = "Tensor[] images, Tensor coords, Tensor? which, bool is_stack"
_ADD = "Tensor[] patches, Tensor coords, Tensor q, Tensor? which, bool is_stack"
_sample_op = operator("sample", _READ, SAMPLER, "Tensor", _sample, _fake_sample)
_sample_adjoint_op = operator(
    "sample_adjoint",
    f"Tensor d_out, {_READ}, bool[] wanted",
    SAMPLER,
    "Tensor[]",
    _sample_adjoint,
    _room_for_sample_gradients,
)
_deposit_op = operator(
    "deposit",
    _ADD,
    SAMPLER,
    "Tensor[]",
    _deposit,
    lambda patches, *_: [torch.empty_like(patch) for patch in patches],
)
_deposit_adjoint_op = operator(
    "deposit_adjoint",
    f"{_ADD}, bool[] wanted",
    SAMPLER,
    "Tensor[]",
    _deposit_adjoint,
    _room_for_deposit_gradients,
)


def _save_options(ctx: Any, packed: Any, coords: Tensor, third: bool, *tensors: Any) -> None:
    weights, origin, spacing = packed[:_TENSORS]
    if any(each is not None and each.requires_grad for each in (origin, spacing)):
        raise ValueError(
            "sporos: origin and spacing get no gradient; shift and scale coords instead"
        )
    ctx.wanted = [coords.requires_grad, weights is not None and weights.requires_grad, third]
    ctx.rest = SAMPLER.pack(unchecked(SAMPLER.unpack(packed)))[_TENSORS:]
    ctx.save_for_backward(weights, origin, spacing, coords, *tensors)


def _save_sample(ctx: Any, inputs: Any, output: Tensor) -> None:
    images, coords, which, ctx.is_stack, *packed = inputs
    _save_options(ctx, packed, coords, any(image.requires_grad for image in images), which, *images)


def _sample_backward(ctx: Any, d_out: Tensor) -> Any:
    weights, origin, spacing, coords, which, *images = ctx.saved_tensors
    results = _sample_adjoint_op(
        d_out, images, coords, which, ctx.is_stack, ctx.wanted, weights, origin, spacing, *ctx.rest
    )
    d_coords, d_weights, *d_images = (
        each if ctx.wanted[min(i, 2)] else None for i, each in enumerate(results)
    )
    return gradients(ctx, d_images, d_coords, None, None, d_weights)


def _save_deposit(ctx: Any, inputs: Any, output: list[Tensor]) -> None:
    _, coords, q, which, ctx.is_stack, *packed = inputs
    _save_options(ctx, packed, coords, q.requires_grad, q, which)


def _deposit_backward(ctx: Any, d_patches: list[Tensor]) -> Any:
    weights, origin, spacing, coords, q, which = ctx.saved_tensors
    results = _deposit_adjoint_op(
        d_patches, coords, q, which, ctx.is_stack, ctx.wanted, weights, origin, spacing, *ctx.rest
    )
    d_coords, d_weights, d_q = (each if ctx.wanted[i] else None for i, each in enumerate(results))
    return gradients(ctx, d_patches, d_coords, d_q, None, None, d_weights)


_sample_op.register_autograd(_sample_backward, setup_context=_save_sample)
_deposit_op.register_autograd(_deposit_backward, setup_context=_save_deposit)


def _listed(images: Tensor | Sequence[Tensor] | Stack) -> list[Tensor]:
    if isinstance(images, Stack):
        return list(images._members)
    return [images] if isinstance(images, Tensor) else list(images)


def sample(
    images: Tensor | Sequence[Tensor] | Stack,
    coords: Tensor,
    which: Tensor | None = None,
    **options: Unpack[Sampling],
) -> Tensor:
    """As `sporos.sample`, with gradients by the images, the coordinates and the weights.

    A list of tensors stands for a stack.
    """
    is_stack = not isinstance(images, Tensor)
    result: Tensor = _sample_op(_listed(images), coords, which, is_stack, *SAMPLER.pack(options))
    return result


def deposit(
    patches: Tensor | Sequence[Tensor] | Stack,
    coords: Tensor,
    q: Tensor | complex,
    which: Tensor | None = None,
    **options: Unpack[Sampling],
) -> Any:
    """Returns a copy of one patch, or a list of copies of several, after `sporos.deposit`."""
    is_stack = not isinstance(patches, Tensor)
    members = _listed(patches)
    if not isinstance(q, Tensor):
        q = members[0].new_full((), q)
    results = _deposit_op(members, coords, q, which, is_stack, *SAMPLER.pack(options))
    return results if is_stack else results[0]
