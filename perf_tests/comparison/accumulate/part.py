# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""What `comparison.cli` needs of a part."""

from comparison.chart import Chart
from comparison.results import Results
from comparison.run_peers import Task
from comparison.table import Row, Table, number

CALLS = ("scatter_add", "fused", "backward", "autodiff_sum")


def groups() -> list[str]:
    return ["accumulate", "graph"]


def peer_tasks(_results: Results) -> list[Task]:
    return []


def rows_of(results: Results, prefix: str, variants: list[str]) -> list[Row]:
    return [
        {"Workload": family.removeprefix(prefix)}
        | {variant: number(results.ms(f"{family}/{variant}")) for variant in variants}
        for family in results.families(prefix)
    ]


def tables(results: Results) -> list[Table]:
    variants = [call + options for call in CALLS for options in ("", "_default")]
    return [
        Table(
            "The same sum through other calls",
            "A default call has no `Workspace`, and checks its indices.",
            rows_of(results, "accumulate/", variants),
        ),
        Table(
            "CUDA graphs",
            "Ten gathers and scatters of 1024 numbers.",
            rows_of(results, "graph/", ["calls", "captured"]),
        ),
    ]


def charts(_results: Results) -> list[Chart]:
    return []
