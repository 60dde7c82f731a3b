# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The softmax tables."""

import statistics

from comparison.results import Results
from comparison.table import Row, Table, judged, judged_speedup, number, peer_cell, ratio
from comparison.targets import TARGETS, time_target

GOALS = TARGETS["softmax"]
TITLES = {
    "forward": "Softmax",
    "adjoint": "Softmax: the adjoint, with `overwrite`",
    "bfloat16": "Softmax in bfloat16",
    "bfloat16_adjoint": "Softmax in bfloat16: the adjoint",
}
AIMS = {
    "log_softmax": None,
    **dict.fromkeys(("unaligned", "odd", "double", "left"), GOALS["neighbour_to_base"]),
    **dict.fromkeys(("mask", "weights", "log_mask", "log_weights"), GOALS["selection_to_base"]),
    "no_scratch": None,
}


def speedup(results: Results, case: str) -> float | None:
    return ratio(results.peer_ms(case), results.ms(case))


def row_of(results: Results, case: str) -> Row:
    group, name, variant = case.split("/")
    factor = {"forward": 1, "adjoint": GOALS["adjoint_to_forward"]}.get(variant)
    target = None
    if group == "softmax" and factor:
        target = time_target(results.machine, factor * GOALS["workloads"][name])
    return {
        "Workload" if group == "softmax" else "Length": name,
        "Floor": number(results.floor_ms(case)),
        "Target": number(target),
        "Sporos": judged(results.ms(case), target),
        "Best peer": peer_cell(results, case),
        "Speed-up": judged_speedup(speedup(results, case), None if target else GOALS["speedup"]),
    }


def variant_table(results: Results, variant: str) -> Table:
    cases = [f"{family}/{variant}" for family in results.families("softmax/")]
    note = "A peer is timed only if its result agrees with that of Sporos."
    if speedups := [value for case in cases if (value := speedup(results, case))]:
        wanted = GOALS["host_mean_speedup"] if results.machine.on_host else None
        mean = judged_speedup(statistics.geometric_mean(speedups), wanted)
        note += f" Geometric mean of the speed-ups: {mean}."
    return Table(TITLES[variant], note, [row_of(results, c) for c in cases if c in results.cases])


def neighbour_row(results: Results, family: str) -> Row:
    name = family.split("/")[1]
    base = results.slowdown(f"softmax/{name}/forward")
    return {"Workload": name} | {
        change: judged(ratio(results.slowdown(f"{family}/{change}"), base), aim)
        for change, aim in AIMS.items()
    }


def tables(results: Results) -> list[Table]:
    neighbours = [neighbour_row(results, family) for family in results.families("softmax_near/")]
    lengths = [row_of(results, f"{f}/forward") for f in results.families("softmax_lengths/")]
    return [
        *(variant_table(results, variant) for variant in TITLES),
        Table("Softmax: changed calls", "Time a byte, over that of the plain call.", neighbours),
        Table("Softmax by row length", "Against PyTorch's eager kernels.", lengths),
    ]
