# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Expressions: their peers and tables."""
