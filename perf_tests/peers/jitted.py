# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# mypy: allow-untyped-calls
"""A JAX peer whose workloads are compiled side by side."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax

from peers.peer import Candidate, Job


class Jitted:
    def __init__(self, job: Job, compile_one: Callable[[dict[str, Any]], Candidate]) -> None:
        self.version = str(jax.__version__)
        jax.config.update("jax_platforms", "cpu" if job.on_host else "cuda")
        jax.devices()
        with ThreadPoolExecutor(max_workers=4) as pool:
            self.compiled = list(pool.map(compile_one, job.workloads))

    def candidates(self) -> Iterator[Candidate]:
        return iter(self.compiled)
