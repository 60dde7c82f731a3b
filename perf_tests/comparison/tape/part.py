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


def groups() -> list[str]:
    return ["tape"]


def peer_tasks(results: Results) -> list[Task]:
    case = results.cases.get(PASSING + "by_hand")
    workloads = [json.loads(case.label)] if case else []
    return [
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


def tables(results: Results) -> list[Table]:
    return [
        Table(
            "Message passing: the loss and all gradients",
            "A promised tape has `bounds::skip`, and its constants declared.",
            [passing_row(results, way) for way in ("by_hand", "promised", "default")],
        )
    ]


def charts(results: Results) -> list[Chart]:
    return []
