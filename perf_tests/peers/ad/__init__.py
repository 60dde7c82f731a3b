# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Automatic differentiation in other libraries."""
