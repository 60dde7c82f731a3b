# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Registers operators whose last arguments are the options of a Sporos call."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch.autograd import forward_ad

from .._indexing import Plan
from .._libraries import NO_FORWARD_MODE


class Options:
    """The options that an operator takes, as names with their types in a schema."""

    def __init__(self, **types: str) -> None:
        self.names = tuple(types)
        self.schema = ", ".join(f"{kind}? {name}" for name, kind in types.items())

    def pack(self, given: Mapping[str, Any]) -> list[Any]:
        """From keywords to an operator's arguments. Every call passes through here."""
        if forward_ad._current_level >= 0:  # A custom operator would drop the tangents.
            raise NotImplementedError(NO_FORWARD_MODE)
        for name in given:
            if name not in self.names:
                raise TypeError(f"sporos: unexpected keyword argument '{name}'")
        return [given.get(name) for name in self.names]

    def unpack(self, packed: Sequence[Any]) -> Any:
        """And back. Unless `reproducible` is given, sums follow PyTorch's own switch."""
        options = dict(zip(self.names, packed, strict=True))
        if options.get("reproducible", False) is None and options.get("op") != "prod":
            options["reproducible"] = torch.are_deterministic_algorithms_enabled()
        return options


def operator(
    name: str,
    arguments: str,
    options: Options,
    returns: str,
    kernel: Callable[..., Any],
    fake: Callable[..., Any],
) -> Any:
    """Defines `torch.ops.sporos.<name>`. `fake` gives its results without their values."""
    schema = f"({arguments}, {options.schema}) -> {returns}"
    defined = torch.library.custom_op(f"sporos::{name}", kernel, mutates_args=(), schema=schema)
    defined.register_fake(fake)
    return defined


def unchecked(options: Any) -> Any:
    """The options for a backward pass, whose indices the forward one has checked."""
    return {**options, "bounds": "skip"} if options["bounds"] in (None, "check") else options


def split_plan(indices: Any) -> tuple[Any, int]:
    """An operator takes indices as a tensor and 0, and a plan as None and its number."""
    return (None, indices._number) if isinstance(indices, Plan) else (indices, 0)


def join_plan(indices: Any, number: int) -> Any:
    if number == 0:
        return indices
    plan = Plan._by_number.get(int(number))
    if plan is None:
        raise ValueError("sporos: a plan was freed while a compiled graph still used it")
    return plan


def gradients(ctx: Any, *leading: Any) -> tuple[Any, ...]:
    """What a backward function returns: these, and None for each of the other arguments."""
    return (*leading, *[None] * (len(ctx.needs_input_grad) - len(leading)))


def room(like: Any, is_wanted: bool, model: Any) -> Any:
    """An uninitialised gradient of `like`. An operator returns an empty tensor in place of None."""
    return torch.empty_like(like) if is_wanted else model.new_empty(0)
