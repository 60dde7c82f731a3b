# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The tables that have a row for each workload."""

import json
import statistics
from collections.abc import Callable
from dataclasses import dataclass

from comparison.results import Results
from comparison.table import (
    NOTHING,
    Row,
    Table,
    judged,
    judged_speedup,
    library_cell,
    number,
    peer_cell,
    ratio,
)
from comparison.targets import TARGETS, time_target

LIMITS = TARGETS["indexing"]
STRATEGIES = ("atomic", "cached", "duplicated", "sorted")


@dataclass
class Workload:
    results: Results
    name: str

    @property
    def launch_bound(self) -> bool:
        return "launch_bound" in LIMITS["workloads"][self.name]

    def case(self, variant: str) -> str:
        return f"indexing/{self.name}/{variant}"

    def ms(self, variant: str) -> float | None:
        return self.results.ms(self.case(variant))

    def floor(self, variant: str) -> float | None:
        return self.results.floor_ms(self.case(variant))

    def scaled(self, reference_ms: float) -> float | None:
        return time_target(self.results.machine, reference_ms, not self.launch_bound)

    def target(self, variant: str) -> float | None:
        return self.scaled(LIMITS["workloads"][self.name][variant]) if self.ms(variant) else None

    def speedup(self) -> float | None:
        """Of scatter_add over its best peer. On a CPU the loops written by hand count too."""
        times = [self.results.peer_ms(self.case("scatter_add"))]
        if self.results.machine.on_host:
            times += [self.ms("plain_scatter_view"), self.ms("serial_loop")]
        return ratio(min(filter(None, times), default=None), self.ms("scatter_add"))


def measured(results: Results) -> list[Workload]:
    return [Workload(results, name.split("/")[1]) for name in results.families("indexing/")]


def scatter_add(w: Workload) -> Row:
    case = w.case("scatter_add")
    share = ratio(w.floor("scatter_add"), w.ms("scatter_add"))
    least_speedup = LIMITS["host_speedup"] if w.results.machine.on_host else None
    return {
        "Floor": number(w.floor("scatter_add")),
        "Target": number(w.target("scatter_add")),
        "Sporos": judged(w.ms("scatter_add"), w.target("scatter_add")),
        "Of copy": f"{share:.0%}" if share else NOTHING,
        **{name: library_cell(w.results, case, name) for name in w.results.libraries},
        "Atomic loop": number(w.ms("plain_atomic")),
        "ScatterView": number(w.ms("plain_scatter_view")),
        "Serial loop": number(w.ms("serial_loop")),
        "Speed-up": judged_speedup(w.speedup(), least_speedup),
    }


def plan(w: Workload) -> Row:
    planned, base = (w.results.cases.get(w.case(variant)) for variant in ("plan", "scatter_add"))
    per_entry = None
    if planned and base:
        sizes = json.loads(base.label)
        per_entry = ratio(planned.plan_bytes, sizes["updates"] + sizes["targets"])
    return {
        "Target": number(w.target("plan")),
        "With a plan": judged(w.ms("plan"), w.target("plan")),
        "Peer": peer_cell(w.results, w.case("plan")),
        "make_plan": judged(w.ms("make_plan"), w.scaled(LIMITS["make_plan_ms"])),
        "rebuild": number(w.ms("rebuild")),
        "Bytes an entry": judged(per_entry, LIMITS["plan_bytes_per_entry"]),
    }


def reproducible(w: Workload) -> Row:
    speedup = ratio(w.results.peer_ms(w.case("reproducible")), w.ms("reproducible"))
    has_target = speedup and not w.results.machine.on_host
    target = LIMITS["workloads"][w.name]["reproducible"] if has_target else None
    return {
        "Sporos": number(w.ms("reproducible")),
        "Deterministic peer": peer_cell(w.results, w.case("reproducible")),
        "Target": number(target),
        "Speed-up": judged_speedup(speedup, target),
    }


def gather(w: Workload) -> Row:
    floor, peer = w.floor("gather"), w.results.peer_ms(w.case("gather"))
    target = max(peer, LIMITS["gather_to_floor"] * floor) if floor and peer else None
    return {
        "Floor": number(floor),
        "Peer": peer_cell(w.results, w.case("gather")),
        "gather": judged(w.ms("gather"), target),
        "scatter_adjoint": number(w.ms("adjoint")),
    }


def other_calls(w: Workload) -> Row:
    plain, checked = w.ms("scatter_add"), w.ms("checked")
    check = max(checked - plain, 0) if plain and checked else None
    extremum = LIMITS["extremum_to_sum"] * plain if plain else None
    over_view = ratio(w.ms("accumulator"), w.ms("plain_scatter_view"))
    return {
        "Check adds": judged(check, w.scaled(LIMITS["check_ms"])),
        "min": judged(w.ms("min"), extremum),
        "max": judged(w.ms("max"), extremum),
        "Peer's max": peer_cell(w.results, w.case("max")),
        "Accumulator": number(w.ms("accumulator")),
        "Over ScatterView": judged(over_view, LIMITS["accumulator_to_view"]),
    }


def strategies(w: Workload) -> Row:
    row = {name: number(w.ms(f"strategy_{name}")) for name in STRATEGIES}
    any_measured = set(row.values()) != {NOTHING}
    return {"automatic": number(w.ms("scatter_add") if any_measured else None)} | row


def speedup_note(results: Results) -> str:
    if not results.machine.on_host:
        return "The speed-up is over the best call of any library."
    note = "The speed-up is over the best of the libraries, ScatterView and the serial loop."
    if speedups := [s for w in measured(results) if (s := w.speedup())]:
        target = LIMITS["host_mean_speedup"]
        mean = judged_speedup(statistics.geometric_mean(speedups), target)
        note += f" Its geometric mean (target {target}): {mean}."
    return note


def tables(results: Results) -> list[Table]:
    def table(title: str, cells: Callable[[Workload], Row], note: str) -> Table:
        return Table(title, note, [{"Workload": w.name} | cells(w) for w in measured(results)])

    return [
        table("scatter_add", scatter_add, speedup_note(results)),
        table(
            "Plans",
            plan,
            f"A plan may keep {LIMITS['plan_bytes_per_entry']} bytes for each index and target.",
        ),
        table("Reproducible sums", reproducible, "With `sporos::reproducible` and no plan."),
        table(
            "Gather",
            gather,
            f"The target is the peer's time or {LIMITS['gather_to_floor']} times the floor,"
            " whichever is longer. The adjoint of the sum adds to the values' gradient.",
        ),
        table(
            "Index check, min, max and Accumulator",
            other_calls,
            f"min and max may take {LIMITS['extremum_to_sum']} times as long as the sum.",
        ),
        table("Strategies", strategies, "scatter_add with each strategy."),
    ]
