# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Softmax: its peers, tables and chart."""
