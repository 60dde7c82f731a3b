// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/accumulate/detail/writer.hpp>
#include <sporos/core/concepts.hpp>
#include <sporos/core/detail/fixed_point.hpp>
#include <sporos/core/detail/special_values.hpp>

#include <Kokkos_Core.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>

// The side of an `Accumulator` that runs in the user's kernel.

namespace sporos::detail {

/// The real numbers in which the leaves of `T` are summed.
template <class T>
struct SummedAs {
  using Real = std::conditional_t<(sizeof(T) >= 4), T, float>;
  static constexpr int parts = 1;
};

/// Unsigned, so that they wrap.
template <std::integral T>
struct SummedAs<T> {
  using Real = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
  static constexpr int parts = 1;
};

template <Complex T>
struct SummedAs<T> {
  using Real = typename T::value_type;
  static constexpr int parts = 2;
};

/// The bound on the terms of a reproducible sum, and its scale.
template <class Real>
struct TermBound {
  Real bound;
  int scale;
};

/// A thread's claim on its copy of the table, on a CPU.
template <class Exec>
class ThreadClaim {
public:
  using Tokens =
      Kokkos::Experimental::UniqueToken<Exec, Kokkos::Experimental::UniqueTokenScope::Global>;

  KOKKOS_FORCEINLINE_FUNCTION explicit ThreadClaim(Tokens const& tokens)
      : tokens_(&tokens), number_(tokens.acquire()) {}

  KOKKOS_FORCEINLINE_FUNCTION ThreadClaim(ThreadClaim&& other) noexcept
      : tokens_(other.tokens_), number_(other.number_) {
    other.tokens_ = nullptr;
  }

  KOKKOS_FORCEINLINE_FUNCTION ~ThreadClaim() {
    if (tokens_ != nullptr) tokens_->release(number_);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int number() const { return number_; }

private:
  Tokens const* tokens_;
  int number_;
};

/// The warps of a GPU share the copies, and claim nothing.
struct WarpClaim {
  struct Tokens {
    static constexpr int size() { return 1; }
  };

  KOKKOS_FORCEINLINE_FUNCTION explicit WarpClaim(Tokens const& /*tokens*/) {}
  KOKKOS_FORCEINLINE_FUNCTION static int number() { return warp::number_in_league(); }
};

/// One thread's way into an `Accumulator`: `access(i, j) += x`.
template <class Target, class Claim, bool IsBounded, bool MayBeAtomic>
class AccumulatorAccess {
  using Item = Element<Target>;
  using Summed = SummedAs<Leaf<Item>>;
  using Real = typename Summed::Real;
  using Through = std::conditional_t<std::signed_integral<Leaf<Item>>, std::int64_t, Real>;
  static constexpr int rank = rank_of<Target>;

  static constexpr bool on_gpu = std::same_as<Claim, WarpClaim>;

  /// The axis whose elements follow each other, which spares the kernel a multiplication.
  static constexpr int unit_axis =
      std::same_as<typename Target::array_layout, Kokkos::LayoutLeft>    ? 0
      : std::same_as<typename Target::array_layout, Kokkos::LayoutRight> ? rank - 1
                                                                         : -1;
  static constexpr int reals_per_element = leaf_count<Item> * Summed::parts;

  KOKKOS_FORCEINLINE_FUNCTION void add(Index at, Real term) const {
    constexpr Ways ways{!on_gpu, MayBeAtomic, false, on_gpu ? 1 : 0};
    WriterThread const worker{claim.number()};
    if constexpr (IsBounded) {
      using Fixed = FixedPoint<Real>;
      Index const first = at * (Fixed::limb_count + 1);
      // The bits order as the sizes do, with NaN on top whatever the compiler assumes.
      if (FloatBits<Real>::magnitude_of(term) <= FloatBits<Real>::of(limit.bound)) {
        writer.template add_limbs<ways>(worker, first, Fixed::to_limbs(term, limit.scale).limb);
      } else {
        writer.template add<ways>(worker, first + Fixed::limb_count, std::uint64_t{1});
      }
    } else {
      writer.template add<ways>(worker, at, term);
    }
  }

public:
  using value_type = Item;

  /// In real numbers.
  using Strides = Kokkos::Array<Index, rank + 1>;

  class Entry {
  public:
    KOKKOS_FORCEINLINE_FUNCTION Entry(AccumulatorAccess const& access, Index first)
        : access_(access), first_(first) {}

    template <Value T>
    KOKKOS_FORCEINLINE_FUNCTION void operator+=(T const& value) const {
      add<false>(value);
    }

    template <Value T>
    KOKKOS_FORCEINLINE_FUNCTION void operator-=(T const& value) const {
      add<true>(value);
    }

  private:
    template <bool Negate, class T>
    KOKKOS_FORCEINLINE_FUNCTION void add(T const& value) const {
      static_assert(leaf_count<T> == leaf_count<Item> || LeafNumber<T>,
                    "sporos::Accumulator: the update must have as many entries as an element");
      static_assert(Complex<Leaf<Item>> || !Complex<Leaf<T>>,
                    "sporos: complex values cannot go into a real array");
      auto const* leaves = reinterpret_cast<Leaf<T> const*>(&value);
      for (int i = 0; i < leaf_count<Item>; ++i) {
        Leaf<T> const leaf = leaves[LeafNumber<T> ? 0 : i];
        if constexpr (Complex<Leaf<T>>) {
          add_real<Negate>(2 * i, static_cast<Real>(leaf.real()));
          add_real<Negate>((2 * i) + 1, static_cast<Real>(leaf.imag()));
        } else {
          add_real<Negate>(Summed::parts * i, static_cast<Real>(static_cast<Through>(leaf)));
        }
      }
    }

    template <bool Negate>
    KOKKOS_FORCEINLINE_FUNCTION void add_real(Index part, Real term) const {
      access_.add(first_ + part, Negate ? -term : term);
    }

    AccumulatorAccess const& access_;
    Index first_;
  };

  template <std::integral... Indices>
  KOKKOS_FORCEINLINE_FUNCTION Entry operator()(Indices... indices) const {
    static_assert(sizeof...(Indices) == rank, "sporos::Accumulator: give one index an axis");
    Index first = 0;
    [[maybe_unused]] int axis = 0;
    ((first += static_cast<Index>(indices) * (axis == unit_axis ? reals_per_element : stride[axis]),
      ++axis),
     ...);
    return {*this, first};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index extent(int axis) const { return extents[axis]; }

  Claim claim;
  Writer writer;
  TermBound<Real> limit;
  Strides stride;
  Strides extents;
};

} // namespace sporos::detail
