// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/long_tape.hpp>
#include <sporos/ad/detail/reached.hpp>
#include <sporos/ad/detail/weight_gradient_sum.hpp>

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
//
// nvcc leaves an object in local memory once a loop carries its address, as a scalar does that of
// its tape. So the tape has a copy of the call, which keeps the function's own in registers; a sum
// carries what its next weight needs; and the other steps are calls, which keeps the code short.

namespace sporos::detail::ad {

/// An edge, or if `distance` is 0 a node.
template <class T>
struct alignas(16) ReplayCell {
  T number;               ///< an edge's weight; a node's adjoint, `unreached` at first
  int source;             ///< of an edge; a node has its steps here
  std::uint16_t distance; ///< back to the node that an edge enters
  std::uint16_t steps;    ///< that an edge's source had taken
};

template <class T>
inline constexpr int cells_per_node = sizeof(TapeNode<T>) / sizeof(ReplayCell<T>);

inline constexpr int most_cells = std::numeric_limits<int>::max();

/// The most that a cell's narrow fields hold, and so the most steps of a sum.
inline constexpr int largest_field = std::numeric_limits<std::uint16_t>::max();

/// The `TapeNode`s that `cells` fill.
template <class T>
SPOROS_INLINE int nodes_filled(Index cells) {
  return cells >= most_cells ? int{most_cells}
                             : static_cast<int>(ceil_div(cells, cells_per_node<T>));
}

/// What an outside input needs of the node that it enters.
template <class T>
struct Inlet {
  T adjoint;
  bool replays;
  bool is_reached;
};

template <class T, class Call>
class ReplayTape {
  using Cell = ReplayCell<T>;
  static constexpr int cells_per_node = ad::cells_per_node<T>;

public:
  using Number = T;

  SPOROS_INLINE ReplayTape(TapeRoom<T> const& room, Call const& call)
      : room_(room), outlet_(call),
        capacity_(Kokkos::min(room.capacity, (most_cells - 1) / cells_per_node) * cells_per_node) {}

  /// Starts a first run, with a node for each input that is not outside.
  SPOROS_INLINE void record(bool sums_grow) {
    sums_grow_ = sums_grow;
    inlet_.replays = false;
    restart();
  }

  /// Starts a second run.
  SPOROS_INLINE void replay() {
    inlet_.replays = true;
    capacity_ = count_;
    restart();
  }

  [[nodiscard]] SPOROS_INLINE bool replays() const { return inlet_.replays; }
  [[nodiscard]] SPOROS_INLINE bool sums_grow() const { return sums_grow_; }

  [[nodiscard]] SPOROS_INLINE int needs() const { return nodes_filled<T>(count_); }

  /// Makes a node, which the next edges and outside inputs enter.
  SPOROS_NO_INLINE void add_node() { turn_to(append({unreached<T>(), 0, 0, 0})); }
  [[nodiscard]] SPOROS_INLINE int open_node() const { return open_; }
  [[nodiscard]] SPOROS_INLINE Inlet<T> open_inlet() const { return inlet_; }

  /// Lets them enter a sum instead, if an edge can note that.
  SPOROS_NO_INLINE bool grow(int sum) {
    if (count_ - sum > largest_field) return false;
    if (sum != open_) turn_to(sum);
    ++open_steps_;
    return true;
  }

  /// Lets a sum grow by one outside input, which is the usual step.
  SPOROS_INLINE void grow_by_leaf(int sum, Inlet<T> const& inlet, Edge<T> const& leaf) {
    if (inlet.replays) return emit(inlet, leaf.source, leaf.weight);
    if (sum != open_) return_to(sum);
    ++open_steps_;
  }

  SPOROS_NO_INLINE void enter_node(int source, T weight, int steps) {
    append({weight, source, static_cast<std::uint16_t>(count_ - open_),
            static_cast<std::uint16_t>(steps)});
  }

  SPOROS_NO_INLINE void enter_leaf(int leaf, T weight) {
    if (inlet_.replays) emit(inlet_, leaf, weight);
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
      reach<T>(source.number, edge.number * adjoint);
      fits = fits && source.source == edge.steps;
    }
    return fits;
  }

  /// Ends a second run.
  SPOROS_INLINE void end_replay() {
    outlet_.flush();
    if (count_ != capacity_)
      Kokkos::abort("sporos: a function took another path when it was called again");
  }

  [[nodiscard]] SPOROS_INLINE T adjoint(int node) const { return cell(node).number; }

private:
  SPOROS_INLINE void emit(Inlet<T> const& inlet, int leaf, T const& weight) {
    outlet_.emit(leaf, weight * inlet.adjoint, inlet.is_reached);
  }

  SPOROS_NO_INLINE void return_to(int sum) { turn_to(sum); }

  [[nodiscard]] SPOROS_INLINE Cell& cell(unsigned at) const {
    return reinterpret_cast<Cell*>(&room_[at / cells_per_node])[at % cells_per_node];
  }

  SPOROS_INLINE void restart() {
    count_ = open_ = open_steps_ = 0;
    for (int input = 0; input < Call::leaves; ++input) append({unreached<T>(), 0, 0, 0});
  }

  SPOROS_INLINE int append(Cell const& next) {
    int const at = count_;
    count_ += at < most_cells ? 1 : 0;
    if (!inlet_.replays && at < capacity_) cell(at) = next;
    return at;
  }

  /// A sum that grows without a break touches the tape only here.
  SPOROS_INLINE void turn_to(int node) {
    if (!inlet_.replays) {
      if (open_steps_ > 0 && open_ < capacity_) cell(open_).source += open_steps_;
    } else if (node < capacity_) {
      inlet_.adjoint = cell(node).number;
      inlet_.is_reached = is_reached(inlet_.adjoint);
    }
    open_ = node;
    open_steps_ = 0;
  }

  TapeRoom<T> room_;
  WeightGradientSum<Call> outlet_;
  int capacity_; ///< in cells
  int count_ = 0;
  int open_ = 0;
  int open_steps_ = 0;                 ///< since it was turned to
  Inlet<T> inlet_{T(0), false, false}; ///< of the open node
  bool sums_grow_ = false;
};

/// Stands for a `ReplayTape` on which no sum may grow, and only counts.
template <class T>
class CellCounter {
public:
  using Number = T;

  SPOROS_INLINE explicit CellCounter(int inputs) : count_(inputs) {}

  [[nodiscard]] SPOROS_INLINE int needs() const { return nodes_filled<T>(count_); }
  SPOROS_INLINE void add_node() { open_ = static_cast<int>(count_++); }
  [[nodiscard]] SPOROS_INLINE int open_node() const { return open_; }
  SPOROS_INLINE void enter_node(int /*source*/, T const& /*weight*/, int /*steps*/) { ++count_; }
  SPOROS_INLINE void enter_leaf(int /*leaf*/, T const& /*weight*/) const {}

private:
  Index count_;
  int open_ = 0;
};

} // namespace sporos::detail::ad
