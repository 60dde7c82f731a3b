# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Prints the cost of a call from Python, and on a GPU the times of `sporos.torch` beside PyTorch's.

It needs PyTorch, and on a GPU also CuPy and PyG. Each result is compared with the peer's first.
"""

import statistics
import time
import timeit
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

import sporos
import sporos.torch

Calls = dict[str, Callable[[], Any]]


def call_cost(name: str, convert: Callable[[Any], Any]) -> None:
    """The scatter of call_cost.cpp."""
    a, indices, v = convert(np.zeros(8)), convert(np.ones(8, np.int32)), convert(np.zeros(8))
    calls = {"sporos": sporos.scatter_add}
    if isinstance(a, torch.Tensor):
        calls["sporos.torch"] = sporos.torch.scatter_add  # type: ignore[assignment, unused-ignore]
    for label, call in calls.items():
        names = {"call": call, "a": a, "indices": indices, "v": v}
        seconds = min(timeit.repeat("call(a, indices, v)", globals=names, number=500, repeat=15))
        print(f"{name}, {label}: {seconds / 500 * 1e6:.2f} us a call")


def milliseconds(call: Callable[[], Any]) -> float:
    """The median of up to 15 calls, each with a wait for the GPU."""
    times: list[float] = []
    while len(times) < 15 and (len(times) < 3 or sum(times) < 0.3):
        torch.cuda.synchronize()
        start = time.perf_counter()
        call()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e3


def deterministically(call: Callable[[], Any]) -> Any:
    torch.use_deterministic_algorithms(True)
    try:
        return call()
    finally:
        torch.use_deterministic_algorithms(False)


def scatters(indices: torch.Tensor, rows: int, *width: int) -> Calls:
    a = torch.zeros(rows, *width, device="cuda")
    v = torch.randint(-1, 2, (len(indices), *width), device="cuda").float()  # Their sums are exact.
    plan = sporos.make_plan(a, indices)
    return {
        "index_add_": lambda: a.clone().index_add_(0, indices, v),
        "deterministic": lambda: deterministically(lambda: a.clone().index_add_(0, indices, v)),
        "sporos": lambda: sporos.torch.scatter_add(a, indices, v),
        "skip": lambda: sporos.torch.scatter_add(a, indices, v, bounds="skip"),
        "reproducible": lambda: sporos.torch.scatter_add(a, indices, v, reproducible=True),
        "plan": lambda: sporos.torch.scatter_add(a, plan, v),
    }


def edge_softmaxes(groups: torch.Tensor, nodes: int, is_sorted: bool) -> Calls:
    from torch_geometric.utils import softmax

    x = torch.randn(len(groups), 8, device="cuda")
    if is_sorted:
        offsets = torch.searchsorted(groups, torch.arange(nodes + 1, device="cuda"))
        return {
            "PyG by index": lambda: softmax(x, groups, num_nodes=nodes),
            "PyG by ptr": lambda: softmax(x, ptr=offsets),
            "sporos": lambda: sporos.torch.softmax(x, segments=offsets),
        }
    plan = sporos.make_plan(x.new_empty(nodes), groups)
    return {
        "PyG": lambda: softmax(x, groups, num_nodes=nodes),
        "sporos": lambda: sporos.torch.softmax(x, groups=groups, group_count=nodes),
        "plan": lambda: sporos.torch.softmax(x, groups=plan),
    }


def workloads() -> Iterator[tuple[str, Calls]]:
    def uniform(count: int, rows: int) -> torch.Tensor:
        return torch.randint(rows, (count,), device="cuda")

    zipf = (2 ** (24 * torch.rand(2**26, device="cuda", dtype=torch.float64))).long() - 1
    yield "2^26 into 256", scatters(uniform(2**26, 256), 256)
    yield "2^26 into 2^24, Zipf", scatters(zipf, 2**24)
    yield "2^26 into 2^24", scatters(uniform(2**26, 2**24), 2**24)
    yield "2^22 rows of 64 into 2^18", scatters(uniform(2**22, 2**18), 2**18, 64)
    yield "2^12 into 2^8", scatters(uniform(2**12, 2**8), 2**8)
    edges = uniform(2**22, 2**18)
    yield "softmax, 2^22 x 8 in 2^18 groups", edge_softmaxes(edges, 2**18, False)
    yield "the same, sorted", edge_softmaxes(edges.sort().values, 2**18, True)


def main() -> None:
    torch.manual_seed(0)
    call_cost("NumPy", np.asarray)
    call_cost("PyTorch on the host", torch.from_numpy)
    if sporos.backend != "Cuda":
        return
    import cupy

    print(torch.cuda.get_device_name(), "with PyTorch", torch.__version__)
    call_cost("CuPy", cupy.asarray)
    call_cost("PyTorch on the GPU", lambda array: torch.from_numpy(array).cuda())
    for name, calls in workloads():
        first, *others = (call() for call in calls.values())
        for other in others:
            torch.testing.assert_close(other, first)
        times = (f"{label} {milliseconds(call):.3f}" for label, call in calls.items())
        print(f"{name} (ms):", ", ".join(times), flush=True)


if __name__ == "__main__":
    main()
