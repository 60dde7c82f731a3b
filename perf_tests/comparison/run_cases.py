# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Runs the C++ benchmarks."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from comparison.results import Case, Machine, Results


def run_group(command: list[str], group: str) -> dict[str, Any] | None:
    """Google Benchmark's output, or None after a crash."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "cases.json")
        status = subprocess.run([*command, f"--group={group}", f"--benchmark_out={path}"])
        if status.returncode not in (0, 1):
            return None
        output: dict[str, Any] = json.loads(path.read_text())
        return output


def describe_machine(context: dict[str, Any], scale: int) -> Machine:
    return Machine(
        device=context["device"],
        on_host=context["on_host"] == "true",
        threads=int(context["threads"]),
        kokkos=context["kokkos"],
        copy_rate=float(context["copy_rate"]),
        scale=scale,
        date=context["date"][:10],
    )


def run_cases(binary: Path, groups: list[str], pattern: str, scale: int, budget_ms: int) -> Results:
    """Each group has its own process, so that a crash loses only that group."""
    command = [
        str(binary.resolve()),
        f"--scale={scale}",
        f"--budget_ms={budget_ms}",
        f"--benchmark_filter={pattern}",
    ]
    listing = subprocess.check_output([*command, "--benchmark_list_tests"], text=True)
    matched = {name.partition("/")[0] for name in listing.splitlines()}
    outputs = {group: run_group(command, group) for group in groups if group in matched}
    finished = [output for output in outputs.values() if output]
    failures = [f"{binary.name} crashed in {g}" for g, output in outputs.items() if output is None]
    if not finished:
        raise ValueError("; ".join(failures) or f"no case matches {pattern!r}")

    results = Results(describe_machine(finished[0]["context"], scale), failures=failures)
    for run in (run for output in finished for run in output["benchmarks"]):
        name = run["name"].partition("/iterations:")[0]
        if run.get("error_occurred"):
            results.failures.append(f"{name}: {run['error_message']}")
        else:
            results.cases[name] = Case(
                run["real_time"],
                run["bytes"],
                run["copy_share"],
                run.get("workspace_bytes"),
                run.get("plan_bytes"),
                run.get("label", ""),
                run.get("local_bytes"),
                run.get("registers"),
            )
    return results
