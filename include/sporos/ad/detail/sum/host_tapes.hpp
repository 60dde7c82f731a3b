// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/long_tape.hpp>

#include <cstddef>
#include <vector>

namespace sporos::detail::ad {

/// The tape of one thread of a CPU, in a cache line of its own.
struct alignas(64) HostTape {
  HostTapeMemory memory;
  int longest = 0;       ///< the nodes of its longest term so far
  bool is_short = false; ///< whether there was no memory for those, which stops the thread
};

/// The tapes of a sum on a CPU. They last from launch to launch, so one can size them for the next.
/// A thread cannot throw, and so leaves that to `require_enough`.
class HostTapes {
public:
  HostTape* open(Index threads);

  /// Throws `MemoryError` or `LimitError` if a tape `is_short`, and then frees them all.
  void require_enough(char const* function, std::size_t node_bytes);

  [[nodiscard]] int longest() const;

private:
  std::vector<HostTape> tapes_;
};

} // namespace sporos::detail::ad
