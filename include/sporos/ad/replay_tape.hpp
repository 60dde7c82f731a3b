// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/long_tape.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <limits>

// A tape that leaves out the outside inputs, for functions that read many. The first run of the
// function stores its nodes and the edges between them, and a sweep finds their adjoints. A second
// run then knows the derivative by each outside input as that enters a node.
//
// A sum may grow in place, so that all of it is one node. That is right only if nothing but its
// last state reaches the result, which the sweep checks by counting: an edge notes how many steps
// lead to the state that it reads, and the node how many it has taken in all.

namespace sporos::detail::ad {

template <class T, class Call>
class ReplayTape {
  /// An edge, or if `distance` is 0 a node.
  struct alignas(16) Cell {
    T number;               ///< an edge's weight; a node's adjoint, -0.0 until it is reached
    int source;             ///< of an edge; a node has its steps here
    std::uint16_t distance; ///< back to the node that an edge enters
    std::uint16_t steps;    ///< that an edge's source had taken
  };

  static constexpr int cells_per_node = sizeof(TapeNode<T>) / sizeof(Cell);
  static constexpr int largest_field = std::numeric_limits<std::uint16_t>::max();
  static constexpr int most_cells = std::numeric_limits<int>::max();

public:
  using Number = T;

  SPOROS_INLINE ReplayTape(TapeRoom<T> const& room, Call const& call)
      : room_(room), call_(call),
        capacity_(Kokkos::min(room.capacity, (most_cells - 1) / cells_per_node) * cells_per_node) {}

  /// Starts a first run, with a node for each input that is not outside.
  SPOROS_INLINE void record(bool sums_grow) {
    most_steps_ = sums_grow ? int{largest_field} : 0;
    replays_ = false;
    restart();
  }

  /// Starts a second run.
  SPOROS_INLINE void replay() {
    replays_ = true;
    capacity_ = count_;
    restart();
  }

  [[nodiscard]] SPOROS_INLINE bool replays() const { return replays_; }
  [[nodiscard]] SPOROS_INLINE bool sums_grow() const { return most_steps_ > 0; }

  /// The `TapeNode`s that the cells so far fill.
  [[nodiscard]] SPOROS_INLINE int needs() const {
    return count_ == most_cells ? count_ : static_cast<int>(ceil_div(count_, cells_per_node));
  }

  /// Makes a node, which the next edges and outside inputs enter.
  SPOROS_INLINE void add_node() { turn_to(append({T(-0.0), 0, 0, 0})); }
  [[nodiscard]] SPOROS_INLINE int open_node() const { return open_; }

  /// Lets them enter a sum that has taken `steps` instead, if that can be noted.
  SPOROS_INLINE bool grow(int sum, int steps, bool by_edge) {
    if (steps >= most_steps_ || (by_edge && count_ - sum > largest_field)) return false;
    if (sum != open_) turn_to(sum);
    ++open_steps_;
    return true;
  }

  SPOROS_INLINE void enter_node(Edge<T> const& edge, int steps) {
    append({edge.weight, edge.source, static_cast<std::uint16_t>(count_ - open_),
            static_cast<std::uint16_t>(steps)});
  }

  /// What the result does not reach gives -0.0, so that the lanes of a warp stay together.
  SPOROS_INLINE void enter_leaf(Edge<T> const& edge) const {
    if (!replays_) return;
    call_.emit(edge.source, pick(is_reached(open_adjoint_), edge.weight * open_adjoint_, T(-0.0)));
  }

  /// Ends a first run whose open node is the result. Returns false if the tape is too short, or if
  /// an earlier state of a sum counts.
  SPOROS_INLINE bool sweep() {
    if (count_ > capacity_) return false;
    cell(open_).number = T(1);
    bool fits = true;
    for (int at = count_ - 1; at >= Call::leaves; --at) {
      Cell const edge = cell(at);
      if (edge.distance == 0) continue;
      T const adjoint = cell(at - edge.distance).number;
      if (!is_reached(adjoint)) continue;
      Cell& source = cell(edge.source);
      source.number += (edge.number * adjoint) + 0;
      fits = fits && source.source == edge.steps;
    }
    return fits;
  }

  /// Ends a second run.
  SPOROS_INLINE void require_same_run() const {
    if (count_ != capacity_)
      Kokkos::abort("sporos: a function took another path when it was called again");
  }

  [[nodiscard]] SPOROS_INLINE T adjoint(int node) const { return cell(node).number; }

private:
  SPOROS_INLINE static bool is_reached(T const& adjoint) {
    return primal(adjoint) != 0 || !Kokkos::signbit(primal(adjoint));
  }

  [[nodiscard]] SPOROS_INLINE Cell& cell(unsigned at) const {
    return reinterpret_cast<Cell*>(&room_[at / cells_per_node])[at % cells_per_node];
  }

  SPOROS_INLINE void restart() {
    count_ = open_ = open_steps_ = 0;
    for (int input = 0; input < Call::leaves; ++input) append({T(-0.0), 0, 0, 0});
  }

  SPOROS_INLINE int append(Cell const& next) {
    int const at = count_;
    count_ += at < most_cells ? 1 : 0;
    if (!replays_ && at < capacity_) cell(at) = next;
    return at;
  }

  /// A sum that grows without a break touches the tape only here.
  SPOROS_INLINE void turn_to(int node) {
    if (!replays_) {
      if (open_steps_ > 0 && open_ < capacity_) cell(open_).source += open_steps_;
    } else if (node < capacity_) {
      open_adjoint_ = cell(node).number;
    }
    open_ = node;
    open_steps_ = 0;
  }

  TapeRoom<T> room_;
  Call const& call_;
  int capacity_; ///< in cells
  int most_steps_ = 0;
  int count_ = 0;
  int open_ = 0;
  int open_steps_ = 0; ///< since it was turned to
  T open_adjoint_ = T(0);
  bool replays_ = false;
};

} // namespace sporos::detail::ad
