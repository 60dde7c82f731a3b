# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""What `comparison.cli` needs of a part."""

import json

from comparison.chart import Chart
from comparison.results import Results
from comparison.run_peers import Task
from comparison.table import Row, Table, judged, judged_speedup, library_cell, number, ratio
from comparison.targets import TARGETS, time_target

GOALS = TARGETS["expr"]


def groups() -> list[str]:
    return ["expr", "expr_near"]


def peer_tasks(results: Results) -> list[Task]:
    """A process for each workload, since compiling takes seconds on one core."""
    cases = [results.cases.get(f"expr/{name}/sporos") for name in GOALS["workloads"]]
    workloads = [json.loads(case.label) for case in cases if case]
    shards = [workloads] if results.machine.on_host else [[w] for w in workloads]
    modules = {"PyTorch": "peers.expr.torch_calls", "JAX": "peers.expr.jax_jit"}
    return [Task(name, module, shard) for name, module in modules.items() for shard in shards]


def workload_row(results: Results, name: str) -> Row:
    case = f"expr/{name}/sporos"
    goal = GOALS["workloads"].get(name, {})
    target = time_target(results.machine, goal["ms"]) if "ms" in goal else None
    wanted = 1.0 if results.machine.on_host else goal.get("speedup")
    return {
        "Workload": name,
        "Floor": number(results.floor_ms(case)),
        "Target": number(target if case in results.cases else None),
        "Sporos": judged(results.ms(case), target),
        "PyTorch": library_cell(results, case, "PyTorch"),
        "JAX": library_cell(results, case, "JAX"),
        "Speed-up": judged_speedup(ratio(results.peer_ms(case), results.ms(case)), wanted),
    }


def by_hand_row(results: Results, name: str) -> Row:
    ours, theirs = (results.ms(f"expr/{name}/{who}") for who in ("sporos", "by_hand"))
    return {
        "Workload": name,
        "Sporos": number(ours),
        "By hand": number(theirs),
        "Ratio": judged(ratio(ours, theirs), GOALS["to_by_hand"]),
        "Flat `RangePolicy`": number(results.ms(f"expr/{name}/range_policy")),
    }


def neighbour_row(results: Results, name: str) -> Row:
    plain = results.slowdown(f"expr/{name}/sporos")
    cells = {
        change: ratio(results.slowdown(f"expr_near/{name}/{change}"), plain)
        for change in ("left", "unaligned", "odd", "double")
    }
    limit = GOALS["neighbour_to_base"]
    return {"Workload": name} | {change: judged(cell, limit) for change, cell in cells.items()}


def tables(results: Results) -> list[Table]:
    names = [family.split("/")[1] for family in results.families("expr/")]
    by_hand = ("map", "map-matmul", "gemm")
    return [
        Table(
            "Expressions",
            "A peer is timed only if its result agrees with the reference.",
            [workload_row(results, name) for name in names if name not in by_hand],
        ),
        Table(
            "Expressions against code written by hand",
            "For gemm, that is a call of `KokkosBlas::gemm`.",
            [by_hand_row(results, name) for name in by_hand],
        ),
        Table(
            "Expressions: changed calls",
            "Time a byte, over that of the plain call.",
            [neighbour_row(results, name) for name in names],
        ),
    ]


def charts(results: Results) -> list[Chart]:
    return []
