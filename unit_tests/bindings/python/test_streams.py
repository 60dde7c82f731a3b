# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Work is ordered with the array library's current stream. Each test first keeps a stream busy, so
that work on any other would read its inputs too early, or be read too early."""

from typing import Any

import numpy as np
import pytest

import sporos

if sporos.backend != "Cuda":
    pytest.skip("this build has no GPU", allow_module_level=True)
torch = pytest.importorskip("torch")
cupy = pytest.importorskip("cupy")

COUNT = 1 << 20
SPIN = cupy.RawKernel(
    'extern "C" __global__ void spin() { for (auto t = clock64(); clock64() - t < 100000000;) {} }',
    "spin",
)


def stream_of(library: Any) -> Any:
    return (
        torch.cuda.stream(torch.cuda.Stream())
        if library is torch
        else cupy.cuda.Stream(non_blocking=True)
    )


def zeros(library: Any, count: int, dtype: str) -> Any:
    if library is torch:
        return torch.zeros(count, dtype=getattr(torch, dtype), device="cuda")
    return cupy.zeros(count, dtype)


def set_late(library: Any, array: Any, value: int) -> None:
    """Queues the assignment behind a long wait."""
    if library is torch:
        torch.cuda._sleep(100_000_000)
    else:
        SPIN((1,), (1,), ())
    array[:] = value


@pytest.mark.parametrize(("maker", "reader"), [(torch, cupy), (cupy, torch)])
def test_a_result_is_complete_when_another_library_reads_it(maker: Any, reader: Any) -> None:
    with stream_of(maker), stream_of(reader):
        table, indices, values = (
            zeros(maker, 4, "float64"),
            zeros(maker, COUNT, "int32"),
            zeros(maker, COUNT, "float64"),
        )
        for value in (1, 2, 3):  # The first round allocates, which waits for the device.
            set_late(maker, values, value)
            table[:] = 0
            sporos.scatter_add(table, indices, values, bounds="skip")
            result = sporos.gather(table, indices, bounds="skip")
            assert float(reader.from_dlpack(result).min()) == value * COUNT


@pytest.mark.parametrize(("own", "other"), [(torch, cupy), (cupy, torch)])
def test_one_call_may_mix_libraries(own: Any, other: Any) -> None:
    with stream_of(own), stream_of(other):
        table, indices, values = (
            zeros(own, 4, "float64"),
            zeros(own, COUNT, "int32"),
            zeros(other, COUNT, "float64"),
        )
        for value in (1, 2, 3):
            set_late(other, values, value)
            table[:] = 0
            sporos.scatter_add(table, indices, values, bounds="skip")
            values[:] = -1
            assert float(table[0]) == value * COUNT


def test_streams_may_come_and_go() -> None:
    table, indices = cupy.zeros(1), cupy.zeros(1, int)
    for _ in range(80):
        with cupy.cuda.Stream():
            sporos.scatter_add(table, indices, 1)
    assert float(table[0]) == 80


def test_arrays_on_two_devices_are_an_error() -> None:
    host = np.zeros(1)
    for target, values in (
        (cupy.zeros(1), host),
        (host, cupy.ones(1)),
        (zeros(torch, 1, "float32"), torch.ones(1)),
    ):
        with pytest.raises(ValueError, match="is on the"):
            sporos.scatter_add(target, cupy.zeros(1, int), values)
        assert float(target[0]) == 0
