// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/detail/ad_lifting.hpp>

#include <cstdint>

namespace sporos {

template <class T, int N, class Tag>
class Forward;

namespace detail::ad {

template <class T, class Tag>
inline constexpr bool is_on_ray<Forward<T, 1, Ray<Tag>>> = true;

template <class T>
inline constexpr bool is_probe<Forward<T, 1, Ray<Probing>>> = true;

} // namespace detail::ad

/// A number with its derivatives along `N` directions. It has no tape, so branches and loops cost
/// nothing extra. `Tag` keeps the scalars of nested calls apart.
template <class T, int N, class Tag = void>
class Forward : public detail::ad::CoreScalar<Forward<T, N, Tag>, T> {
  static_assert(N > 0 && N <= 32);

public:
  using Inner = T;
  static constexpr int directions = N;

  Forward() = default;

  template <detail::ad::ConstantFor<Forward> U>
  SPOROS_INLINE Forward(U const& constant)
      : present_(0), value_(detail::ad::constant_in<T>(constant)) {
    SPOROS_UNROLL_SMALL
    for (int k = 0; k < N; ++k) tangent_[k] = T(-0.0); // adding it is no operation
    if constexpr (detail::ad::Foreign<U, Forward>) {
      present_ = 1;
      tangent_[0] = detail::ad::unknown<T>();
    }
  }

  /// An input that moves at `rate` along `direction`, if `moves`.
  SPOROS_INLINE Forward(T const& value, int direction, T const& rate, bool moves) : Forward(value) {
    SPOROS_UNROLL_SMALL
    for (int k = 0; k < N; ++k) tangent_[k] = rate;
    present_ = moves ? 1U << direction : 0;
  }

  /// `x` under this tag.
  template <class OtherTag>
  SPOROS_INLINE static Forward like(Forward<T, N, OtherTag> const& x) {
    Forward same(x.value_);
    SPOROS_UNROLL_SMALL
    for (int k = 0; k < N; ++k) same.tangent_[k] = x.tangent_[k];
    same.present_ = x.present_;
    return same;
  }

  [[nodiscard]] SPOROS_INLINE T const& value() const { return value_; }

  [[nodiscard]] SPOROS_INLINE Forward with_value(T const& value) const {
    Forward changed = *this;
    changed.value_ = value;
    return changed;
  }

  [[nodiscard]] SPOROS_INLINE bool moves() const { return present_ != 0; }
  [[nodiscard]] SPOROS_INLINE bool moves_along(int k) const { return ((present_ >> k) & 1U) != 0; }

  [[nodiscard]] SPOROS_INLINE T tangent(int direction) const {
    T picked(-0.0);
    SPOROS_UNROLL_SMALL
    for (int k = 0; k < N; ++k) {
      if (k == direction && moves_along(k)) picked = tangent_[k];
    }
    return picked;
  }

  template <bool Selects, class... Paths>
  SPOROS_INLINE static Forward link(T const& value, Paths const&... paths) {
    Forward result(value);
    (result.follow(paths), ...);
    return result;
  }

private:
  template <class, int, class>
  friend class Forward;

  template <class Path>
  SPOROS_INLINE void follow(Path const& path) {
    SPOROS_UNROLL_SMALL
    for (int k = 0; k < N; ++k) {
      if (path.open && path.operand.moves_along(k))
        tangent_[k] += path.slope * path.operand.tangent_[k];
    }
    present_ |= path.open ? path.operand.present_ : 0;
  }

  /// The directions that reach it. The others are left out, which mostly the compiler can see.
  std::uint32_t present_;
  T value_;
  T tangent_[N];
};

} // namespace sporos
