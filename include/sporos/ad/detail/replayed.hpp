// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/edge.hpp>
#include <sporos/ad/detail/replay_tape.hpp>
#include <sporos/core/detail/ad_lifting.hpp>

namespace sporos {

/// The scalar with which a sum calls a function of shared weights on a GPU. It moves with one node
/// and one outside input at most, so a weight times any number adds nothing to the tape.
template <class Tape>
class Replayed : public detail::ad::CoreScalar<Replayed<Tape>, typename Tape::Number> {
  using T = typename Tape::Number;
  using Edge = detail::ad::Edge<T>;
  static constexpr bool can_grow = requires(Tape& tape) { tape.sums_grow(); };

public:
  using Inner = T;

  Replayed() = default;

  template <detail::ad::ConstantFor<Replayed> U>
  SPOROS_INLINE Replayed(U const& constant)
      : value_(static_cast<T>(constant)), node_{0, T(0), false}, leaf_{0, T(0), false}, steps_(0),
        is_sum_(false), inlet_{T(0), false, false}, tape_(nullptr) {}

  /// Seeds the function's own inputs, or the outside ones.
  template <bool IsOutside>
  struct Seed {
    Tape* tape;

    [[nodiscard]] SPOROS_INLINE Seed<true> for_outside() const { return {tape}; }

    SPOROS_INLINE auto operator()(auto const& x, int leaf) const {
      Replayed seeded(static_cast<T>(x));
      (IsOutside ? seeded.leaf_ : seeded.node_) = Edge{leaf, T(1), true};
      seeded.tape_ = tape;
      return detail::ad::in_place_of(x, seeded);
    }
  };

  [[nodiscard]] SPOROS_INLINE T const& value() const { return value_; }

  [[nodiscard]] SPOROS_INLINE Replayed with_value(T const& value) const {
    Replayed changed = *this;
    changed.value_ = value;
    return changed;
  }

  /// Makes this a term of the tape's open node.
  SPOROS_INLINE void enter(Tape& tape) const {
    if (node_.open) tape.enter_node(node_.source, node_.weight, steps_);
    if (leaf_.open) tape.enter_leaf(leaf_.source, leaf_.weight);
  }

  template <bool Selects, bool Adds, class Path>
  SPOROS_INLINE static Replayed link(T const& value, Path const& a) {
    Replayed result = a.operand;
    result.value_ = value;
    result.node_ = scaled(a.operand.node_, a);
    result.leaf_ = scaled(a.operand.leaf_, a);
    result.is_sum_ = false;
    return result;
  }

  /// Only a sum or a difference lets its left operand grow.
  template <bool Selects, bool Adds, class Left, class Right>
  SPOROS_INLINE static Replayed link(T const& value, Left const& a, Right const& b) {
    if constexpr (Adds) {
      return join<true>(a.operand, link<Selects, false>(value, b), value);
    } else {
      return join<false>(link<Selects, false>(value, a), link<Selects, false>(value, b), value);
    }
  }

private:
  [[nodiscard]] SPOROS_INLINE bool moves() const { return node_.open || leaf_.open; }

  template <class Path>
  SPOROS_INLINE static Edge scaled(Edge const& edge, Path const& path) {
    using detail::ad::pick;
    return {edge.source, path.slope * edge.weight, pick(edge.open, path.open, false)};
  }

  SPOROS_INLINE static bool differ(Edge const& a, Edge const& b) {
    return a.open && b.open && a.source != b.source;
  }

  /// The sum of two edges that do not `differ`.
  SPOROS_INLINE static Edge merged(Edge const& a, Edge const& b) {
    using detail::ad::pick;
    return {pick(b.open, b.source, a.source),
            pick(a.open, a.weight, T(-0.0)) + pick(b.open, b.weight, T(-0.0)), a.open || b.open};
  }

  /// What moves as `a + b` does.
  template <bool Adds>
  SPOROS_INLINE static Replayed join(Replayed const& a, Replayed const& b, T const& value) {
    bool const shares_node = a.node_.open && b.node_.open && a.node_.source == b.node_.source;
    if constexpr (Adds && can_grow) {
      if (a.is_sum_ && a.steps_ < detail::ad::largest_field && !shares_node && b.moves() &&
          grow(a, b)) {
        Replayed result = a;
        result.value_ = value;
        ++result.steps_;
        return result;
      }
    }
    using detail::ad::pick;
    Replayed result(value);
    result.tape_ = pick(b.tape_ != nullptr, b.tape_, a.tape_);
    bool const is_one = !a.moves() || !b.moves();
    bool const merges = Adds ? is_one
                             : !differ(a.leaf_, b.leaf_) && !differ(a.node_, b.node_) &&
                                   (!shares_node || a.steps_ == b.steps_);
    if (merges) {
      result.node_ = merged(a.node_, b.node_);
      result.leaf_ = merged(a.leaf_, b.leaf_);
      result.steps_ = pick(b.node_.open, b.steps_, a.steps_);
      result.is_sum_ = Adds && a.is_sum_;
      result.inlet_ = a.inlet_;
      return result;
    }
    Tape& tape = *b.tape_;
    tape.add_node();
    a.enter(tape);
    b.enter(tape);
    result.node_ = Edge{tape.open_node(), T(1), true};
    if constexpr (Adds && can_grow) {
      result.is_sum_ = tape.sums_grow();
      result.inlet_ = tape.open_inlet();
    }
    return result;
  }

  SPOROS_INLINE static bool grow(Replayed const& sum, Replayed const& term) {
    Tape& tape = *term.tape_;
    if (!term.node_.open) {
      tape.grow_by_leaf(sum.node_.source, sum.inlet_, term.leaf_);
      return true;
    }
    if (!tape.grow(sum.node_.source)) return false;
    term.enter(tape);
    return true;
  }

  T value_;
  Edge node_;
  Edge leaf_;
  int steps_;                  ///< that its node had taken
  bool is_sum_;                ///< whether it is just its node, and that may grow
  detail::ad::Inlet<T> inlet_; ///< of that node
  Tape* tape_;                 ///< null in a constant
};

} // namespace sporos
