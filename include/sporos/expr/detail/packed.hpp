// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/packed_members.hpp>
#include <sporos/expr/detail/stored.hpp>

#include <memory>
#include <new>
#include <type_traits>
#include <utility>

// The node of a stack. Like a sum it is evaluated once, into memory, so no kernel of an expression
// has to find members.

namespace sporos::detail::expr {

/// Keeps a stack alive. The functions that build nodes are also compiled for kernels, which cannot
/// count shares.
class StackOwner {
  using Share = std::shared_ptr<stack::MemberTable const>;

public:
  explicit StackOwner(Share table) : table_(std::move(table)) {}
  SPOROS_INLINE StackOwner([[maybe_unused]] StackOwner const& other) {
    KOKKOS_IF_ON_HOST((new (&table_) Share(other.table_);))
  }
  StackOwner& operator=(StackOwner const& other) {
    if (this != &other) table_ = other.table_;
    return *this;
  }
  SPOROS_INLINE ~StackOwner() { KOKKOS_IF_ON_HOST((table_.~Share();)) }

  [[nodiscard]] stack::MemberTable const& get() const { return *table_; }
  [[nodiscard]] Share const& share() const { return table_; }

private:
  union {
    Share table_;
  };
};

/// Tells the host the order of a temporary, and cannot be read.
template <class T, int L>
struct Unpacked : Load<T, L> {
  template <int N>
  SPOROS_INLINE void fetch(Entries<T, N>& /*state*/, Place<L, N> const& /*place*/) const {
    static_assert(N < 0, "sporos::lazy of a stack serves only calls on an execution space; a "
                         "kernel reads the stack's device()");
  }
};

/// `Member` is the stack's `member_type`. The gradient may be null, and is then not wanted.
template <class T, class Member, bool HasGradient = false>
struct Packed : Expression<Packed<T, Member, HasGradient>, T, 1> {
  static constexpr bool has_gradient = HasGradient;
  static constexpr int products = 0;
  static constexpr Contents contents = Contents{}.folded();

  Index elements;
  StackOwner values;
  std::conditional_t<HasGradient, StackOwner, None> gradient{};

  [[nodiscard]] SPOROS_INLINE Index extent(int axis) const { return axis == 0 ? elements : 1; }

  SPOROS_MAY_CALL_HOST
  template <int L, class Binder>
  SPOROS_INLINE auto bind(AxisMap<1, L> const& frame, Binder& binder) const {
    return binder.fold(*this, frame);
  }

  template <int L, class Binder>
  SPOROS_INLINE Unpacked<T, L> fold(AxisMap<1, L> const& frame, Binder& /*binder*/) const {
    return {Strided<T, 1>{nullptr, {elements}, {1}}.reader(frame)};
  }

  SPOROS_MAY_CALL_HOST
  template <class Visitor>
  SPOROS_INLINE void inspect(Visitor& visitor, bool in_place) const {
    visitor.members(*this, in_place);
  }

  [[nodiscard]] Name name() const { return stack::name_of(values.get()); }
};

template <class E>
inline constexpr bool is_packed = false;

template <class T, class Member, bool HasGradient>
inline constexpr bool is_packed<Packed<T, Member, HasGradient>> = true;

} // namespace sporos::detail::expr
