// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <concepts>
#include <sporos/core/array_options.hpp>
#include <sporos/expr/detail/memory.hpp>
#include <sporos/expr/detail/misfit.hpp>

// The nodes without operands: Views and scalars.

namespace sporos::detail::expr {

/// Keeps a View alive, and knows its label. A copy that is made in a kernel does neither, which
/// leaves nothing of it in the loop.
template <class View>
class Owner {
public:
  KOKKOS_DEFAULTED_FUNCTION Owner() = default;
  SPOROS_INLINE explicit Owner([[maybe_unused]] View const& view) {
    KOKKOS_IF_ON_HOST((hold(view);))
  }
  SPOROS_INLINE Owner([[maybe_unused]] Owner const& other) {
    KOKKOS_IF_ON_HOST((if (other.holds_) hold(other.view_);))
  }
  KOKKOS_DEFAULTED_FUNCTION Owner& operator=(Owner const&) = default;
  KOKKOS_DEFAULTED_FUNCTION ~Owner() = default;

  template <class Exec>
  [[nodiscard]] Array whole() const {
    return describe<Exec>(view_);
  }

  [[nodiscard]] View const& view() const { return view_; }

  [[nodiscard]] Name name() const {
    return {&view_, [](void const* view) { return static_cast<View const*>(view)->label(); }};
  }

private:
  void hold(View const& view) {
    if (is_in_kernel) return;
    view_ = view;
    holds_ = true;
  }

  View view_;
  bool holds_ = false;
};

/// For a temporary.
template <>
class Owner<None> {
public:
  template <class Exec>
  [[nodiscard]] static Array whole() {
    return {};
  }

  [[nodiscard]] static Name name() { return {}; }
};

template <class T, int Rank, class View = None>
struct Gradient {
  Strided<T, Rank> cells;
  Owner<View> owner{};

  /// The same gradient, seen through other cells.
  template <int OtherRank>
  [[nodiscard]] SPOROS_INLINE Gradient<T, OtherRank, View>
  over(Strided<T, OtherRank> const& other) const {
    return {other, owner};
  }
};

template <class T, int Rank, class View = None, class Wanted = None>
struct Stored : Expression<Stored<T, Rank, View, Wanted>, Computed<T>, Rank> {
  static constexpr bool has_gradient = !std::same_as<Wanted, None>;
  static constexpr int products = 0;
  static constexpr Contents contents{};

  Strided<T, Rank> values;
  Owner<View> owner{};
  Wanted gradient{};

  [[nodiscard]] SPOROS_INLINE Index extent(int axis) const {
    return axis < Rank ? values.extent[axis] : 1;
  }

  SPOROS_MAY_CALL_HOST
  template <int L, class Binder>
  SPOROS_INLINE auto bind(AxisMap<Rank, L> const& frame, Binder& binder) const {
    return binder.leaf(*this, frame);
  }

  SPOROS_MAY_CALL_HOST
  template <class Visitor>
  SPOROS_INLINE void inspect(Visitor& visitor, bool in_place) const {
    visitor.leaf(*this, in_place);
  }

  [[nodiscard]] Name name() const { return owner.name(); }
};

template <class E>
inline constexpr bool is_stored = false;

template <class T, int Rank, class View, class Wanted>
inline constexpr bool is_stored<Stored<T, Rank, View, Wanted>> = true;

template <class T, int Rank>
SPOROS_INLINE Stored<T, Rank> stored(Strided<T, Rank> const& values) {
  return {{}, values};
}

/// A scalar, which is its own reader.
template <class T>
struct Constant : Expression<Constant<T>, T, 0> {
  static constexpr bool has_gradient = false;
  static constexpr int products = 0;
  static constexpr Contents contents{};

  template <int N>
  using State = None;

  T number;

  [[nodiscard]] SPOROS_INLINE Index extent(int /*axis*/) const { return 1; }

  template <int L, class Binder>
  SPOROS_INLINE Constant bind(AxisMap<0, L> const& /*frame*/, Binder& /*binder*/) const {
    return *this;
  }

  template <class Visitor>
  SPOROS_INLINE void inspect(Visitor& /*visitor*/, bool /*in_place*/) const {}

  template <int L, int N>
  SPOROS_INLINE void fetch(None& /*state*/, Place<L, N> const& /*place*/) const {}

  [[nodiscard]] SPOROS_INLINE T value(None /*state*/, int /*i*/) const { return number; }
  [[nodiscard]] SPOROS_INLINE bool moves() const { return false; }
  void collect(Forms& /*forms*/) {}
};

/// What can stand in an expression.
template <class T>
concept Term = ReadableArray<T> || Value<T>;

template <class T>
SPOROS_INLINE decltype(auto) node_of(T const& x) {
  static_assert(Term<T>, "sporos: an operand must be an expression, a View or a scalar");
  if constexpr (LazyArray<T>) {
    return x;
  } else if constexpr (InputArray<T>) {
    return Stored<Element<T>, rank_of<T>, T>{{}, strided(x), Owner<T>(x)};
  } else if constexpr (Value<T>) {
    return Constant<Computed<T>>{{}, convert<Computed<T>>(x)};
  } else {
    return Constant<int>{};
  }
}

template <class T>
using NodeOf = std::remove_cvref_t<decltype(node_of(std::declval<T const&>()))>;

} // namespace sporos::detail::expr
