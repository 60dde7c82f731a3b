# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""ONNX's conformance cases for its gathers, scatters and softmaxes."""

import importlib
from typing import Any

import numpy as np
import pytest
from conftest import Library

import sporos

onnx = pytest.importorskip("onnx")
OPERATORS = [
    "Gather",
    "GatherElements",
    "GatherND",
    "Scatter",
    "ScatterElements",
    "ScatterND",
    "Softmax",
    "LogSoftmax",
]
REDUCTIONS: dict[bytes, Any] = {
    b"none": "last",
    b"add": "sum",
    b"mul": "prod",
    b"min": "min",
    b"max": "max",
    b"mean": "mean",
}


def cases() -> list[Any]:
    """Importing an operator's module registers its cases. Those of all would take a minute."""
    package = "onnx.backend.test.case.node"
    for operator in OPERATORS:
        importlib.import_module(f"{package}.{operator.lower()}")
    registered = importlib.import_module(package)._NodeTestCases
    return [case for case in registered if len(case.model.graph.node) == 1]


CASES = cases()


def test_every_operator_has_cases() -> None:
    assert {case.model.graph.node[0].op_type for case in CASES} == set(OPERATORS)


def with_batch_axes(indices: Any, count: int) -> Any:
    """GatherND's batch axes, written out as the first coordinates of each point."""
    return np.concatenate(
        [np.stack(list(np.indices(indices.shape[:-1])), -1)[..., :count], indices], -1
    )


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case(library: Library, case: Any) -> None:
    node = case.model.graph.node[0]
    given = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
    ((inputs, (wanted,)),) = case.data_sets
    result = library(inputs[0])
    if node.op_type.endswith("Softmax"):
        function = sporos.softmax if node.op_type == "Softmax" else sporos.log_softmax
        result = function(result, axis=given.get("axis"))
    else:
        select = (
            "points"
            if node.op_type.endswith("ND")
            else "slices"
            if node.op_type == "Gather"
            else "along"
        )
        options: Any = {"axis": given.get("axis"), "select": select, "bounds": "wrap"}
        indices = library(
            with_batch_axes(inputs[1], given["batch_dims"]) if "batch_dims" in given else inputs[1]
        )
        if node.op_type.startswith("Gather"):
            result = sporos.gather(result, indices, **options)
        elif given.get("reduction") == b"mean" and wanted.dtype.kind == "i":
            # ONNX rounds a mean of integers down, and Sporos towards zero.
            counts = library(np.ones_like(wanted))
            sporos.scatter_add(counts, indices, 1, **options)
            sporos.scatter_add(result, indices, library(inputs[2]), **options)
            result //= counts
        else:
            op = REDUCTIONS[given.get("reduction", b"none")]
            sporos.scatter(result, indices, library(inputs[2]), op, include_old=True, **options)
    np.testing.assert_allclose(library.read(result), wanted, case.rtol, case.atol, strict=True)
