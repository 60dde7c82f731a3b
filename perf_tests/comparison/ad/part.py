# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""What `comparison.cli` needs of a part."""

import json

from comparison.chart import Chart
from comparison.results import Results
from comparison.run_peers import Task
from comparison.table import NOTHING, Row, Table, judged, judged_speedup, number, peer_cell, ratio
from comparison.targets import TARGETS, time_target

GOALS = TARGETS["ad"]
WITH_PEERS = (
    "neo-hookean/gradient",
    "neo-hookean/hvp",
    "neo-hookean/hessian",
    "where/gradient",
    "stretch/gradient",
    "hencky/gradient",
    "hencky/hessian",
    "hexahedra/gradient",
    "hexahedra/hvp",
    "hexahedra-24/hessian",
    "ten-nodes/gradient",
    "euler/residual",
    "euler/tangent",
    "euler/adjoint",
    "euler/jacobian",
    "lennard-jones/gradient",
    "weights/gradient",
    "neural/gradient",
    "neural/training",
)
WITH_TORCH = ("ad/neo-hookean/gradient", "ad/neural/gradient", "ad/neural/training")


def groups() -> list[str]:
    return ["ad", "ad_near"]


def peer_tasks(results: Results) -> list[Task]:
    names = (f"ad/{name}" for name in WITH_PEERS)
    described = [json.loads(results.cases[name].label) for name in names if name in results.cases]
    for_torch = [w for w in described if w["case"] in WITH_TORCH]
    return [
        Task("PyTorch", "peers.ad.torch_autograd", for_torch),
        Task("JAX", "peers.ad.jax_jit", described),
    ]


def row_of(results: Results, case: str) -> Row:
    name = case.removeprefix("ad/")
    goal = GOALS.get(name, {})
    target = time_target(results.machine, goal["ms"]) if "ms" in goal else None
    peer_case = case.replace("ad/if/", "ad/where/").replace("/plan", "/gradient")
    on_gpu = not results.machine.on_host
    return {
        "Case": name,
        "Target": number(target),
        "Sporos": judged(results.ms(case), target),
        "Beside": goal.get("beside", "-"),
        "Times that": judged(
            ratio(results.ms(case), results.ms(f"ad/{goal.get('beside')}")),
            goal.get("times") if on_gpu else None,
        ),
        "Best peer": peer_cell(results, peer_case),
        "Speed-up": judged_speedup(
            ratio(results.peer_ms(peer_case), results.ms(case)),
            goal.get("speedup") if on_gpu else 1,
        ),
        "Registers": number(results.cases[case].registers or None),
        "Local bytes": number(results.cases[case].local_bytes or None),
    }


def neighbour_row(results: Results, name: str) -> Row:
    def cell(case: str) -> str:
        if case not in results.cases:
            return NOTHING
        relative = ratio(results.slowdown(case), results.slowdown(f"ad/{name}"))
        return f"{judged(relative, GOALS['neighbour_to_base'])} ({number(results.ms(case))})"

    changes = ("odd", "unaligned", "int64", "left")
    return {"Case": name} | {change: cell(f"ad_near/{name}/{change}") for change in changes}


def tables(results: Results) -> list[Table]:
    note = (
        "A peer is timed only if its gradient agrees with that of Sporos to 1e-12, and its second"
        " derivatives to 1e-10. Local bytes show a tape that did not stay in registers."
    )
    rows = [row_of(results, case) for case in results.cases if case.startswith("ad/")]
    changed = [family.removeprefix("ad_near/") for family in results.families("ad_near/")]
    return [
        Table("Automatic differentiation", note, rows),
        Table(
            "Automatic differentiation: changed calls",
            "Time a byte, over that of the plain call; ms in brackets.",
            [neighbour_row(results, name) for name in changed],
        ),
    ]


def charts(_results: Results) -> list[Chart]:
    return []
