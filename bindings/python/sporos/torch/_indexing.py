# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Scatter and gather."""

from typing import Any, Unpack

import torch
from torch import Tensor

from .. import _indexing as plain
from .. import _shapes
from .._indexing import Plan
from .._options import Adding, Operation, Scattering
from ._operators import Options, gradients, join_plan, operator, split_plan, unchecked

_SELECTING = {"axis": "int", "select": "str", "bounds": "str", "one_based": "bool"}
ADDING = Options(**_SELECTING, strategy="str", reproducible="bool")
SCATTERING = Options(
    **_SELECTING, strategy="str", reproducible="bool", include_old="bool", op="str"
)


def _selection_shape(table: Tensor, indices: Any, options: Any) -> tuple[int, ...]:
    if isinstance(indices, Plan):
        return indices.selection_shape(table.shape)
    return _shapes.selection(table.shape, indices.shape, options.get("axis"), options.get("select"))


def _gather(source: Tensor, indices: Tensor | None, plan: int, *packed: Any) -> Any:
    return plain.gather(source, join_plan(indices, plan), **ADDING.unpack(packed))


def _fake_gather(source: Tensor, indices: Tensor | None, plan: int, *packed: Any) -> Tensor:
    return source.new_empty(
        _selection_shape(source, join_plan(indices, plan), ADDING.unpack(packed))
    )


def _spread(values: Tensor, indices: Tensor | None, plan: int, shape: Any, *packed: Any) -> Tensor:
    table = values.new_empty(shape)
    plain.gather_adjoint(
        table, join_plan(indices, plan), values, overwrite=True, **ADDING.unpack(packed)
    )
    return table


def _scatter(
    target: Tensor, values: Tensor, indices: Tensor | None, plan: int, *packed: Any
) -> Tensor:
    result = target.clone()
    plain.scatter(result, join_plan(indices, plan), values, **SCATTERING.unpack(packed))
    return result


def _room_for_scatter_gradients(
    d_result: Tensor, target: Any, values: Any, indices: Tensor | None, plan: int, *packed: Any
) -> tuple[Tensor, Tensor]:
    shape = _selection_shape(d_result, join_plan(indices, plan), SCATTERING.unpack(packed))
    return d_result.new_empty(d_result.shape), d_result.new_empty(shape)


def _scatter_adjoint(
    d_result: Tensor, target: Any, values: Any, indices: Tensor | None, plan: int, *packed: Any
) -> tuple[Tensor, Tensor]:
    d_target, d_values = _room_for_scatter_gradients(
        d_result, target, values, indices, plan, *packed
    )
    plain.scatter_adjoint(
        d_target,
        d_values,
        target,
        join_plan(indices, plan),
        values,
        d_result,
        overwrite=True,
        **SCATTERING.unpack(packed),
    )
    return d_target, d_values


_WHERE = "Tensor? indices, int plan"
_gather_op = operator("gather", f"Tensor source, {_WHERE}", ADDING, "Tensor", _gather, _fake_gather)
_spread_op = operator(
    "gather_adjoint",
    f"Tensor values, {_WHERE}, SymInt[] shape",
    ADDING,
    "Tensor",
    _spread,
    lambda values, indices, plan, shape, *_: values.new_empty(shape),
)
_scatter_op = operator(
    "scatter",
    f"Tensor target, Tensor values, {_WHERE}",
    SCATTERING,
    "Tensor",
    _scatter,
    lambda target, *_: torch.empty_like(target),
)
_scatter_adjoint_op = operator(
    "scatter_adjoint",
    f"Tensor d_result, Tensor? target, Tensor? values, {_WHERE}",
    SCATTERING,
    "(Tensor, Tensor)",
    _scatter_adjoint,
    _room_for_scatter_gradients,
)


def _save_selection(ctx: Any, inputs: Any, output: Tensor) -> None:
    """For a gather and for its adjoint, which are each other's gradient."""
    first, indices, ctx.plan = inputs[:3]
    ctx.keeps_plan_alive = join_plan(None, ctx.plan)
    ctx.shape = first.shape
    ctx.packed = ADDING.pack(unchecked(ADDING.unpack(inputs[-len(ADDING.names) :])))
    ctx.save_for_backward(indices)


def _gather_backward(ctx: Any, incoming: Tensor) -> Any:
    return gradients(
        ctx, _spread_op(incoming, *ctx.saved_tensors, ctx.plan, ctx.shape, *ctx.packed)
    )


def _spread_backward(ctx: Any, incoming: Tensor) -> Any:
    return gradients(ctx, _gather_op(incoming, *ctx.saved_tensors, ctx.plan, *ctx.packed))


def _save_scatter(ctx: Any, inputs: Any, output: Tensor) -> None:
    target, values, indices, ctx.plan, *packed = inputs
    ctx.keeps_plan_alive = join_plan(None, ctx.plan)
    ctx.options = unchecked(SCATTERING.unpack(packed))
    ctx.is_one_value = values.dim() == 0
    reads_terms = ctx.options["op"] in ("prod", "min", "max")
    ctx.save_for_backward(*((target, values) if reads_terms else (None, None)), indices)


def _scatter_backward(ctx: Any, incoming: Tensor) -> Any:
    target, values, indices = ctx.saved_tensors
    options = ctx.options
    packed = SCATTERING.pack(options)
    if options["op"] != "sum" or options["include_old"] is False:
        d_target, d_values = _scatter_adjoint_op(
            incoming, target, values, indices, ctx.plan, *packed
        )
    elif ctx.needs_input_grad[1]:
        d_target, d_values = (
            incoming,
            _gather_op(incoming, indices, ctx.plan, *packed[: len(ADDING.names)]),
        )
    else:
        return gradients(ctx, incoming)
    return gradients(ctx, d_target, d_values.sum() if ctx.is_one_value else d_values)


_gather_op.register_autograd(_gather_backward, setup_context=_save_selection)
_spread_op.register_autograd(_spread_backward, setup_context=_save_selection)
_scatter_op.register_autograd(_scatter_backward, setup_context=_save_scatter)


def gather(source: Tensor, indices: Tensor | Plan, **options: Unpack[Adding]) -> Tensor:
    """As `sporos.gather`. `reproducible` and `strategy` apply to the sums of its gradient."""
    result: Tensor = _gather_op(source, *split_plan(indices), *ADDING.pack(options))
    return result


def scatter(
    target: Tensor,
    indices: Tensor | Plan,
    values: Tensor | complex,
    op: Operation,
    **options: Unpack[Scattering],
) -> Tensor:
    """Returns a copy of `target` after `sporos.scatter`."""
    if not isinstance(values, Tensor):
        values = target.new_full((), values)
    elif target.is_complex() and not values.is_complex():
        values = values.to(target.dtype)
    packed = SCATTERING.pack({"op": op, **options})
    result: Tensor = _scatter_op(target, values, *split_plan(indices), *packed)
    return result


def scatter_add(
    target: Tensor, indices: Tensor | Plan, values: Tensor | complex, **options: Unpack[Scattering]
) -> Tensor:
    """Returns a copy of `target` after `sporos.scatter_add`."""
    return scatter(target, indices, values, "sum", **options)
