# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Other libraries' ways to sample images of different sizes."""
