# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Whole programs and their gradients in other libraries."""
