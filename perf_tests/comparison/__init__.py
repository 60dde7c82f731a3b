# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Runs the benchmarks and their peers and reports them side by side, for scripts/compare."""
