# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""What differs between array libraries: how to export an array, make one, and find its stream."""

import functools
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

Stream = tuple[int, int, object]
"""The number of a GPU, the address of a stream on it, and what keeps that stream alive."""

NO_FORWARD_MODE = "sporos: no call works under forward-mode differentiation"


class Library:
    """NumPy, which also stands for lists and numbers."""

    def export(self, array: Any) -> Any:
        """What `_core` takes through DLPack. It need not order any stream."""
        return self.coerce(array)

    def coerce(self, array: Any) -> Any:
        """Something that has a shape and a type."""
        if type(array) is np.ndarray:
            return array
        if hasattr(array, "filled"):
            raise TypeError("sporos: a masked array would lose its mask; pass its filled()")
        if isinstance(array, tuple):
            raise TypeError(
                "sporos: a tuple is no array. For A[I, J], stack I and J on a last axis, and pass "
                "select='points'"
            )
        return np.zeros(0, int) if isinstance(array, list) and not array else np.asarray(array)

    def lasting(self, array: Any) -> Any:
        """The same memory, for a plan or a stack to describe."""
        return array

    def places(self, members: Sequence[Any]) -> object:
        """Checks a stack's members for a call. The result changes if their memory has moved."""
        return None

    def will_write(self, array: Any) -> None:
        """Raises unless `array` may be an output."""
        if not isinstance(array, np.ndarray):
            raise TypeError(f"sporos: an output cannot be of type {type(array).__name__}")
        if not array.flags.writeable:
            raise ValueError("sporos: an output is read-only")

    def stream(self, array: Any) -> Stream | None:
        """The current stream where the array is, or None on the host."""
        return None

    def empty(self, like: Any, shape: Sequence[int], dtype: Any) -> Any:
        return np.empty(shape, dtype)

    def empty_like(self, like: Any) -> Any:
        return np.empty_like(like)

    def sample_type(self, dtype: Any) -> Any:
        """The narrowest floating-point type that holds pixels of that type."""
        return dtype if dtype.kind in "fc" else np.result_type(dtype, np.float32)


class Foreign(Library):
    """Any other library with DLPack. Its arrays may be immutable, so they are only read."""

    def export(self, array: Any) -> Any:
        return array

    def coerce(self, array: Any) -> Any:
        return np.from_dlpack(array) if array.__dlpack_device__()[0] == 1 else array

    def stream(self, array: Any) -> Stream | None:
        if array.__dlpack_device__()[0] == 1:
            return None
        raise TypeError("sporos: on a GPU, the first array must be one of PyTorch or CuPy")


class CuPy(Library):
    def __init__(self) -> None:
        self.cupy: Any = sys.modules["cupy"]

    def export(self, array: Any) -> Any:
        return array.__dlpack__(stream=-1)

    def coerce(self, array: Any) -> Any:
        return array

    def will_write(self, array: Any) -> None:
        pass

    def stream(self, array: Any) -> Stream | None:
        gpu = array.data.device_id
        stream = self.cupy.cuda.get_current_stream(gpu)
        return gpu, stream.ptr, stream

    def empty(self, like: Any, shape: Sequence[int], dtype: Any) -> Any:
        with like.device:
            return self.cupy.empty(shape, dtype)

    def empty_like(self, like: Any) -> Any:
        with like.device:
            return self.cupy.empty_like(like)


class Torch(Library):
    def __init__(self) -> None:
        self.torch: Any = sys.modules["torch"]
        self.to_dlpack = self.torch.utils.dlpack.to_dlpack
        self.forward_ad = self.torch.autograd.forward_ad
        self.increment_version = self.torch.autograd.graph.increment_version

    def refuse_derivatives(self, array: Any) -> None:
        if self.forward_ad._current_level >= 0:
            raise NotImplementedError(NO_FORWARD_MODE)
        if array.requires_grad and self.torch.is_grad_enabled():
            raise ValueError(
                "sporos: a tensor requires a gradient; call sporos.torch, or detach() the tensor"
            )

    def lasting(self, array: Any) -> Any:
        return array.detach()

    def places(self, members: Sequence[Any]) -> object:
        for member in members:
            self.refuse_derivatives(member)
            if member.is_conj() or member.is_neg():
                raise ValueError("sporos: a member of a stack is a conjugated or negated view")
        return [(member.data_ptr(), member.shape, member.stride()) for member in members]

    def export(self, array: Any) -> Any:
        self.refuse_derivatives(array)
        # DLPack has no place for a conjugation or a negation that is still to be done.
        if array.is_conj() or array.is_neg():
            array = array.resolve_conj().resolve_neg()
        return self.to_dlpack(array)

    def coerce(self, array: Any) -> Any:
        return array

    def will_write(self, array: Any) -> None:
        if array.is_conj() or array.is_neg():
            raise ValueError("sporos: an output is a conjugated or negated view")
        self.increment_version(array)  # so that autograd notices if it had saved the old values

    def stream(self, array: Any) -> Stream | None:
        if not array.is_cuda:
            return None
        gpu = array.get_device()
        return gpu, self.torch._C._cuda_getCurrentRawStream(gpu), None

    def empty(self, like: Any, shape: Sequence[int], dtype: Any) -> Any:
        return like.new_empty(shape, dtype=dtype)

    def empty_like(self, like: Any) -> Any:
        return self.torch.empty_like(like)

    def sample_type(self, dtype: Any) -> Any:
        if dtype.is_floating_point or dtype.is_complex:
            return dtype
        return self.torch.float32 if dtype.itemsize <= 2 else self.torch.float64


NUMPY = Library()
FOREIGN = Foreign()
_BY_MODULE: dict[str, Callable[[], Library]] = {
    "numpy": lambda: NUMPY,
    "torch": functools.cache(Torch),
    "cupy": functools.cache(CuPy),
}
_BY_TYPE: dict[type, Library] = {}


def _library_for(kind: type) -> Library:
    for base in kind.__mro__:
        make = _BY_MODULE.get(base.__module__.partition(".")[0])
        if make is not None:
            return make()
    return FOREIGN if hasattr(kind, "__dlpack__") else NUMPY


def library_of(array: object) -> Library:
    """Only a library that the program has imported is ever used."""
    return _BY_TYPE.get(type(array)) or _BY_TYPE.setdefault(type(array), _library_for(type(array)))
