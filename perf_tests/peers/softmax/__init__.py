# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Softmax in other libraries."""
