# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""What a peer's module provides: `create(job) -> Peer`, which also does its compiling."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from peers.timing import Action


@dataclass(frozen=True)
class Job:
    module: str
    workloads: list[dict[str, Any]]  # as the C++ cases describe them
    on_host: bool
    threads: int
    budget_ms: int


@dataclass(frozen=True)
class Trial:
    call: Action
    fence: Action
    is_right: Callable[[], bool]  # makes one call on fresh inputs, which is also the warm-up
    restore: Action | None = None  # must precede each call, and is not counted


@dataclass(frozen=True)
class Candidate:
    """One way to do the work of the C++ case `case`. Setting it up may fail, like the call."""

    case: str
    name: str
    set_up: Callable[[], Trial]


class Peer(Protocol):
    version: str

    def candidates(self) -> Iterator[Candidate]:
        """Each is timed before the next is drawn, so one workload is in memory at a time."""
        ...
