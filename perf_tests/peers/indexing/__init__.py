# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The peers of scatter and gather."""
