// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

namespace mpi_test {

/// While it lives, this thread's `new`s of 4 KiB or more fail, but for the first few.
class FailingNew {
public:
  explicit FailingNew(int granted);
  FailingNew(FailingNew const&) = delete;
  FailingNew& operator=(FailingNew const&) = delete;
  ~FailingNew();

  [[nodiscard]] static bool has_failed();
};

} // namespace mpi_test
