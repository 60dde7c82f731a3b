// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/ad/scalar.hpp>

#include <cstdint>

namespace sporos {

/// A number with its derivatives along `N` directions. It has no tape, so branches and loops cost
/// nothing extra. `Tag` keeps the scalars of nested calls apart.
template <class T, int N, class Tag = void>
class Forward : public detail::ad::AdOperators<Forward<T, N, Tag>> {
  static_assert(N > 0 && N <= 32);

public:
  using Inner = T;

  Forward() = default;

  template <detail::ad::ConstantFor<Forward> U>
  SPOROS_INLINE Forward(U const& constant) : present_(0), value_(static_cast<T>(constant)) {
    SPOROS_UNROLL_SMALL
    for (int k = 0; k < N; ++k) tangent_[k] = T(-0.0); // adding it is no operation
  }

  /// An input that moves at `rate` along `direction`, if `moves`.
  SPOROS_INLINE Forward(T const& value, int direction, T const& rate, bool moves) : Forward(value) {
    SPOROS_UNROLL_SMALL
    for (int k = 0; k < N; ++k) tangent_[k] = rate;
    present_ = moves ? 1U << direction : 0;
  }

  [[nodiscard]] SPOROS_INLINE T const& value() const { return value_; }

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
  SPOROS_INLINE static Forward chain(T const& value, Paths const&... paths) {
    Forward result(value);
    (result.follow(paths), ...);
    return result;
  }

private:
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
