// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/tape/detail/recorder.hpp>

#include "tape/pool.hpp"

#include <map>
#include <memory>
#include <vector>

namespace sporos::detail::tape {

/// The gradients during one `backward`. A span of the user's memory has its gradient in a block of
/// the same length, so a subview's gradient is the same subview of that. Memory that lies in no
/// span has the gradient 0, which costs nothing.
class Gradients {
public:
  explicit Gradients(Pool& pool) : pool_(pool) {}

  /// Whether the gradient of `held` may be other than 0.
  [[nodiscard]] bool has(HeldArray const& held) const;

  /// Puts `held` into one span. That may move the gradients of other arrays.
  void make_room(Context const& context, HeldArray const& held);

  /// The gradient of an array that has room.
  Array at(Context const& context, HeldArray const& held);
  Target target(Context const& context, HeldArray const& held);

  /// Moves the gradient of `held` out, and leaves 0 in its place.
  Pooled take(Context const& context, HeldArray const& held);

  /// Sets it to 0.
  void forget(Context const& context, HeldArray const& held);

  /// Drops the spans that nobody else can name any more, whose addresses may then be used again.
  void erase_abandoned();

private:
  struct Span {
    Interval addresses;
    Block block;
    std::vector<std::shared_ptr<Allocation const>> allocations;
    bool is_blank; ///< it stands for zeros, which are not written yet
  };

  using Spans = std::map<Index, Span>; ///< by their ends

  [[nodiscard]] bool meets(Spans::const_iterator span, Interval const& addresses) const;

  Pool& pool_;
  Spans spans_;
};

} // namespace sporos::detail::tape
