# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
repo:
  namespace: sporos
  api: v2.2
