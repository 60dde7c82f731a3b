# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The sum of a scatter through other calls, and in a CUDA graph."""
