// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "accumulate/drain.hpp"

#include <sporos/accumulate/detail/destination.hpp>

#include "core/elementwise.hpp"

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace sporos::detail {
namespace {

template <class Real>
void drain_fixed_point(Context const& context, Array const& target, Array const& cells, int scale) {
  using Fixed = FixedPoint<Real>;
  Scalars const out(target);
  auto* const all = cells.as<std::uint64_t>();
  for_each_element(
      context, "drain",
      KOKKOS_LAMBDA(Offsets<2> at) {
        std::uint64_t* const own = all + at[1];
        typename Fixed::Limbs limbs{};
        bool touched = own[Fixed::limb_count] != 0;
        for (int i = 0; i < Fixed::limb_count; ++i) {
          limbs.limb[i] = own[i];
          touched = touched || own[i] != 0;
        }
        if (!touched) return;
        Real const sum = own[Fixed::limb_count] != 0 ? Fixed::nan() : Fixed::to_real(limbs, scale);
        out.set(at[0], Fixed::with_one_nan(out.get<Real>(at[0]) + sum));
        for (int i = 0; i <= Fixed::limb_count; ++i) own[i] = 0;
      },
      target, cells);
}

template <class Cell>
void drain_plain(Context const& context, Array const& target, Array const& cells) {
  Scalars const out(target);
  Scalars const in(cells);
  auto* const all = cells.as<Cell>();
  for_each_element(
      context, "drain",
      KOKKOS_LAMBDA(Offsets<2> at) {
        if (have_same_bits(all[at[1]], Sum<Cell>::identity())) return;
        out.add(at[0], in, at[1]);
        all[at[1]] = Sum<Cell>::identity();
      },
      target, cells);
}

/// Goes in blocks, and passes over those that a thread has not added to.
template <class Cell>
void fold_run(Cell* sums, StagedCopies const& copies, Index begin, Index end) {
  using Word = std::conditional_t<sizeof(Cell) == 4, std::uint32_t, std::uint64_t>;
  constexpr Index block = 1024;
  Cell const empty = Sum<Cell>::identity();
  for (Index first = begin; first < end; first += block) {
    Index const last = std::min(first + block, end);
    for (int copy = sums == copies.first ? 1 : 0; copy < copies.count; ++copy) {
      Cell* const own = static_cast<Cell*>(copies.first) + (copy * copies.stride);
      Word changes = 0;
      for (Index i = first; i < last; ++i)
        changes |= std::bit_cast<Word>(own[i]) ^ std::bit_cast<Word>(empty);
      if (changes == 0) continue;
      for (Index i = first; i < last; ++i) sums[i] += std::exchange(own[i], empty);
    }
  }
}

/// A few lanes share the copies of each word.
template <class Word>
struct FoldCopies {
  StagedCopies copies;
  Scalars sums;
  int first_copy;
  int lane_bits;

  KOKKOS_FUNCTION void operator()(Index thread) const {
    int const lanes = 1 << lane_bits;
    auto const lane = static_cast<int>(thread & (lanes - 1));
    Index const i = thread >> lane_bits;
    Word const empty = Sum<Word>::identity();
    Word sum = empty;
    constexpr int batch = 8; // loads that a thread has in flight
    for (int first = first_copy + lane; i < copies.size && first < copies.count;
         first += batch * lanes) {
      Word* const words = static_cast<Word*>(copies.first) + (first * copies.stride) + i;
      Word loaded[batch];
      SPOROS_UNROLL
      for (int j = 0; j < batch; ++j)
        loaded[j] = first + (j * lanes) < copies.count ? words[j * lanes * copies.stride] : empty;
      SPOROS_UNROLL
      for (int j = 0; j < batch; ++j) {
        if (!have_same_bits(loaded[j], empty)) words[j * lanes * copies.stride] = empty;
        sum += loaded[j];
      }
    }
    for (int distance = lanes / 2; distance > 0; distance /= 2)
      sum += warp::read_lane(sum, warp::lane() ^ distance);
    if (lane > 0 || have_same_bits(sum, empty)) return;
    if constexpr (std::floating_point<Word>) {
      sums.set(i, sums.get<double>(i) + sum);
    } else {
      sums.set_integer(i, sum + static_cast<std::uint64_t>(sums.integer(i)));
    }
  }
};

template <class T>
void add_sums(Context const& context, Array const& table, Array const& scales, Array const& sums) {
  using Fixed = FixedPoint<T>;
  Scalars const cells(table);
  bool const is_double = table.type == Type::float64;
  auto const* const scale = scales.as<std::int32_t>();
  auto const* const sum = sums.as<typename Fixed::Limbs>();
  for_each_element(
      context, "round_sums",
      KOKKOS_LAMBDA(Offsets<2> at) {
        if (scale[at[1]] == Fixed::empty_scale) return;
        if (is_double) {
          cells.set(at[0],
                    Fixed::add_to_double(cells.get<double>(at[0]), sum[at[1]], scale[at[1]]));
        } else {
          cells.set(at[0], Fixed::add_to(cells.get<T>(at[0]), sum[at[1]], scale[at[1]]));
        }
      },
      table, scales);
}

/// Calls `f` with a value of the type in which cells of `type` are summed.
template <class F>
void with_cell(Type type, F const& f) {
  switch (type) {
  case Type::float32: return f(float{});
  case Type::float64: return f(double{});
  case Type::int32:
  case Type::uint32: return f(std::uint32_t{});
  default: return f(std::uint64_t{});
  }
}

} // namespace

void fold_copies(Context const& context, void* sums, Type type, StagedCopies const& copies) {
  DeviceLimits const& device = context.limits();
  with_cell(copies.word, [&]<class Word>(Word) {
    if (!device.is_gpu) {
      for_each_run(context, "fold_copies", copies.size, copies.count, [&](Index begin, Index end) {
        fold_run(static_cast<Word*>(sums), copies, begin, end);
      });
      return;
    }
    int const lanes = std::clamp(copies.count / 8, 1, device.warp_size);
    for_each_on_gpu(context, "fold_copies",
                    ceil_div(copies.size * lanes, gpu_team_size) * gpu_team_size,
                    FoldCopies<Word>{copies, Scalars(sums, type), sums == copies.first ? 1 : 0,
                                     std::countr_zero(static_cast<unsigned>(lanes))});
  });
}

void drain_words(Context const& context, Array const& table, Array const& words) {
  with_cell(words.type, [&]<class Word>(Word) { drain_plain<Word>(context, table, words); });
}

void drain_bounded(Context const& context, Type real, Array const& table, Array const& words,
                   int scale) {
  (real == Type::float32 ? drain_fixed_point<float> : drain_fixed_point<double>)(context, table,
                                                                                 words, scale);
}

void round_sums(Context const& context, Type real, Array const& table, Array const& scales,
                Array const& sums) {
  (real == Type::float32 ? add_sums<float> : add_sums<double>)(context, table, scales, sums);
}

} // namespace sporos::detail
