// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What `autodiff` needs of the host.

#include <sporos/ad/long_tape.hpp>
#include <sporos/ad/small_view.hpp>

#include "core/messages.hpp"

#include <algorithm>
#include <new>

namespace sporos::detail::ad {
namespace {

constexpr std::align_val_t node_alignment{alignof(TapeNode<double>)};

} // namespace

void fail_duplicated(int axis, Index extent, Index gradient_extent) {
  fail<ShapeError>("duplicated", "axis ", axis, " of the View has ", extent,
                   " entries, but that of its gradient has ", gradient_extent);
}

void HostTapeMemory::grow(int nodes, std::size_t node_bytes) {
  constexpr int most = LongTape<double>::most_nodes;
  if (nodes == most) fail<LimitError>("autodiff", "a tape holds fewer than ", most, " nodes");
  auto const capacity = static_cast<int>(std::clamp<Index>(Index{2} * capacity_, nodes, most - 1));
  release();
  memory_ = ::operator new(node_bytes * capacity, node_alignment);
  capacity_ = capacity;
}

void HostTapeMemory::release() {
  ::operator delete(memory_, node_alignment);
  memory_ = nullptr;
  capacity_ = 0;
}

} // namespace sporos::detail::ad
