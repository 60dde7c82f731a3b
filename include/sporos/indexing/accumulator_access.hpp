// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/atomics.hpp>
#include <sporos/core/concepts.hpp>
#include <sporos/core/fixed_point.hpp>
#include <sporos/core/special_values.hpp>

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

/// Writes each real term as it is.
template <class Real>
struct PlainTerms {
  using Cell = Real;
  static constexpr int cells = 1;

  template <class Sink>
  KOKKOS_FORCEINLINE_FUNCTION void add(Sink const& sink, Index first, Real term) const {
    sink.add(first, term);
  }
};

/// Writes each real term as fixed-point limbs, followed by a count of the terms over the bound.
template <class Real>
struct BoundedTerms {
  using Fixed = FixedPoint<Real>;
  using Cell = std::uint64_t;
  static constexpr int cells = Fixed::limb_count + 1;

  Real bound;
  int scale;

  template <class Sink>
  KOKKOS_FORCEINLINE_FUNCTION void add(Sink const& sink, Index first, Real term) const {
    // The bits order as the sizes do, with NaN on top whatever the compiler assumes.
    if (FloatBits<Real>::magnitude_of(term) <= FloatBits<Real>::of(bound)) {
      auto const limbs = Fixed::to_limbs(term, scale);
      for (int i = 0; i < Fixed::limb_count; ++i) sink.add(first + i, limbs.limb[i]);
    } else {
      sink.add(first + Fixed::limb_count, Cell{1});
    }
  }
};

/// Adds to cells that all threads share.
template <class Cell>
struct SharedCells {
  Cell* cells;

  KOKKOS_FORCEINLINE_FUNCTION void add(Index offset, Cell term) const {
    DeviceAtomics::add(cells + offset, term);
  }
};

/// Adds to the thread's own copy of the cells, or to shared ones if there are no copies. Where
/// there `Always` are, leaving the test out lets the compiler vectorise the user's loops.
template <class Cell, class Tokens, bool Always>
class OwnOrSharedCells {
public:
  /// The copies lie `copy_stride` cells apart, which is 0 if there are none.
  KOKKOS_FORCEINLINE_FUNCTION OwnOrSharedCells(Cell* cells, Index copy_stride, Tokens const& tokens)
      : tokens_(&tokens), token_(tokens.acquire()), cells_(cells + (token_ * copy_stride)),
        duplicated_(copy_stride != 0) {}

  KOKKOS_FORCEINLINE_FUNCTION OwnOrSharedCells(OwnOrSharedCells&& other) noexcept
      : tokens_(other.tokens_), token_(other.token_), cells_(other.cells_),
        duplicated_(other.duplicated_) {
    other.tokens_ = nullptr;
  }

  KOKKOS_FORCEINLINE_FUNCTION ~OwnOrSharedCells() {
    if (tokens_ != nullptr) tokens_->release(token_);
  }

  KOKKOS_FORCEINLINE_FUNCTION void add(Index offset, Cell term) const {
    if (Always || duplicated_) [[likely]] {
      cells_[offset] += term;
    } else {
      add_shared(cells_ + offset, term);
    }
  }

private:
  /// Out of line, so that the compiler can move the test above out of the user's loop.
  [[gnu::noinline]] KOKKOS_FUNCTION static void add_shared(Cell* cell, Cell term) {
    DeviceAtomics::add(cell, term);
  }
  Tokens const* tokens_;
  int token_;
  Cell* cells_;
  bool duplicated_;
};

/// One thread's way into an `Accumulator`: `access(i, j) += x`.
template <class Target, class Terms, class Sink>
class AccumulatorAccess {
  using Item = Element<Target>;
  using Summed = SummedAs<Leaf<Item>>;
  using Real = typename Summed::Real;
  using Through = std::conditional_t<std::signed_integral<Leaf<Item>>, std::int64_t, Real>;
  static constexpr int rank = rank_of<Target>;

  /// The axis whose elements follow each other, which spares the kernel a multiplication.
  static constexpr int unit_axis =
      std::same_as<typename Target::array_layout, Kokkos::LayoutLeft>    ? 0
      : std::same_as<typename Target::array_layout, Kokkos::LayoutRight> ? rank - 1
                                                                         : -1;

public:
  using value_type = Item;
  static constexpr int cells_per_element = leaf_count<Item> * Summed::parts * Terms::cells;

  /// In cells.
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
      static_assert(leaf_count<T> == leaf_count<Item> || Scalar<T>,
                    "sporos::Accumulator: the update must have as many entries as an element");
      static_assert(Complex<Leaf<Item>> || !Complex<Leaf<T>>,
                    "sporos: complex values cannot go into a real array");
      auto const* leaves = reinterpret_cast<Leaf<T> const*>(&value);
      for (int i = 0; i < leaf_count<Item>; ++i) {
        Leaf<T> const leaf = leaves[Scalar<T> ? 0 : i];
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
      access_.terms.add(access_.sink, first_ + (part * Terms::cells), Negate ? -term : term);
    }

    AccumulatorAccess const& access_;
    Index first_;
  };

  template <std::integral... Indices>
  KOKKOS_FORCEINLINE_FUNCTION Entry operator()(Indices... indices) const {
    static_assert(sizeof...(Indices) == rank, "sporos::Accumulator: give one index an axis");
    Index first = 0;
    [[maybe_unused]] int axis = 0;
    ((first += static_cast<Index>(indices) * (axis == unit_axis ? cells_per_element : stride[axis]),
      ++axis),
     ...);
    return {*this, first};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index extent(int axis) const { return extents[axis]; }

  Sink sink;
  Terms terms;
  Strides stride;
  Strides extents;
};

} // namespace sporos::detail
