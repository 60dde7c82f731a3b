// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#pragma once

#include <sporos/core/array.hpp>
#include <sporos/core/atomics.hpp>
#include <sporos/core/context.hpp>
#include <sporos/core/cuda/pack.hpp>
#include <sporos/core/fixed_point.hpp>
#include <sporos/core/options.hpp>

#include <cstdint>
#include <vector>

// The engine's side for kernels that make their terms themselves, and never store them.

namespace sporos::detail {

/// A reproducible sum runs its kernel twice. Any other has only the second pass.
enum class Pass : std::uint8_t { scales, terms };

/// Takes real terms for an array, by row and by row-major position within the row.
struct Sink {
  void* cells = nullptr;
  std::int32_t* scales = nullptr; ///< if the cells are fixed point
  Index row_stride = 0;
  Index column_stride = 0;
  Index copy_stride = 0; ///< 0 unless there are copies: on a CPU, one for each worker
  bool atomic = false;

  /// The copies that a GPU's workers share, of a row that they all add to. Atomics on one cell take
  /// their turns.
  static constexpr int gpu_copies = 64;

  /// For such a row.
  template <bool Reproducible, class Real>
  KOKKOS_FORCEINLINE_FUNCTION void add_common(Pass pass, Index worker, Index column,
                                              Real term) const {
    if constexpr (on_device && !Reproducible) {
      Index const at = ((worker & (gpu_copies - 1)) * copy_stride) + (column * column_stride);
      DeviceAtomics::add(static_cast<Real*>(cells) + at, term);
    } else {
      add<Reproducible>(pass, worker, 0, column, term);
    }
  }

  /// For an array that is not exclusive, which on a GPU settles the way of adding.
  template <bool Reproducible, class Real>
  KOKKOS_FORCEINLINE_FUNCTION void add_shared(Pass pass, Index worker, Index row, Index column,
                                              Real term) const {
    add<Reproducible, on_device>(pass, worker, row, column, term);
  }

  template <bool Reproducible, bool Atomic = false, class Real>
  KOKKOS_FORCEINLINE_FUNCTION void add(Pass pass, Index worker, Index row, Index column,
                                       Real term) const {
    Index const at = (row * row_stride) + (column * column_stride);
    if constexpr (Reproducible) {
      if (scales != nullptr && pass == Pass::scales) raise(at, FixedPoint<Real>::scale_of(term));
      if (pass == Pass::scales) return;
      if (scales != nullptr)
        return add_limbs<Real>(at, FixedPoint<Real>::to_limbs(term, scales[at]));
    }
    if (Atomic || atomic) {
      DeviceAtomics::add(static_cast<Real*>(cells) + at, term);
    } else {
      static_cast<Real*>(cells)[at + (on_device ? 0 : worker * copy_stride)] += term;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void raise(Index at, std::int32_t scale) const {
    if (scale > peek(scales + at)) DeviceAtomics::max(scales + at, scale);
  }

  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION void add_limbs(Index at,
                                             typename FixedPoint<Real>::Limbs const& limbs) const {
    constexpr int count = FixedPoint<Real>::limb_count;
    for (int i = 0; i < count; ++i)
      DeviceAtomics::add(static_cast<std::uint64_t*>(cells) + (at * count) + i, limbs.limb[i]);
  }
};

/// Chooses where the terms for each array of a call go, and brings them home afterwards.
class Sinks {
public:
  struct Settings {
    Type real; ///< of the terms
    Strategy strategy;
    bool reproducible;
    int workers; ///< on a CPU
  };

  Sinks(Context& context, Settings const& settings) : context_(context), settings_(settings) {}

  /// Announces about `terms` terms for `array`. `exclusive` says that no two threads share a cell.
  /// An array may be announced more than once, but never after it was opened.
  void expect(Array const& array, Index terms, bool exclusive);

  /// The same for terms that neighbouring threads add to the cells of one row.
  void expect_rows(Array const& array, Index terms);

  /// Announces one row, to all of which each of `writers` may add.
  void expect_common(Array const& row, Index writers);

  Sink open(Array const& array);

  /// Adds to the arrays what has not gone there directly.
  void close();

private:
  struct Target {
    Array array;
    Index terms;
    bool exclusive;
    bool is_common = false;
    bool takes_rows = false;
    bool is_open = false;
    Array cells{};  ///< unless they are the array's own; those of the first copy
    Array scales{}; ///< for fixed point
    int copies = 1;
    Sink sink{};
  };

  Target* find(Array const& array);
  [[nodiscard]] int copies_of(Target const& target) const;
  [[nodiscard]] bool packing_pays(Target const& target) const;
  void prepare(Target& target);

  Context& context_;
  Settings settings_;
  std::vector<Target> targets_;
};

} // namespace sporos::detail
