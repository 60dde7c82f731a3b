# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""What `comparison.cli` needs of a part."""

import json
import os

from comparison.chart import Chart, Series
from comparison.indexing import cliffs, workloads
from comparison.results import Results
from comparison.run_peers import Task
from comparison.table import Table, number

DETERMINISTIC_XLA = (
    "--xla_gpu_deterministic_ops=true --xla_gpu_enable_scatter_determinism_expander=true"
)


def groups() -> list[str]:
    return ["indexing", "neighbourhood", "sweep"]


def peer_tasks(results: Results) -> list[Task]:
    described = [
        json.loads(case.label)
        for name, case in results.cases.items()
        if name.startswith("indexing/") and case.label
    ]
    tasks = [
        Task("PyTorch", "peers.indexing.torch_eager", described),
        Task("JAX", "peers.indexing.jax_jit", described),
    ]
    if results.machine.on_host:
        # torch.compile is left out: on a CPU it takes minutes to build these kernels.
        return [*tasks, Task("NumPy", "peers.indexing.numpy_eager", described)]
    # XLA's fast deterministic scatter is made for scalar updates.
    scalars = [workload for workload in described if workload["width"] == 1]
    flags = {"XLA_FLAGS": f"{os.environ.get('XLA_FLAGS', '')} {DETERMINISTIC_XLA}".strip()}
    tasks.append(Task("JAX", "peers.indexing.jax_deterministic", scalars, flags))
    # torch.compile takes seconds for each shape, on one core.
    shards = min(max((os.cpu_count() or 1) // 2, 1), 6)
    for shard in range(shards):
        tasks.append(Task("PyTorch", "peers.indexing.torch_compiled", described[shard::shards]))
    return tasks


def tables(results: Results) -> list[Table]:
    return workloads.tables(results) + cliffs.tables(results)


def charts(results: Results) -> list[Chart]:
    rows = [row for row in workloads.measured(results) if row.ms("scatter_add")]
    if not rows:
        return []

    def ours(label: str, style: str, variant: str) -> Series:
        return Series(label, style, [row.ms(variant) for row in rows])

    def peer(library: str) -> Series:
        times = [results.peer_ms(row.case("scatter_add"), [library]) for row in rows]
        return Series(f"{library}, best call", library, times)

    series = [
        ours("Sporos", "ours", "scatter_add"),
        ours("Sporos with a plan", "ours, variant", "plan"),
        *map(peer, ("PyTorch", "JAX", "NumPy")),
        ours("Kokkos::atomic_add loop", "by hand", "plain_atomic"),
        ours("ScatterView", "by hand, variant", "plain_scatter_view"),
        # A call that is all launch has no floor worth drawing.
        Series(
            "floor", "floor", [None if r.launch_bound else r.floor("scatter_add") for r in rows]
        ),
    ]
    remarks = [number(row.speedup()) if row.speedup() else "" for row in rows]
    title = f"scatter_add on {results.machine.device}"
    names = [row.name for row in rows]
    return [Chart("scatter_add", title, names, series, "speed-up over the best peer", remarks)]
