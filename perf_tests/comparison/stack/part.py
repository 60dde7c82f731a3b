# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""What `comparison.cli` needs of a part."""

import json

from comparison.chart import Chart
from comparison.results import Results
from comparison.run_peers import Task
from comparison.table import Row, Table, judged, judged_speedup, library_cell, number, ratio
from comparison.targets import TARGETS, time_target

GOALS = TARGETS["stack"]
CHANGES = ("which", "which64", "double", "odd", "unaligned", "left")
CALLS = ("sample", "adjoint")


def groups() -> list[str]:
    return ["stack", "stack_near", "stack_replace", "stack_deposit"]


def peer_tasks(results: Results) -> list[Task]:
    cases = results.cases.items()
    table = [json.loads(c.label) for name, c in cases if name.startswith("stack/") and c.label]
    return [
        Task("PyTorch", "peers.stack.torch_eager", table),
        Task("JAX", "peers.stack.jax_jit", table),
    ]


def call_row(results: Results, family: str, call: str) -> Row:
    case, name = f"{family}/{call}", family.split("/")[1]
    target = time_target(results.machine, GOALS["workloads"][name][call])
    by_image = [p.ms for p in results.peer_calls if p.case == case and "by image" in p.call]
    speedup = ratio(results.peer_ms(case), results.ms(case))
    return {
        "Workload": f"{name}, {call}",
        "Floor": number(results.floor_ms(case)),
        "Target": number(target),
        "Sporos": judged(results.ms(case), target),
        "PyTorch": library_cell(results, case, "PyTorch"),
        "PyTorch, by image": number(min(by_image, default=None)),
        "JAX": library_cell(results, case, "JAX"),
        "Speed-up": judged_speedup(speedup, None if target else GOALS["speedup"]),
    }


def kernel_row(results: Results, family: str) -> Row:
    variants = {"`sample`": "sample", "`interpolate`": "interpolate", "`TextureStack`": "texture"}
    return {"Workload": family.split("/")[1]} | {
        title: number(results.ms(f"{family}/{variant}")) for title, variant in variants.items()
    }


def neighbour_row(results: Results, family: str, call: str) -> Row:
    name = family.split("/")[1]
    base = results.slowdown(f"stack/{name}/{call}")
    return {"Workload": f"{name}, {call}"} | {
        c: judged(ratio(results.slowdown(f"{family}/{c}_{call}"), base), GOALS["neighbour_to_base"])
        for c in CHANGES
    }


def replacement_row(results: Results, variant: str) -> Row:
    families = results.families("stack_replace/")
    times = [results.ms(f"{family}/{variant}") for family in families]
    growth = ratio(times[-1], times[0]) if len(times) > 1 else None
    limit = None if variant == "plain_view" else GOALS["replacement_growth"]
    return (
        {"New member": variant}
        | {f"{f.split('/')[1]} slots": number(ms) for f, ms in zip(families, times, strict=True)}
        | {"Growth": judged(growth, limit)}
    )


def deposit_row(results: Results, family: str) -> Row:
    ours, plain = results.ms(f"{family}/deposit"), results.ms(f"{family}/atomic_loop")
    wanted = None if results.machine.on_host else GOALS["deposit_speedup"]
    return {
        "Particles": family.split("/")[1],
        "Floor": number(results.floor_ms(f"{family}/deposit")),
        "`deposit`": number(ours),
        "`Accumulator`": number(results.ms(f"{family}/accumulator")),
        "Atomic loop": number(plain),
        "Speed-up": judged_speedup(ratio(plain, ours), wanted),
    }


def tables(results: Results) -> list[Table]:
    plain, near = results.families("stack/"), results.families("stack_near/")
    return [
        Table(
            "Stacks",
            "The adjoint overwrites both gradients. A peer is timed only if its result agrees.",
            [call_row(results, family, call) for call in CALLS for family in plain],
        ),
        Table(
            "Stacks in a user's kernel",
            "The same samples, from a kernel with one point a thread.",
            [kernel_row(results, family) for family in plain],
        ),
        Table(
            "Stacks: changed calls",
            "Time a byte, over that of the plain call.",
            [neighbour_row(results, family, call) for call in CALLS for family in near],
        ),
        Table(
            "Replacing one member",
            "A member of 32 x 32. One of another size is allocated, and the old one freed;"
            " `plain_view` does only that, among as many Views.",
            [replacement_row(results, v) for v in ("same_size", "other_size", "plain_view")],
        ),
        Table(
            "Deposits",
            "Particles sorted by cell, with `bspline2` in three dimensions.",
            [deposit_row(results, family) for family in results.families("stack_deposit/")],
        ),
    ]


def charts(_results: Results) -> list[Chart]:
    return []
