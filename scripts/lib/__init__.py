# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""What the scripts in the folder above share."""
