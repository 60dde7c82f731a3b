# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The functions of `sporos` as PyTorch operators: out of place, with autograd, and compilable.

>>> y = sporos.torch.scatter_add(torch.zeros(3), torch.tensor([2, 0, 2]), v)
>>> y.sum().backward()

They take the options of their namesakes, with tensors for all arrays. `gather` and a `scatter_add`
that includes the old values can be differentiated any number of times, and the rest once. The
operators themselves are in `torch.ops.sporos`.
"""

from .._indexing import Plan, make_plan
from ._indexing import gather, scatter, scatter_add
from ._sampling import deposit, sample
from ._softmax import log_softmax, logsumexp, softmax

__all__ = [
    "Plan",
    "deposit",
    "gather",
    "log_softmax",
    "logsumexp",
    "make_plan",
    "sample",
    "scatter",
    "scatter_add",
    "softmax",
]
