// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/accumulate/detail/reduction.hpp>
#include <sporos/core/backend/pack.hpp>
#include <sporos/core/backend/pack_atomics.hpp>
#include <sporos/core/backend/scratch_atomics.hpp>
#include <sporos/core/detail/atomics.hpp>
#include <sporos/core/detail/fixed_point.hpp>
#include <sporos/core/options.hpp>
#include <sporos/core/values.hpp>

#include "indexing/rescaled.hpp"

#include <Kokkos_Core.hpp>

#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <variant>

// The reductions of a scatter beyond `Sum`, whose header says what each must have.

namespace sporos::detail {

/// No hardware multiplies atomically, and compare-and-swap all but stalls under contention.
template <class T>
struct ProductReduction : ReductionBase<ProductReduction<T>, T, T> {
  static constexpr bool has_atomics = false;
  static constexpr bool rounds = !std::integral<T>;

  KOKKOS_FORCEINLINE_FUNCTION static T identity() { return T(1); }
  KOKKOS_FORCEINLINE_FUNCTION static T join(T a, T b) { return a * b; }
};

template <class T>
struct RescaledProduct : ReductionBase<RescaledProduct<T>, T, T> {
  static constexpr bool has_atomics = false;
  static constexpr bool rounds = true;

  KOKKOS_FORCEINLINE_FUNCTION static T identity() { return T(1); }
  KOKKOS_FORCEINLINE_FUNCTION static T join(T a, T b) { return rescaled(a * b); }
};

/// `min` or `max` of any real or integer type with the size of `Bits`. A total is a value's *rank*,
/// an unsigned integer that is higher for the value that wins: -0.0 is below +0.0, and NaN on top.
template <std::unsigned_integral Bits>
class ExtremumReduction : public ReductionBase<ExtremumReduction<Bits>, Bits, Bits> {
  using Signed = std::make_signed_t<Bits>;
  static constexpr Bits ones = ~Bits{0};
  static constexpr Bits magnitude = ones >> 1;
  static constexpr Bits sign = ~magnitude;

public:
  struct Rank {
    Bits real; ///< the bits that a negative value has reversed; none for integers
    Bits flip;
    Bits infinity;

    [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Bits ordered(Bits bits) const {
      return bits ^
             (static_cast<Bits>(static_cast<Signed>(bits) >> ((8 * sizeof(Bits)) - 1)) & real);
    }

    KOKKOS_FORCEINLINE_FUNCTION Bits operator()(Bits value) const {
      return (ordered(value) ^ flip) |
             (Bits{0} - static_cast<Bits>((value & magnitude) > infinity));
    }

    [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Bits value_of(Bits rank) const {
      return ordered(rank ^ flip);
    }
  };

  ExtremumReduction(Type type, bool is_max)
      : is_max_(is_max), is_unsigned_(is_unsigned(type)),
        rank_{0, (is_unsigned_ ? 0 : sign) ^ (is_max ? 0 : ones), ones} {
    if (is_integer(type)) return;
    using Real = std::conditional_t<sizeof(Bits) == 4, float, double>;
    rank_.real = magnitude;
    rank_.infinity = Kokkos::bit_cast<Bits>(std::numeric_limits<Real>::infinity());
  }

  KOKKOS_FORCEINLINE_FUNCTION Rank lift(Bits const* /*cell*/) const { return rank_; }
  KOKKOS_FORCEINLINE_FUNCTION static Bits identity() { return 0; }
  KOKKOS_FORCEINLINE_FUNCTION static Bits join(Bits a, Bits b) { return a < b ? b : a; }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Bits empty_cell() const {
    return rank_.real == 0 ? rank_.flip : rank_.infinity | (rank_.flip & sign);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Bits total_of(Bits cell) const { return rank_(cell); }

  KOKKOS_FORCEINLINE_FUNCTION void apply(Bits& cell, Bits total) const {
    cell = rank_.value_of(join(rank_(cell), total));
  }

  KOKKOS_FORCEINLINE_FUNCTION static void join_in_scratch(Bits* slot, Bits total) {
    ScratchAtomics::max(slot, total);
  }

  /// Looking first spares most atomics, and keeps an old NaN whatever its bits are.
  static constexpr bool looks = true;

  KOKKOS_FORCEINLINE_FUNCTION void apply_atomic(Bits* cell, Bits total, Bits seen) const {
    if (total <= rank_(seen)) return;
    Bits const value = rank_.value_of(total);
    // Negative reals order as their bits do as unsigned integers, but in reverse.
    bool const reversed = rank_.real != 0 && (value & sign) != 0;
    if (reversed || is_unsigned_) {
      is_max_ != reversed ? DeviceAtomics::max(cell, value) : DeviceAtomics::min(cell, value);
    } else {
      auto* const as_signed = reinterpret_cast<Signed*>(cell);
      is_max_ ? DeviceAtomics::max(as_signed, static_cast<Signed>(value))
              : DeviceAtomics::min(as_signed, static_cast<Signed>(value));
    }
  }

private:
  bool is_max_;
  bool is_unsigned_;
  Rank rank_;
};

/// The first pass of a reproducible sum: each cell's scale.
template <class T>
struct LargestScale : ReductionBase<LargestScale<T>, T, std::int32_t> {
  static constexpr bool is_exact_pass = true;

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

  static constexpr bool looks = true;

  KOKKOS_FORCEINLINE_FUNCTION static void apply_atomic(std::int32_t* cell, std::int32_t total,
                                                       std::int32_t seen) {
    if (total > seen) DeviceAtomics::max(cell, total);
  }

  KOKKOS_FORCEINLINE_FUNCTION static void join_in_scratch(std::int32_t* slot, std::int32_t total) {
    ScratchAtomics::max(slot, total);
  }
};

/// The second pass: the sum in fixed point. `scales` and `cells` have the same strides.
template <class T>
struct FixedSum : ReductionBase<FixedSum<T>, T, typename FixedPoint<T>::Limbs> {
  using Limbs = typename FixedPoint<T>::Limbs;
  static constexpr int limb_count = FixedPoint<T>::limb_count;
  static constexpr bool is_exact_pass = true;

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

/// The sum of neighbouring columns of `float` as one, for a GPU that adds them in one atomic.
struct SumOfPacks : ReductionBase<SumOfPacks, Pack<float, 4>, Pack<float, 4>> {
  static constexpr int pack = 4;

  KOKKOS_FORCEINLINE_FUNCTION static Total identity() { return {-0.F, -0.F, -0.F, -0.F}; }

  KOKKOS_FORCEINLINE_FUNCTION static Total join(Total a, Total b) {
    for (int i = 0; i < pack; ++i) a.entry[i] += b.entry[i];
    return a;
  }

  KOKKOS_FORCEINLINE_FUNCTION static void apply_atomic(Total* cell, Total total, Total /*seen*/) {
    add_pack_atomically(cell->entry, total.entry);
  }

  KOKKOS_FORCEINLINE_FUNCTION static void join_in_scratch(Total* slot, Total total) {
    for (int i = 0; i < pack; ++i) ScratchAtomics::add(slot->entry + i, total.entry[i]);
  }
};

/// The type of what a batch's values point to.
template <class Op>
using StoredValue = std::conditional_t<std::same_as<Op, SumOfPacks>, float, typename Op::Value>;

/// Joins a total into a cell that other threads update too.
template <class Op>
KOKKOS_FORCEINLINE_FUNCTION void apply_shared(Op const& op, typename Op::Total* cell,
                                              typename Op::Total total) {
  if constexpr (Op::looks) {
    op.apply_atomic(cell, total, peek(cell));
  } else {
    op.apply_atomic(cell, total, {});
  }
}

/// Whether a cell and a total differ in their bits.
template <class Op>
concept RanksCells = requires { typename Op::Rank; };

template <class Op>
concept ReadsScales = requires(Op op) { op.scales; };

/// All the reductions that the strategies are compiled for.
using Reduction = std::variant<
    Sum<float>, Sum<double>, Sum<double, float>, Sum<std::uint32_t>, Sum<std::uint64_t>,
#if !KOKKOS_HALF_T_IS_FLOAT
    Sum<float, Half>,
#endif
#if !KOKKOS_BHALF_T_IS_FLOAT
    Sum<float, BrainHalf>,
#endif
    ExtremumReduction<std::uint32_t>, ExtremumReduction<std::uint64_t>, LargestScale<float>,
    LargestScale<double>, FixedSum<float>, FixedSum<double>, ProductReduction<float>,
    ProductReduction<double>, ProductReduction<std::uint32_t>, ProductReduction<std::uint64_t>,
    ProductReduction<Kokkos::complex<float>>, ProductReduction<Kokkos::complex<double>>,
    RescaledProduct<double>, RescaledProduct<Kokkos::complex<double>>>;

/// A reduction, and the type to which values are converted for it.
struct Combiner {
  Reduction reduction;
  Type value_type;
  bool exact = false; ///< for `scatter_sorted`: a real `Sum` is to be the reproducible one
};

/// For `sum`, `prod`, `min` or `max` into a table of a summing type. Complex sums go as reals.
Combiner make_combiner(Operation operation, Type table, Type values);

} // namespace sporos::detail
