# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""One peer's process: python -m peers.worker JOB, where JOB is a `Job` as JSON.

It loads and compiles, prints a line, and waits for a line on standard input, so that peers can
compile together and be timed alone. Then it prints one JSON line for each call.
"""

import importlib
import json
import os
import sys
import traceback

from peers.peer import Candidate, Job, Peer
from peers.timing import median_seconds, net_seconds


def measure(candidate: Candidate, budget_ms: int) -> dict[str, float | str]:
    try:
        trial = candidate.set_up()
        if not trial.is_right():
            return {"error": "the result differs from the reference"}
        if trial.restore:
            return {"ms": 1e3 * net_seconds(trial.call, trial.restore, trial.fence, budget_ms)}
        return {"ms": 1e3 * median_seconds(trial.call, trial.fence, budget_ms)}
    except Exception as error:  # One call's failure must not lose the others.
        traceback.print_exc()
        return {"error": f"{type(error).__name__}: {error}".splitlines()[0]}


def main() -> None:
    # What the libraries print goes to standard error, away from the results.
    results = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    job = Job(**json.loads(sys.argv[1]))
    peer: Peer = importlib.import_module(job.module).create(job)
    print(json.dumps({"version": peer.version}), file=results)
    if not sys.stdin.readline():
        return
    for candidate in peer.candidates():
        result = {"case": candidate.case, "call": candidate.name}
        print(json.dumps(result | measure(candidate, job.budget_ms)), file=results)
    print(json.dumps({"done": True}), file=results)


if __name__ == "__main__":
    main()
