# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Other libraries, timed on the inputs of the C++ benchmarks. scripts/compare runs them."""
