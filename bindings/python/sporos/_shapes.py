# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The shapes of results. Arguments that do not fit get any shape, since the call refuses them."""

from collections.abc import Sequence

Shape = tuple[int, ...]


def _from_start(axis: int, rank: int) -> int:
    return axis + rank if axis < 0 else axis


def selection(
    table: Sequence[int], indices: Sequence[int], axis: int | None, select: str | None
) -> Shape:
    """Of what indices of that shape select from a table."""
    if select == "along":
        return tuple(indices)
    first = _from_start(axis or 0, len(table))
    if select == "points" and indices:
        return (*table[:first], *indices[:-1], *table[first + indices[-1] :])
    return (*table[:first], *indices, *table[first + 1 :])


def sums(x: Sequence[int], axis: int | None, parts: int | None) -> Shape:
    """Of a logsumexp, over whole rows or over that many segments or groups of each."""
    if axis is None:
        axis = -1 if parts is None else 0
    axis = _from_start(axis, len(x))
    return (*x[:axis], *(() if parts is None else (max(parts, 0),)), *x[axis + 1 :])


def samples(image: Sequence[int], coords: Sequence[int], is_weighted: bool) -> Shape:
    """Of the samples of images like that one."""
    points, dimensions = (coords[:-1], coords[-1]) if len(coords) > 1 else (coords, 1)
    channels = image[-1:] if len(image) > dimensions else ()
    return (*(points[:-1] if is_weighted else points), *channels)
