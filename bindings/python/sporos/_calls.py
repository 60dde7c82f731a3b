# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Hands the arrays of one call to `_core`, on the right stream."""

import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

from . import _core
from ._libraries import NUMPY, Library, Stream, library_of

Array: TypeAlias = Any
"""An array of NumPy, PyTorch or CuPy. An input may also be a number, a list or any exporter of
DLPack."""

Result = TypeVar("Result")

_ARRAY_OPTIONS = frozenset(
    ["weights", "d_weights", "x", "mask", "segments", "groups", "origin", "spacing"]
)
_MOST_CONTEXTS = 64
_LEGACY_STREAM = 1  # DLPack's number for stream 0


class Handle:
    """A plan or a stack: it stands where an array does."""

    _handle: object
    _members: Sequence[Array] = ()

    def _current(self) -> object:
        """What `_core` takes."""
        return self._handle


class _Contexts(threading.local):
    """Making a context takes long, so each thread keeps those of its last streams."""

    def __init__(self) -> None:
        self.by_stream: dict[tuple[int, int], _core.Context] = {}

    def on(self, stream: Stream) -> _core.Context:
        context = self.by_stream.get(stream[:2])
        if context is None:
            if len(self.by_stream) >= _MOST_CONTEXTS:
                del self.by_stream[next(iter(self.by_stream))]
            context = self.by_stream[stream[:2]] = _core.make_context(*stream)
        return context


_contexts = _Contexts()


def coerce(array: Array) -> tuple[Library, Array]:
    """The library of an input, and the input as something with a shape and a type."""
    library = library_of(array)
    return library, library.coerce(array)


def _order_members(members: Sequence[Array], stream: Stream, strangers: list[Array]) -> None:
    """Makes `stream` wait for the library of a stack, if that is at work on another."""
    own = library_of(members[0]).stream(members[0])
    if own is None or own[:2] != stream[:2]:
        _export_other(members[0], stream, strangers)


def _export_other(array: Array, stream: Stream | None, strangers: list[Array]) -> object:
    """Exports what is not of the call's own library. One on a GPU is added to `strangers`."""
    if array is None:
        return None
    if isinstance(array, Handle):
        if stream is not None and array._members:
            _order_members(array._members, stream, strangers)
        return array._current()
    library = library_of(array)
    if stream is None or library is NUMPY or array.__dlpack_device__()[0] in (1, 3):
        return library.export(array)
    strangers.append(array)
    return array.__dlpack__(stream=stream[1] or _LEGACY_STREAM)


def run(
    function: Callable[[_core.Context | None, list[Any], dict[str, Any]], Result],
    outputs: Sequence[Array],
    inputs: Sequence[Array],
    options: Mapping[str, Any],
) -> Result:
    """Calls `function` on the current stream of the library that the first array belongs to."""
    arrays = [*outputs, *inputs]
    first = None
    for first in arrays:
        if isinstance(first, Handle):
            first = first._members[0] if first._members else None
        if first is not None:
            break
    kind = type(first) if first is not None else None
    library = library_of(first)
    stream = library.stream(first)

    strangers: list[Array] = []
    export = library.export
    exported = [
        export(each) if type(each) is kind else _export_other(each, stream, strangers)
        for each in arrays
    ]
    settings = dict(options)
    if not _ARRAY_OPTIONS.isdisjoint(options):
        for name in _ARRAY_OPTIONS.intersection(options):
            each = options[name]
            settings[name] = (
                export(each) if type(each) is kind else _export_other(each, stream, strangers)
            )
        outputs = [*outputs, options.get("d_weights")]
    for output in outputs:
        if isinstance(output, Handle):
            for member in output._members:
                library_of(member).will_write(member)
        elif output is not None:
            library_of(output).will_write(output)

    if stream is None:
        return function(None, exported, settings)
    context = _contexts.on(stream)
    result = function(context, exported, settings)
    if strangers:  # Their libraries do not know of this stream, and might reuse their memory.
        context.synchronize()
    return result
