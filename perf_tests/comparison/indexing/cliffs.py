# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The tables that look for cliffs: the neighbourhood, the sweep, and ten times the updates."""

from dataclasses import dataclass

from comparison.indexing.workloads import LIMITS, STRATEGIES
from comparison.results import Results
from comparison.table import NOTHING, Row, Table, judged, number, ratio


def neighbourhood(results: Results) -> Table:
    def cell(family: str, variant: str) -> str:
        case = results.cases.get(f"{family}/{variant}")
        base = results.cases.get(f"indexing/{family.split('/')[1]}/{variant}")
        if not case:
            return NOTHING
        relative = ratio(case.ms / case.bytes, base.ms / base.bytes) if base else None
        limit = None if variant == "plain_atomic" else LIMITS["neighbour_to_base"]
        return f"{judged(relative, limit)} ({number(case.ms)})"

    rows = [
        {"Case": family.removeprefix("neighbourhood/")}
        | {v: cell(family, v) for v in ("scatter_add", "gather", "plan", "plain_atomic")}
        for family in results.families("neighbourhood/")
    ]
    note = (
        "Time a byte, relative to the same call on the workload itself"
        f" (limit {LIMITS['neighbour_to_base']}); ms in brackets."
    )
    return Table("Neighbourhood", note, rows)


@dataclass
class Point:
    name: str
    ms: float
    over_plain: float
    over_strategy: float
    best_strategy: str

    def row(self) -> Row:
        return {
            "Point": self.name,
            "automatic": number(self.ms),
            "Over the atomic loop": judged(self.over_plain, LIMITS["sweep_to_plain"]),
            "Over the best strategy": judged(self.over_strategy, LIMITS["sweep_to_strategy"]),
            "Which is": self.best_strategy,
        }


def sweep_points(results: Results) -> list[Point]:
    points = []
    for family in results.families("sweep/width-"):
        ms, plain = results.ms(f"{family}/scatter_add"), results.ms(f"{family}/plain_atomic")
        explicit = [(t, s) for s in STRATEGIES if (t := results.ms(f"{family}/strategy_{s}"))]
        if ms and plain and explicit:
            best, name = min(explicit)
            points.append(Point(family.removeprefix("sweep/"), ms, ms / plain, ms / best, name))
    return points


def sweep(results: Results) -> Table:
    points = sweep_points(results)
    to_plain, to_strategy = LIMITS["sweep_to_plain"], LIMITS["sweep_to_strategy"]
    broken = [p for p in points if p.over_plain > to_plain or p.over_strategy > to_strategy]
    worst = [
        max(points, key=lambda p: p.over_plain, default=None),
        max(points, key=lambda p: p.over_strategy, default=None),
    ]
    note = (
        f"On uniform indices, `automatic` may take {to_plain} times as long as a plain atomic loop"
        f" and {to_strategy} times as long as the best explicit strategy. {len(broken)} of"
        f" {len(points)} points break a limit; shown are those, and the worst of each ratio."
    )
    return Table("Sweep", note, [p.row() for p in points if p in broken or p in worst])


def growth(results: Results) -> Table:
    limit = LIMITS["tenfold_growth"]
    rows = []
    for name, large in results.cases.items():
        small = results.cases.get(name.replace("/x10/", "/x1/"))
        if name.startswith("sweep/growth/") and "/x10/" in name and small:
            memory = ratio(large.workspace_bytes, small.workspace_bytes)
            rows.append(
                {
                    "Case": name.removeprefix("sweep/growth/").replace("/x10/", "/"),
                    "ms": number(large.ms),
                    "Time grows": judged(large.ms / small.ms, limit),
                    "Workspace MB": number(ratio(large.workspace_bytes, 1e6)),
                    "Workspace grows": judged(memory, limit),
                }
            )
    note = f"From a quarter of a workload's updates to ten times that (limit {limit:g})."
    return Table("Ten times the updates", note, rows)


def tables(results: Results) -> list[Table]:
    return [neighbourhood(results), sweep(results), growth(results)]
