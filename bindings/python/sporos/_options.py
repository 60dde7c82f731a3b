# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The keyword arguments of each family of calls. None stands for an option's default."""

from typing import TYPE_CHECKING, Literal, TypeAlias, TypedDict

from ._calls import Array

if TYPE_CHECKING:
    from ._indexing import Plan

Operation: TypeAlias = Literal["sum", "prod", "min", "max", "mean", "last"]
Bounds: TypeAlias = Literal["check", "skip", "clamp", "wrap"]
Strategy: TypeAlias = Literal["automatic", "atomic", "cached", "duplicated", "sorted"]


class Selecting(TypedDict, total=False):
    axis: int | None
    select: Literal["slices", "along", "points"] | None
    bounds: Bounds | None
    one_based: bool


class Adding(Selecting, total=False):
    strategy: Strategy | None
    reproducible: bool


class Scattering(Adding, total=False):
    include_old: bool | None


class Normalizing(TypedDict, total=False):
    axis: int | None
    scale: float | None
    mask: Array | None
    weights: Array | None
    segments: Array | None
    groups: "Array | Plan | None"
    group_count: int | None
    bounds: Bounds | None
    one_based: bool


class Sampling(TypedDict, total=False):
    filter: Literal["linear", "nearest", "cubic", "bspline2", "bspline3"] | None
    border: Literal["clamp", "zero", "wrap", "reflect", "symmetric"] | None
    coordinates: Literal["pixel", "texel", "unit", "edges", "centers"] | None
    cubic_a: float | None
    weights: Array | None
    origin: Array | None
    spacing: Array | None
    bounds: Bounds | None
    one_based: bool
    strategy: Strategy | None
    reproducible: bool
