// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/context.hpp>

#include "tape/held_array.hpp"

#include <cstddef>
#include <map>
#include <memory>
#include <utility>

namespace sporos::detail::tape {

/// Memory that goes back to its pool with the last copy of this.
using Block = std::shared_ptr<std::byte>;

/// An array in a block.
struct Pooled {
  Array array;
  Block block{};
};

/// The memory of a tape. All its users queue their work on one instance, so a block may be lent
/// again while kernels that use it are still to run. It must outlive its blocks.
class Pool {
public:
  explicit Pool(Instance instance) : instance_(std::move(instance)) {}

  Block take(Index bytes);

  /// Room that stands for `addresses` and has their alignment. It points to the first.
  Block take_for(Interval const& addresses);

  /// Room for `model`, with its strides if it has no gaps, and otherwise packed.
  Pooled take_like(HeldArray const& model);

  /// Frees what the last few rounds have not used.
  void end_round();

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

private:
  struct Idle {
    Buffer buffer;
    Index round; ///< the last that used it
  };

  Buffer allocate(std::size_t bytes);
  void free_idle_since(Index round);

  Instance instance_;
  std::multimap<std::size_t, Idle> idle_;
  std::size_t bytes_ = 0;
  Index round_ = 0;
};

/// `to = from`, for arrays of one type and shape.
void copy_bits(Context const& context, Array const& to, Array const& from);

/// The same, but writes only the entries that differ. So `to` may be read-only memory.
void copy_changes(Context const& context, Array const& to, Array const& from);

Pooled copy_of(Context const& context, Pool& pool, HeldArray const& held);

} // namespace sporos::detail::tape
