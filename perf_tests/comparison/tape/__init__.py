# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The tape's part of the comparison."""
