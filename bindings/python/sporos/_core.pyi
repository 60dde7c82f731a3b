# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
from collections.abc import Callable
from typing import Any, TypeAlias

version: str
backend: str

class Context:
    def synchronize(self) -> None: ...

class Plan: ...
class Stack: ...

def make_context(gpu: int, address: int, stream: object) -> Context: ...
def make_plan(context: Context | None, arrays: list[Any], options: dict[str, Any]) -> Plan: ...
def make_stack(context: Context | None, arrays: list[Any], options: dict[str, Any]) -> Stack: ...
def release_temporaries() -> None: ...

_Call: TypeAlias = Callable[[Context | None, list[Any], dict[str, Any]], None]

scatter_add: _Call
scatter: _Call
scatter_adjoint: _Call
gather: _Call
gather_adjoint: _Call
softmax: _Call
softmax_adjoint: _Call
log_softmax: _Call
log_softmax_adjoint: _Call
logsumexp: _Call
logsumexp_adjoint: _Call
sample: _Call
sample_adjoint: _Call
deposit: _Call
deposit_adjoint: _Call
