// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/detail/edge.hpp>
#include <sporos/core/detail/ad_lifting.hpp>

#include <Kokkos_Core.hpp>

#include <type_traits>

namespace sporos {

/// The scalar with which reverse mode calls a function. It is valid during that call.
///
/// It moves at some rate with one node of the tape. So a function of a single operand, or of two
/// that move with the same node, only changes the rate and adds no node. `Tag` keeps the scalars of
/// a body apart from those of its caller.
template <class T, class Tape, class Tag = void>
class Reverse : public detail::ad::CoreScalar<Reverse<T, Tape, Tag>, T> {
  using Edge = detail::ad::Edge<T>;

public:
  using Inner = T;

  Reverse() = default;

  template <detail::ad::ConstantFor<Reverse> U>
  SPOROS_INLINE Reverse(U const& constant)
      : node_(0), value_(static_cast<T>(constant)), rate_(0), tape_() {}

  SPOROS_INLINE Reverse(T const& value, T const& rate, Tape const& tape, int node)
      : node_(node), value_(value), rate_(rate), tape_(tape) {}

  [[nodiscard]] SPOROS_INLINE T const& value() const { return value_; }

  [[nodiscard]] SPOROS_INLINE Reverse with_value(T const& value) const {
    Reverse changed = *this;
    changed.value_ = value;
    return changed;
  }

  /// It is false in a constant.
  [[nodiscard]] SPOROS_INLINE Tape const& tape() const { return tape_; }

  /// How it moves with a node of `tape`. The sweep starts at that of the result.
  [[nodiscard]] SPOROS_INLINE Edge edge_on(Tape const& tape) const {
    require_on(tape);
    return {node_, rate_, varies()};
  }

  template <bool Selects, class Path>
  SPOROS_INLINE static Reverse link(T const& value, Path const& a) {
    Tape const& tape = a.operand.tape_;
    Edge const edge = edge_of(a);
    if constexpr (Selects) {
      return {value, T(1), tape, tape.push(a.operand.varies(), edge, {0, T(0), false})};
    } else {
      return {value, edge.weight, tape, edge.source};
    }
  }

  /// It has no branch, for the sake of `LocalTape`.
  template <bool Selects, class Left, class Right>
  SPOROS_INLINE static Reverse link(T const& value, Left const& a, Right const& b) {
    using detail::ad::pick;
    Tape const tape = a.operand.tape_.or_else(b.operand.tape_);
    b.operand.require_on(tape);
    Edge const left = edge_of(a);
    Edge const right = edge_of(b);
    if constexpr (Selects) {
      return {value, T(1), tape, tape.push(static_cast<bool>(tape), left, right)};
    } else {
      bool const joins = pick(left.open, right.open, false) && left.source != right.source;
      int const node = tape.push(joins, left, right);
      T const rate =
          pick(left.open, left.weight, T(-0.0)) + pick(right.open, right.weight, T(-0.0));
      return {value, pick(joins, T(1), rate), tape,
              pick(joins, node, pick(left.open, left.source, right.source))};
    }
  }

private:
  [[nodiscard]] SPOROS_INLINE bool varies() const { return static_cast<bool>(tape_); }

  template <class Path>
  SPOROS_INLINE static Edge edge_of(Path const& path) {
    return {path.operand.node_, path.slope * path.operand.rate_,
            detail::ad::pick(path.operand.varies(), path.open, false)};
  }

  SPOROS_INLINE void require_on(Tape const& tape) const {
    if (std::is_void_v<Tag> && varies() && tape_ != tape) {
      Kokkos::abort("sporos::autodiff: scalars of two different calls meet; make both arguments of "
                    "the inner call, or cut one off with sporos::primal");
    }
  }

  // With padding at its end, g++ would copy it by overlapping moves, which stall a CPU.
  int node_;
  T value_;
  T rate_;
  Tape tape_;
};

} // namespace sporos
