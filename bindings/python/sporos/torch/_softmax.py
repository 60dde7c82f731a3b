# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The softmax family, as one operator whose `form` names the function."""

from typing import Any, Unpack

import torch
from torch import Tensor

from .. import _shapes
from .. import _softmax as plain
from .._options import Normalizing
from ._operators import Options, gradients, join_plan, operator, room, split_plan, unchecked

ROWS = Options(
    weights="Tensor",
    mask="Tensor",
    segments="Tensor",
    groups="Tensor",
    group_count="SymInt",
    axis="int",
    scale="float",
    bounds="str",
    one_based="bool",
)
_TENSORS = 4


def _options(plan: int, packed: Any) -> Any:
    options = ROWS.unpack(packed)
    options["groups"] = join_plan(options["groups"], plan)
    return options


def _normalize(x: Tensor, form: str, plan: int, *packed: Any) -> Any:
    return getattr(plain, form)(x, **_options(plan, packed))


def _fake_normalize(x: Tensor, form: str, plan: int, *packed: Any) -> Tensor:
    if form != "logsumexp":
        return torch.empty_like(x)
    options = _options(plan, packed)
    return x.new_empty(_shapes.sums(x.shape, options["axis"], plain.count_parts(options)))


def _room_for_gradients(
    incoming: Tensor,
    result: Tensor,
    x: Any,
    by_weights: bool,
    form: str,
    plan: int,
    weights: Any,
    *_: Any,
) -> tuple[Tensor, Tensor]:
    return torch.empty_like(x if form == "logsumexp" else result), room(weights, by_weights, result)


def _adjoint(
    incoming: Tensor, result: Tensor, x: Any, by_weights: bool, form: str, plan: int, *packed: Any
) -> tuple[Tensor, Tensor]:
    dx, d_weights = _room_for_gradients(incoming, result, x, by_weights, form, plan, *packed)
    options = {
        "d_weights": d_weights if by_weights else None,
        "overwrite": True,
        **_options(plan, packed),
    }
    if form == "logsumexp":
        plain.logsumexp_adjoint(dx, x, result, incoming, **options)
    else:
        getattr(plain, f"{form}_adjoint")(dx, result, incoming, x=x, **options)
    return dx, d_weights


_normalize_op = operator(
    "softmax", "Tensor x, str form, int plan", ROWS, "Tensor", _normalize, _fake_normalize
)
_adjoint_op = operator(
    "softmax_adjoint",
    "Tensor incoming, Tensor result, Tensor? x, bool by_weights, str form, int plan",
    ROWS,
    "(Tensor, Tensor)",
    _adjoint,
    _room_for_gradients,
)


def _save(ctx: Any, inputs: Any, output: Tensor) -> None:
    x, ctx.form, ctx.plan, *packed = inputs
    ctx.keeps_plan_alive = join_plan(None, ctx.plan)
    ctx.rest = ROWS.pack(unchecked(ROWS.unpack(packed)))[_TENSORS:]
    ctx.by_weights = packed[0] is not None and packed[0].requires_grad
    reads_x = ctx.by_weights or ctx.form == "logsumexp"
    ctx.save_for_backward(output, x if reads_x else None, *packed[:_TENSORS])


def _backward(ctx: Any, incoming: Tensor) -> Any:
    result, x, *tensors = ctx.saved_tensors
    dx, d_weights = _adjoint_op(
        incoming, result, x, ctx.by_weights, ctx.form, ctx.plan, *tensors, *ctx.rest
    )
    return gradients(ctx, dx, None, None, d_weights if ctx.by_weights else None)


_normalize_op.register_autograd(_backward, setup_context=_save)


def _call(form: str, x: Tensor, options: Normalizing) -> Tensor:
    groups, plan = split_plan(options.get("groups"))
    result: Tensor = _normalize_op(x, form, plan, *ROWS.pack({**options, "groups": groups}))
    return result


def softmax(x: Tensor, **options: Unpack[Normalizing]) -> Tensor:
    """As `sporos.softmax`, with gradients by `x` and the weights."""
    return _call("softmax", x, options)


def log_softmax(x: Tensor, **options: Unpack[Normalizing]) -> Tensor:
    """As `sporos.log_softmax`, with gradients by `x` and the weights."""
    return _call("log_softmax", x, options)


def logsumexp(x: Tensor, **options: Unpack[Normalizing]) -> Tensor:
    """As `sporos.logsumexp`, with gradients by `x` and the weights."""
    return _call("logsumexp", x, options)
