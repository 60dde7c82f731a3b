// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <functional>
#include <utility>

namespace sporos::mpi {

/// A call whose messages are on their way. One that is dropped finishes itself.
class Pending {
public:
  Pending() = default;
  explicit Pending(std::function<void()> rest) : rest_(std::move(rest)) {}
  Pending(Pending const&) = delete;
  Pending& operator=(Pending const&) = delete;
  Pending(Pending&& other) noexcept : rest_(std::exchange(other.rest_, {})) {}

  Pending& operator=(Pending&& other) noexcept {
    Pending taken(std::move(other));
    std::swap(rest_, taken.rest_);
    return *this;
  }

  ~Pending() { finish(); }

  /// Waits for the messages, and completes the array. A second call does nothing.
  void finish() {
    if (auto const rest = std::exchange(rest_, {})) rest();
  }

private:
  std::function<void()> rest_;
};

} // namespace sporos::mpi
