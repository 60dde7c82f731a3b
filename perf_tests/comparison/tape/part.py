# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""What `comparison.cli` needs of a part."""

import json

from comparison.chart import Chart
from comparison.results import Results
from comparison.run_peers import Task
from comparison.table import Row, Table, judged, judged_speedup, library_cell, number, ratio
from comparison.targets import TARGETS

GOALS = TARGETS["tape"]
PASSING = "tape/message-passing/"
STEPS = "tape/elasticity-"


def groups() -> list[str]:
    return ["tape"]


def peer_tasks(results: Results) -> list[Task]:
    case = results.cases.get(PASSING + "by_hand")
    workloads = [json.loads(case.label)] if case else []
    runs = [
        json.loads(c.label) for n, c in results.cases.items() if n.startswith(STEPS) and c.label
    ]
    return [
        Task("PyTorch", "peers.tape.elasticity_torch", runs),
        Task("JAX", "peers.tape.elasticity_jax", runs),
        Task("PyTorch", "peers.tape.message_passing_torch", workloads),
        Task("JAX", "peers.tape.message_passing_jax", workloads),
    ]


def passing_row(results: Results, way: str) -> Row:
    by_hand = PASSING + "by_hand"
    case = results.cases.get(PASSING + way)
    ms = results.ms(PASSING + way)
    speedup = 1.0 if results.machine.on_host else GOALS["speedup"]
    return {
        "Way": way,
        "Sporos": number(ms),
        "Over by hand": judged(ratio(ms, results.ms(by_hand)), GOALS["to_by_hand"].get(way)),
        "Tape, MiB": number(ratio(case.workspace_bytes if case else None, 2**20)),
        "PyTorch": library_cell(results, by_hand, "PyTorch"),
        "JAX": library_cell(results, by_hand, "JAX"),
        "Speed-up": judged_speedup(ratio(results.peer_ms(by_hand), ms), speedup),
    }


def steps_row(results: Results, name: str) -> Row:
    family, way = name.rsplit("/", 1)
    by_hand = f"{family}/by_hand"
    ms = results.ms(name)
    target = None if results.machine.on_host else GOALS["to_forward"]
    return {
        "Steps": family.removeprefix(STEPS),
        "Way": way,
        "Sporos": number(ms),
        "Forward": number(results.ms(f"{family}/forward")),
        "Over forward": judged(ratio(ms, results.ms(f"{family}/forward")), target),
        "MiB": number(ratio(results.cases[name].workspace_bytes or None, 2**20)),
        "PyTorch": library_cell(results, by_hand, "PyTorch"),
        "JAX": library_cell(results, by_hand, "JAX"),
        "Speed-up": judged_speedup(ratio(results.peer_ms(by_hand), ms), 1.0),
    }


def tables(results: Results) -> list[Table]:
    gradients = [n for n in results.cases if n.startswith(STEPS) and not n.endswith("/forward")]
    return [
        Table(
            "Message passing: the loss and all gradients",
            "A promised tape has `bounds::skip`, and its constants declared.",
            [passing_row(results, way) for way in ("by_hand", "promised", "default")],
        ),
        Table(
            "Explicit steps of an elastic body: the gradient by its stiffness",
            "By hand, the positions of every step are stored. A tape has 20 checkpoints.",
            [steps_row(results, name) for name in gradients],
        ),
    ]


def charts(results: Results) -> list[Chart]:
    return []
