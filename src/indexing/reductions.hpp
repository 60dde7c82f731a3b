// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/atomics.hpp>
#include <sporos/core/cuda/pack.hpp>
#include <sporos/core/fixed_point.hpp>
#include <sporos/core/options.hpp>
#include <sporos/core/values.hpp>

#include <Kokkos_Core.hpp>

#include <concepts>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <variant>

// A reduction tells a strategy how terms combine. It has
//
//     Value, Total          the type of an update, and of a cell of the table
//     lift(cell)            a callable that makes a Total of a Value that is bound for that cell
//     identity(), join(a, b)
//     apply(cell, total)    joins into a cell that no other thread touches
//     join_atomic<Atomics>(cell, total), apply_atomic(cell, total)
//                           into a cell of scratch or of the table, if it `has_atomics`
//     screen(cell, total)   comes before `apply_atomic`; if it `screens`, it gives the identity for
//                           a total that cannot change the cell
//     rounds                whether the order of the joins shows in the result

namespace sporos::detail {

/// The parts that most reductions share.
template <class Self, class V, class T>
struct ReductionBase {
  using Value = V;
  using Total = T;
  static constexpr bool has_atomics = true;
  static constexpr bool screens = false;
  static constexpr bool rounds = false;

  struct Cast {
    KOKKOS_FORCEINLINE_FUNCTION Total operator()(Value value) const {
      return static_cast<Total>(value);
    }
  };

  KOKKOS_FORCEINLINE_FUNCTION static Cast lift(Total const* /*cell*/) { return {}; }

  KOKKOS_FORCEINLINE_FUNCTION void apply(Total& cell, Total total) const {
    cell = self().join(cell, total);
  }

  KOKKOS_FORCEINLINE_FUNCTION static Total screen(Total const* /*cell*/, Total total) { return total; }

  KOKKOS_FORCEINLINE_FUNCTION void apply_atomic(Total* cell, Total total) const {
    self().template join_atomic<DeviceAtomics>(cell, total);
  }

  /// Compares bits: +0.0 is not the identity of a sum, and a NaN equals itself.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_identity(Total total) const {
    using Words = Kokkos::Array<std::uint32_t, sizeof(Total) / 4>;
    Total const identity = self().identity();
    Words a;
    Words b;
    std::memcpy(&a, &total, sizeof(Total));
    std::memcpy(&b, &identity, sizeof(Total));
    std::uint32_t difference = 0;
    for (unsigned i = 0; i < Words::size(); ++i) difference |= a[i] ^ b[i];
    return difference == 0;
  }

private:
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Self const& self() const {
    return static_cast<Self const&>(*this);
  }
};

/// Integers are summed as unsigned ones, which wrap.
template <class T, class V = T>
struct Sum : ReductionBase<Sum<T, V>, V, T> {
  static constexpr bool rounds = std::floating_point<T>;

  KOKKOS_FORCEINLINE_FUNCTION static T identity() { return -T{0}; }
  KOKKOS_FORCEINLINE_FUNCTION static T join(T a, T b) { return a + b; }

  template <class Atomics>
  KOKKOS_FORCEINLINE_FUNCTION static void join_atomic(T* cell, T total) {
    Atomics::add(cell, total);
  }
};

/// No hardware multiplies atomically, and compare-and-swap all but stalls under contention.
template <class T>
struct Product : ReductionBase<Product<T>, T, T> {
  static constexpr bool has_atomics = false;
  static constexpr bool rounds = !std::integral<T>;

  KOKKOS_FORCEINLINE_FUNCTION static T identity() { return T(1); }
  KOKKOS_FORCEINLINE_FUNCTION static T join(T a, T b) { return a * b; }
};

/// `min` or `max` of any real or integer type with the size of `Bits`. Working on bits orders -0.0
/// below +0.0, lets NaN win, and reaches the native integer atomics.
template <std::unsigned_integral Bits>
class Extremum : public ReductionBase<Extremum<Bits>, Bits, Bits> {
  using Signed = std::make_signed_t<Bits>;
  static constexpr Bits ones = ~Bits{0};
  static constexpr Bits magnitude = ones >> 1;
  static constexpr Bits sign = ~magnitude;

public:
  static constexpr bool screens = true;

  Extremum(Type type, bool is_max)
      : is_max_(is_max), is_unsigned_(is_unsigned(type)), real_(is_integer(type) ? 0 : magnitude),
        flip_((is_unsigned_ ? 0 : sign) ^ (is_max ? 0 : ones)) {
    if (is_integer(type)) return;
    using Real = std::conditional_t<sizeof(Bits) == 4, float, double>;
    infinity_ = Kokkos::bit_cast<Bits>(Kokkos::Experimental::infinity_v<Real>);
  }

  /// Replaces any NaN with the one whose rank is the highest.
  struct Lift {
    Bits infinity;
    Bits nan;

    KOKKOS_FORCEINLINE_FUNCTION Bits operator()(Bits value) const {
      return (value & magnitude) > infinity ? nan : value;
    }
  };

  KOKKOS_FORCEINLINE_FUNCTION Lift lift(Bits const* /*cell*/) const { return {infinity_, is_max_ ? magnitude : ones}; }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Bits identity() const {
    return real_ == 0 ? flip_ : infinity_ | (flip_ & sign);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Bits join(Bits a, Bits b) const {
    return rank(b) > rank(a) ? b : a;
  }

  KOKKOS_FORCEINLINE_FUNCTION void apply(Bits& cell, Bits total) const {
    cell = join(lift(nullptr)(cell), total);
  }

  template <class Atomics>
  KOKKOS_FORCEINLINE_FUNCTION void join_atomic(Bits* cell, Bits total) const {
    // Negative reals order as their bits do as unsigned integers, but in reverse.
    bool const reversed = real_ != 0 && (total & sign) != 0;
    if (reversed || is_unsigned_) {
      is_max_ != reversed ? Atomics::max(cell, total) : Atomics::min(cell, total);
    } else {
      auto* const as_signed = reinterpret_cast<Signed*>(cell);
      is_max_ ? Atomics::max(as_signed, static_cast<Signed>(total))
              : Atomics::min(as_signed, static_cast<Signed>(total));
    }
  }

  /// Looking first spares most atomics, and keeps an old NaN whatever its bits are.
  KOKKOS_FORCEINLINE_FUNCTION Bits screen(Bits const* cell, Bits total) const {
    return rank(total) > rank(lift(nullptr)(peek(cell))) ? total : identity();
  }

private:
  /// Higher for the value that wins.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Bits rank(Bits value) const {
    auto const negative = static_cast<Bits>(static_cast<Signed>(value) >> ((8 * sizeof(Bits)) - 1));
    return value ^ (negative & real_) ^ flip_;
  }

  bool is_max_;
  bool is_unsigned_;
  Bits real_; ///< the bits that a negative value has reversed; none for integers
  Bits flip_;
  Bits infinity_ = ones;
};

/// The first pass of a reproducible sum: each cell's scale.
template <class T>
struct LargestScale : ReductionBase<LargestScale<T>, T, std::int32_t> {
  static constexpr bool screens = true;

  struct Lift {
    KOKKOS_FORCEINLINE_FUNCTION std::int32_t operator()(T value) const {
      return FixedPoint<T>::scale_of(value);
    }
  };

  KOKKOS_FORCEINLINE_FUNCTION static Lift lift(std::int32_t const* /*cell*/) { return {}; }
  KOKKOS_FORCEINLINE_FUNCTION static std::int32_t identity() { return FixedPoint<T>::empty_scale; }

  KOKKOS_FORCEINLINE_FUNCTION static std::int32_t join(std::int32_t a, std::int32_t b) {
    return Kokkos::max(a, b);
  }

  KOKKOS_FORCEINLINE_FUNCTION static std::int32_t screen(std::int32_t const* cell, std::int32_t total) {
    return total > peek(cell) ? total : identity();
  }

  template <class Atomics>
  KOKKOS_FORCEINLINE_FUNCTION static void join_atomic(std::int32_t* cell, std::int32_t total) {
    Atomics::max(cell, total);
  }
};

/// The second pass: the sum in fixed point. `scales` and `cells` have the same strides.
template <class T>
struct FixedSum : ReductionBase<FixedSum<T>, T, typename FixedPoint<T>::Limbs> {
  using Limbs = typename FixedPoint<T>::Limbs;
  static constexpr int limb_count = FixedPoint<T>::limb_count;

  std::int32_t const* scales;
  Limbs const* cells;

  struct Lift {
    int scale;

    KOKKOS_FORCEINLINE_FUNCTION Limbs operator()(T value) const {
      return FixedPoint<T>::to_limbs(value, scale);
    }
  };

  KOKKOS_FORCEINLINE_FUNCTION Lift lift(Limbs const* cell) const { return {scales[cell - cells]}; }
  KOKKOS_FORCEINLINE_FUNCTION static Limbs identity() { return {}; }

  KOKKOS_FORCEINLINE_FUNCTION static Limbs join(Limbs a, Limbs b) {
    for (int i = 0; i < limb_count; ++i) a.limb[i] += b.limb[i];
    return a;
  }

  template <class Atomics>
  KOKKOS_FORCEINLINE_FUNCTION static void join_atomic(Limbs* cell, Limbs total) {
    for (int i = 0; i < limb_count; ++i) Atomics::add(&cell->limb[i], total.limb[i]);
  }
};

template <class Op>
concept ReadsScales = requires(Op op) { op.scales; };

/// All the reductions that the strategies are compiled for.
using Reduction =
    std::variant<Sum<float>, Sum<double>, Sum<std::uint32_t>, Sum<std::uint64_t>,
#if !KOKKOS_HALF_T_IS_FLOAT
                 Sum<float, Half>,
#endif
#if !KOKKOS_BHALF_T_IS_FLOAT
                 Sum<float, BrainHalf>,
#endif
                 Extremum<std::uint32_t>, Extremum<std::uint64_t>, LargestScale<float>,
                 LargestScale<double>, FixedSum<float>, FixedSum<double>, Product<float>,
                 Product<double>, Product<std::uint32_t>, Product<std::uint64_t>,
                 Product<Kokkos::complex<float>>, Product<Kokkos::complex<double>>>;

/// A reduction, and the type to which values are converted for it.
struct Combiner {
  Reduction reduction;
  Type value_type;
  bool exact = false; ///< for `scatter_sorted`: a real `Sum` is to be the reproducible one
};

/// For `sum`, `prod`, `min` or `max` into a table of a summing type. Complex sums go as reals.
Combiner make_combiner(Operation operation, Type table, Type values);

} // namespace sporos::detail
