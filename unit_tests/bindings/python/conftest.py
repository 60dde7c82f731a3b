# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""A test that takes `library` runs on each array library that is installed and can be served."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pytest

import sporos


@dataclass
class Library:
    make: Callable[[Any], Any]
    read: Callable[[Any], Any]

    def __call__(self, values: Any) -> Any:
        """A new array with those values."""
        return self.make(np.array(values))


@pytest.fixture(params=["numpy", "torch-cpu", "torch-cuda", "cupy"])
def library(request: pytest.FixtureRequest) -> Library:
    name, _, device = request.param.partition("-")
    if (device == "cuda" or name == "cupy") and sporos.backend != "Cuda":
        pytest.skip("this build has no GPU")
    module = pytest.importorskip(name)
    if name == "torch":
        return Library(
            lambda array: module.from_numpy(array).to(device), lambda array: array.cpu().numpy()
        )
    return Library(module.asarray, module.asnumpy if name == "cupy" else np.asarray)
