# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Scatter and gather: its peers, tables and chart."""
