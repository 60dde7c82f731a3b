// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <sporos/indexing/accumulator.hpp>

#include "core/elementwise.hpp"
#include "core/messages.hpp"
#include "indexing/reductions.hpp"
#include "indexing/tuning.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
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
      context, "contribute",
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
      context, "contribute",
      KOKKOS_LAMBDA(Offsets<2> at) {
        if (have_same_bits(all[at[1]], Sum<Cell>::identity())) return;
        out.add(at[0], in, at[1]);
        all[at[1]] = Sum<Cell>::identity();
      },
      target, cells);
}

/// Goes in blocks, and passes over those that a thread has not added to.
template <class Cell>
void fold_run(Cell* sums, ThreadCopies const& copies, Index begin, Index end) {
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

/// Calls `f` with a value of the type in which cells of `type` are summed.
template <class F>
void with_cell(Type type, F const& f) {
  switch (type) {
  case Type::float32: return f(float{});
  case Type::float64: return f(double{});
  case Type::uint32: return f(std::uint32_t{});
  default: return f(std::uint64_t{});
  }
}

} // namespace

bool copies_fit(Context const& context, Index bytes) {
  return bytes <= tuning::copies_budget / context.limits().multiprocessors;
}

void require_usable_bound(char const* function, double bound, Type type) {
  bool const is_float = type == Type::float32;
  double const least = is_float ? std::numeric_limits<float>::denorm_min()
                                : std::numeric_limits<double>::denorm_min();
  double const most =
      is_float ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
  if (bound >= least && bound <= most) return;
  fail<Error>(function, "the bound ", bound, " is not a positive, finite ",
              is_float ? "float" : "double");
}

void clear_cells(Context const& context, void* cells, Type type, Index count) {
  fill(context, {cells, type, {1, {count}}, {1}, {}, false}, -0.0);
}

void fold_copies(Context const& context, void* sums, ThreadCopies const& copies) {
  for_each_run(context, "fold_copies", copies.size, copies.count, [&](Index begin, Index end) {
    with_cell(copies.type,
              [&]<class Cell>(Cell) { fold_run(static_cast<Cell*>(sums), copies, begin, end); });
  });
}

void drain_cells(Context const& context, Array const& target, Array const& cells, int scale) {
  if (scale == 0) {
    with_cell(cells.type, [&]<class Cell>(Cell) { drain_plain<Cell>(context, target, cells); });
  } else if (target.type == Type::float64) {
    drain_fixed_point<double>(context, target, cells, scale);
  } else {
    drain_fixed_point<float>(context, target, cells, scale);
  }
}

} // namespace sporos::detail
