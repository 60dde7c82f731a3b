# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""`sporos.torch`: PyTorch's own results, its checks of operators, and its compiler."""

from collections.abc import Callable
from typing import Any

import pytest

import sporos

torch = pytest.importorskip("torch")
from torch.utils._python_dispatch import TorchDispatchMode  # noqa: E402

DEVICE = "cuda" if sporos.backend == "Cuda" else "cpu"
ops = sporos.torch


def tensor(values: Any) -> Any:
    return torch.tensor(values, device=DEVICE)


def variable(*shape: int) -> Any:
    """Between 0.5 and 2.5: inside the images below, and fit to be a weight."""
    return (0.5 + 2 * torch.rand(shape, dtype=torch.float64, device=DEVICE)).requires_grad_()


INDICES, OFFSETS, WHICH = tensor([2, 0, 2, 2]), tensor([0, 1, 1, 4]), tensor([1, 0, 1])
POINTS, MASK = tensor([[0, 1], [2, 1], [0, 1]]), tensor([True, False, True, True])
PLAN = sporos.make_plan(tensor([0.0, 0, 0]), INDICES)

# Each function, with the shapes of its arguments.
CALLS: dict[str, tuple[Callable[..., Any], list[tuple[int, ...]]]] = {
    "gather": (lambda a: ops.gather(a, INDICES, axis=1, reproducible=True), [(2, 3)]),
    "gather points": (lambda a: ops.gather(a, POINTS, select="points"), [(3, 2)]),
    "gather by plan": (lambda a: ops.gather(a, PLAN), [(3, 2)]),
    "sum": (lambda a, v: ops.scatter_add(a, INDICES, v), [(3, 2), (4, 2)]),
    "sum of one value": (lambda a, v: ops.scatter_add(a, PLAN, v), [(3,), ()]),
    "max": (lambda a, v: ops.scatter(a, INDICES, v, "max"), [(3,), (4,)]),
    "prod": (lambda a, v: ops.scatter(a, PLAN, v, "prod"), [(3,), (4,)]),
    "mean": (lambda a, v: ops.scatter(a, INDICES, v, "mean", include_old=False), [(3,), (4,)]),
    "softmax": (lambda x, w: ops.softmax(x, weights=w, mask=MASK, scale=2), [(2, 4), (4,)]),
    "log_softmax": (lambda x: ops.log_softmax(x, segments=OFFSETS), [(4, 2)]),
    "softmax by plan": (lambda x: ops.softmax(x, groups=PLAN), [(4,)]),
    "logsumexp": (lambda x: ops.logsumexp(x, groups=WHICH, group_count=2), [(3, 2)]),
    "sample": (lambda a, x: ops.sample(a, x, filter="cubic"), [(4, 4, 2), (3, 2)]),
    "sample a stack": (lambda a, b, x: ops.sample([a, b], x, WHICH), [(4,), (5,), (3,)]),
    "weighted sample": (lambda a, x, w: ops.sample(a, x, weights=w), [(4,), (2, 3, 1), (2, 3)]),
    "deposit": (lambda a, x, q: ops.deposit(a, x, q), [(4, 4), (3, 2), (3,)]),
    "deposit on a stack": (
        lambda a, b, x, q: torch.cat(ops.deposit([a, b], x, q, WHICH)),
        [(4,), (5,), (3,), ()],
    ),
}


def prepared(name: str) -> tuple[Callable[..., Any], list[Any]]:
    torch.manual_seed(0)
    function, shapes = CALLS[name]
    return function, [variable(*shape) for shape in shapes]


def with_gradients(function: Callable[..., Any], arguments: list[Any]) -> list[Any]:
    result = function(*arguments)
    return [result, *torch.autograd.grad(result.sin().sum(), arguments)]


@pytest.mark.parametrize("name", CALLS)
def test_gradcheck(name: str) -> None:
    function, arguments = prepared(name)
    assert torch.autograd.gradcheck(function, arguments, nondet_tol=1e-12)
    if name.startswith(("gather", "sum")):
        assert torch.autograd.gradgradcheck(function, arguments, nondet_tol=1e-12)


@pytest.mark.parametrize("name", CALLS)
def test_opcheck(name: str) -> None:
    """On the operator that the function calls, and on those of its backward pass."""
    calls = []

    class Recorder(TorchDispatchMode):
        def __torch_dispatch__(
            self, op: Any, types: Any, args: Any = (), kwargs: Any = None
        ) -> Any:
            if op.namespace == "sporos":
                calls.append((op, args))
            return op(*args, **(kwargs or {}))

    with Recorder():  # type: ignore[no-untyped-call, unused-ignore]
        with_gradients(*prepared(name))
    forward, *backward = calls
    assert backward
    torch.library.opcheck(*forward)
    for op, args in backward:
        detached = torch.utils._pytree.tree_map_only(torch.Tensor, torch.Tensor.detach, args)
        torch.library.opcheck(op, detached, test_utils=("test_schema", "test_faketensor"))


def test_all_compile_into_one_graph() -> None:
    calls = [prepared(name) for name in CALLS]

    def everything(*_: Any) -> Any:
        return torch.cat([function(*arguments).flatten() for function, arguments in calls])

    variables = [each for _, arguments in calls for each in arguments]
    compiled = torch.compile(everything, fullgraph=True)
    torch.testing.assert_close(
        with_gradients(compiled, variables), with_gradients(everything, variables)
    )


def test_a_compiled_graph_serves_any_size() -> None:
    def attend(x: Any, groups: Any, a: Any) -> Any:
        return ops.scatter_add(a, groups, ops.softmax(x, groups=groups, group_count=len(a)) * x)

    compiled = torch.compile(attend, fullgraph=True, dynamic=True, backend="aot_eager")
    for edges, nodes in ((9, 4), (20, 7)):
        arguments = variable(edges), torch.randint(nodes, (edges,), device=DEVICE), variable(nodes)
        torch.testing.assert_close(compiled(*arguments), attend(*arguments))


@pytest.mark.parametrize(
    ("op", "name"), [("sum", "sum"), ("max", "amax"), ("prod", "prod"), ("mean", "mean")]
)
def test_scatters_match_scatter_reduce(op: Any, name: str) -> None:
    arguments = [variable(3), variable(4)]
    torch.testing.assert_close(
        with_gradients(lambda a, v: ops.scatter(a, INDICES, v, op, include_old=True), arguments),
        with_gradients(lambda a, v: a.scatter_reduce(0, INDICES, v, name), arguments),
    )


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_is_summed_in_float_and_rounded_once(dtype: Any) -> None:
    values = torch.randint(100, (5000,), device=DEVICE).to(dtype)
    indices, table = torch.randint(20, (5000,), device=DEVICE), torch.zeros(20, device=DEVICE)
    wanted = table.index_add(0, indices, values.float()).to(dtype)
    assert torch.equal(ops.scatter_add(table.to(dtype), indices, values), wanted)


def test_forward_mode_is_refused() -> None:
    with pytest.raises(NotImplementedError, match="forward-mode"):
        torch.func.jacfwd(ops.softmax)(variable(3))


def test_sums_follow_the_switch_for_determinism() -> None:
    """In order, the small terms would be lost."""
    table, indices, values = tensor([0.0]), tensor([0] * 65), tensor([2.0**24] + [1.0] * 64)
    torch.use_deterministic_algorithms(True)
    try:
        assert ops.scatter_add(table, indices, values, strategy="atomic").item() == 2**24 + 64
    finally:
        torch.use_deterministic_algorithms(False)


def test_a_stack_follows_a_tensor_that_moves() -> None:
    image = variable(3)
    stack, point = sporos.Stack([image]), (tensor([0.0]), tensor([0]))
    ops.make_plan(image, INDICES)
    with pytest.raises(ValueError, match="requires a gradient"):
        sporos.sample(stack, *point)
    image.requires_grad_(False).resize_(1 << 20).fill_(7)
    assert sporos.sample(stack, *point).item() == 7


def test_plain_calls_do_not_deceive_autograd() -> None:
    x = variable(3)
    with pytest.raises(ValueError, match=r"sporos\.torch"):
        sporos.softmax(x)
    y = x.exp()
    sporos.scatter_add(y.detach(), INDICES, 1)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()
    with pytest.raises(ValueError, match="stride 0"):
        sporos.scatter_add(tensor([0.0]).expand(3), INDICES, 1)
    with torch.inference_mode():
        assert sporos.gather(tensor([1j, 2, 3j]).conj(), WHICH).tolist() == [2, -1j, 2]
