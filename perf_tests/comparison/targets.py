# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The targets of targets.toml."""

import tomllib
from pathlib import Path

from comparison.results import Machine

TARGETS = tomllib.loads(Path(__file__).with_name("targets.toml").read_text())


def time_target(machine: Machine, reference_ms: float, follows_floor: bool = True) -> float | None:
    """A time on the reference GPU as it holds on `machine`. CPUs have no such targets."""
    if machine.on_host:
        return None
    if not follows_floor:
        return reference_ms
    reference = TARGETS["reference"]
    is_reference = reference["device"] in machine.device
    slowdown: float = 1 if is_reference else reference["copy_rate"] / machine.copy_rate
    return reference_ms * slowdown / machine.scale
