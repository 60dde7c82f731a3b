# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Runs each peer in a process of its own. They compile together and are timed one at a time."""

import importlib.util
import json
import os
import subprocess
import sys
import threading
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import IO, Any

from comparison.results import PeerCall, Results
from peers.peer import Job

PACKAGES = {"PyTorch": "torch", "JAX": "jax", "NumPy": "numpy"}

# Seconds of silence after which a peer is ended. Its results up to then are kept.
COMPILE_LIMIT = {"gpu": 240, "host": 900}
CALL_LIMIT = {"gpu": 40, "host": 120}


@dataclass
class Task:
    library: str
    module: str
    workloads: list[dict[str, Any]]
    environment: dict[str, str] = field(default_factory=dict)


def environment(results: Results) -> dict[str, str]:
    search_path = [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH", "")]
    settings = {
        "PYTHONPATH": os.pathsep.join(filter(None, search_path)),
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
        # Starting a pool of compilers takes longer than our few kernels do.
        "TORCHINDUCTOR_COMPILE_THREADS": "1",
    }
    if results.machine.on_host:
        threads = str(results.machine.threads)
        settings |= {"OMP_NUM_THREADS": threads, "MKL_NUM_THREADS": threads, "PJRT_NPROC": threads}
    # Pinning would put the main thread of every peer, and the compilers it starts, on one core.
    pinning = {"OMP_PROC_BIND", "OMP_PLACES"}
    return {name: value for name, value in os.environ.items() if name not in pinning} | settings


class Worker:
    def __init__(self, task: Task, results: Results, budget_ms: int, log: IO[str]) -> None:
        self.task = task
        self.results = results
        machine = results.machine
        job = Job(task.module, task.workloads, machine.on_host, machine.threads, budget_ms)
        self.process = subprocess.Popen(
            [sys.executable, "-m", "peers.worker", json.dumps(asdict(job))],
            env=environment(results) | task.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
        )

    def read(self, limit: float) -> dict[str, Any] | None:
        assert self.process.stdout
        watchdog = threading.Timer(limit, self.process.kill)
        watchdog.daemon = True
        deadline = time.monotonic() + limit
        watchdog.start()
        line = self.process.stdout.readline()
        too_slow = time.monotonic() >= deadline
        watchdog.cancel()
        if not line:
            cause = "took too long and was ended" if too_slow else "stopped early (see peers.log)"
            self.fail(f"{self.task.module} {cause}")
            return None
        message: dict[str, Any] = json.loads(line)
        return message

    def fail(self, text: str) -> None:
        print(text, flush=True)
        self.results.peer_failures.append(text)

    def wait_until_compiled(self, deadline: float) -> bool:
        message = self.read(max(deadline - time.monotonic(), 1))
        if message:
            self.results.libraries[self.task.library] = message["version"]
        return message is not None

    def time_calls(self, limit: float) -> None:
        print(file=self.process.stdin, flush=True)
        while (message := self.read(limit)) and "done" not in message:
            name = f"{message['case']}: {self.task.library} {message['call']}"
            if "error" in message:
                self.fail(f"{name}: {message['error']}")
            else:
                print(f"{name:<68}{message['ms']:10.4f} ms", flush=True)
                self.results.peer_calls.append(PeerCall(library=self.task.library, **message))

    def end(self) -> None:
        """Quicker than the libraries' own shutdown, which would also disturb the next peer."""
        self.process.kill()
        self.process.wait()


def run_peers(tasks: list[Task], results: Results, budget_ms: int, log: IO[str]) -> None:
    tasks = [task for task in tasks if task.workloads]
    for task in tasks:
        installed = importlib.util.find_spec(PACKAGES[task.library])
        results.libraries.setdefault(task.library, "failed" if installed else "missing")
    tasks = [task for task in tasks if results.libraries[task.library] != "missing"]
    if not tasks:
        return
    kind = "host" if results.machine.on_host else "gpu"
    start = time.monotonic()
    workers = [Worker(task, results, budget_ms, log) for task in tasks]
    try:
        print(f"Loading and compiling the peers in {len(workers)} processes", flush=True)
        ready = [w for w in workers if w.wait_until_compiled(start + COMPILE_LIMIT[kind])]
        print(f"Peers compiled after {time.monotonic() - start:.0f} s", flush=True)
        for worker in ready:
            worker.time_calls(CALL_LIMIT[kind])
            worker.end()
    finally:
        for worker in workers:
            worker.end()
    print(f"Peers timed after {time.monotonic() - start:.0f} s", flush=True)
