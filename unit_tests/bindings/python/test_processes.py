# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Forking and exiting, each in a Python of its own."""

import os
import subprocess
import sys

import pytest

import sporos

START = """
import os, threading, numpy, sporos

def count():
    total = numpy.zeros(1)
    sporos.scatter_add(total, numpy.zeros(400000, int), 1)
    return total[0]

count()
"""


def run(script: str) -> None:
    environment = {**os.environ, "OMP_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", START + script], check=True, timeout=120, env=environment)


@pytest.mark.skipif(sporos.backend not in ("OpenMP", "Serial"), reason="a GPU survives no fork")
def test_a_forked_child_can_call() -> None:
    run("""
import signal
if os.fork() == 0:
    signal.alarm(60)
    os._exit(int(count() != 400000))
assert os.wait()[1] == 0 and count() == 400000
""")


def test_python_exits_while_a_daemon_thread_is_in_a_call() -> None:
    run("""
threading.Thread(target=lambda: all(iter(count, None)), daemon=True).start()
count()
""")
