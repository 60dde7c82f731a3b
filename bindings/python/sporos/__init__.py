# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Scatter, gather, softmax and image sampling on NumPy, PyTorch and CuPy arrays, with adjoints.

>>> a = numpy.zeros(3)
>>> sporos.scatter_add(a, [2, 0, 2], [1.0, 2.0, 3.0])
>>> a
array([2., 0., 4.])

Host arrays run on the host, and GPU arrays on their library's current stream.
A call that raises has written nothing. `sporos.torch` has these functions with autograd.
"""

import importlib
from typing import TYPE_CHECKING

from . import _core
from ._indexing import (
    Plan,
    gather,
    gather_adjoint,
    make_plan,
    scatter,
    scatter_add,
    scatter_adjoint,
)
from ._sampling import Stack, deposit, deposit_adjoint, sample, sample_adjoint
from ._softmax import (
    log_softmax,
    log_softmax_adjoint,
    logsumexp,
    logsumexp_adjoint,
    softmax,
    softmax_adjoint,
)

__all__ = [
    "Plan",
    "Stack",
    "backend",
    "deposit",
    "deposit_adjoint",
    "gather",
    "gather_adjoint",
    "log_softmax",
    "log_softmax_adjoint",
    "logsumexp",
    "logsumexp_adjoint",
    "make_plan",
    "release_temporaries",
    "sample",
    "sample_adjoint",
    "scatter",
    "scatter_add",
    "scatter_adjoint",
    "softmax",
    "softmax_adjoint",
]

__version__: str = _core.version

backend: str = _core.backend
"""The default back end of the Kokkos that the package was built on, such as "OpenMP" or "Cuda"."""


def release_temporaries() -> None:
    """Frees the memory that earlier calls have left for later ones: at most 1 GiB a device."""
    _core.release_temporaries()


if TYPE_CHECKING:
    from . import torch as torch
else:

    def __getattr__(name: str) -> object:
        if name == "torch":
            return importlib.import_module(".torch", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
