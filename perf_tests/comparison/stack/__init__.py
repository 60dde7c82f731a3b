# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Stacks: their peers and tables."""
