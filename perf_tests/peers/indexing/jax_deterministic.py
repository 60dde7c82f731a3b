# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""JAX's deterministic scatter. Its XLA_FLAGS hold for a whole process, so it has its own."""

from peers.indexing.jax_jit import Jitted, add
from peers.peer import Job, Peer


def create(job: Job) -> Peer:
    return Jitted(job, {"reproducible": ("at.add", add)})
