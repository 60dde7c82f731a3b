# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""What `comparison.cli` needs of a part."""

import json
import os
from typing import Any

from comparison.chart import Chart, Series
from comparison.results import Results
from comparison.run_peers import Task
from comparison.softmax import workloads
from comparison.table import Table, number


def groups() -> list[str]:
    return ["softmax", "softmax_near", "softmax_lengths"]


def described(results: Results, group: str) -> list[dict[str, Any]]:
    cases = results.cases.items()
    return [json.loads(case.label) for name, case in cases if name.startswith(f"{group}/")]


def peer_tasks(results: Results) -> list[Task]:
    table = described(results, "softmax")
    if results.machine.on_host:
        table = [workload for workload in table if workload["dtype"] == "float32"]
    tasks = [
        Task("PyTorch", "peers.softmax.torch_eager", table),
        Task("PyTorch", "peers.softmax.torch_eager", described(results, "softmax_lengths")),
    ]
    if results.machine.on_host:
        return tasks
    # Compiling takes seconds for each shape, on one core.
    shards = min(max((os.cpu_count() or 1) * 3 // 4, 1), 12)
    for shard in range(shards):
        part = table[shard * len(table) // shards : (shard + 1) * len(table) // shards]
        tasks.append(Task("PyTorch", "peers.softmax.torch_compiled", part))
    return [*tasks, Task("JAX", "peers.softmax.jax_jit", table)]


def tables(results: Results) -> list[Table]:
    return workloads.tables(results)


def charts(results: Results) -> list[Chart]:
    names = [f"{family}/forward" for family in results.families("softmax/")]
    cases = [case for case in names if case in results.cases]
    if not cases:
        return []
    series = [
        Series("Sporos", "ours", [results.ms(case) for case in cases]),
        *(
            Series(f"{library}, best call", library, [results.peer_ms(c, [library]) for c in cases])
            for library in ("PyTorch", "JAX")
        ),
        Series("floor", "floor", [results.floor_ms(case) for case in cases]),
    ]
    speedups = [workloads.speedup(results, case) for case in cases]
    remarks = [number(speedup) if speedup else "" for speedup in speedups]
    rows = [case.split("/")[1] for case in cases]
    title = f"softmax on {results.machine.device}"
    return [Chart("softmax", title, rows, series, "speed-up over the best peer", remarks)]
