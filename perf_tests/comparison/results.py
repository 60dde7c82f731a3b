# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Everything that one comparison measured, as it is stored in results.json."""

import json
from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from pathlib import Path


@dataclass
class Machine:
    device: str
    on_host: bool
    threads: int
    kokkos: str
    copy_rate: float  # bytes read plus bytes written, a second
    scale: int
    date: str


@dataclass
class Case:
    ms: float
    bytes: float  # that must move
    copy_share: float
    workspace_bytes: float | None = None
    plan_bytes: float | None = None
    label: str = ""
    local_bytes: float | None = None  # what a GPU thread keeps in memory
    registers: float | None = None


@dataclass
class PeerCall:
    case: str
    library: str
    call: str
    ms: float


@dataclass
class Results:
    machine: Machine
    cases: dict[str, Case] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)
    libraries: dict[str, str] = field(default_factory=dict)  # a version, or "missing"
    peer_calls: list[PeerCall] = field(default_factory=list)
    peer_failures: list[str] = field(default_factory=list)
    peers_date: str = ""  # set if the peers come from an earlier run

    def ms(self, case: str) -> float | None:
        return self.cases[case].ms if case in self.cases else None

    def floor_ms(self, case: str) -> float | None:
        return 1e3 * self.cases[case].bytes / self.machine.copy_rate if case in self.cases else None

    def slowdown(self, case: str) -> float | None:
        """A case's time over its floor, which is in proportion to its time a byte."""
        ms, floor = self.ms(case), self.floor_ms(case)
        return ms / floor if ms is not None and floor else None

    def families(self, prefix: str) -> list[str]:
        """The names, without their variants, of the cases under `prefix`, in order."""
        names = (name.rpartition("/")[0] for name in self.cases if name.startswith(prefix))
        return list(dict.fromkeys(names))

    def best_peer(self, case: str, libraries: Collection[str] | None = None) -> PeerCall | None:
        calls = [
            call
            for call in self.peer_calls
            if call.case == case and (libraries is None or call.library in libraries)
        ]
        return min(calls, key=lambda call: call.ms, default=None)

    def peer_ms(self, case: str, libraries: Collection[str] | None = None) -> float | None:
        best = self.best_peer(case, libraries)
        return best.ms if best else None

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n")

    @staticmethod
    def load(path: Path) -> "Results":
        try:
            stored = json.loads(path.read_text())
            stored["machine"] = Machine(**stored["machine"])
            stored["cases"] = {name: Case(**case) for name, case in stored["cases"].items()}
            stored["peer_calls"] = [PeerCall(**call) for call in stored["peer_calls"]]
            return Results(**stored)
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{path} is not a result of scripts/compare ({error!r})") from error
