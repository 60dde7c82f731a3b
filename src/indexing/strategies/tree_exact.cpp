// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The reproducible sum over sorted updates. It has the bits of the two-pass one, and needs neither
// atomics nor temporaries of the table's size.

#include "indexing/reductions.hpp"
#include "indexing/strategies/tree_launch.hpp"

#include <cstdint>

namespace sporos::detail {
namespace {

/// The reproducible sum of each short segment, by its owner. The second sweep reads from the cache.
template <class T, int P>
struct SumShortSegmentsExactly {
  TreeWork work;
  Divisor fastest;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index number) const {
    Segments const& segments = work.segments;
    TreeThread<1, P> const thread(work, fastest, number);
    if (thread.item >= segments.count()) return;
    std::uint32_t const begin = segments.begin(thread.item);
    auto const length = static_cast<int>(segments.ends[thread.item] - begin);
    if (length == 0 || length > piece_size) return;
    auto const column = work.columns(thread.column);
    T* const cells = static_cast<T*>(work.table) + work.cell(thread.item, 0, 0, column[0]);
    prefetch(cells);
    T const* const values = static_cast<T const*>(work.values) + column[1];
    auto const load_terms = [&](int first, Pack<T, P>(&terms)[terms_per_load]) {
      work.load_terms<1>(values, begin + first, length - first, terms,
                         [](T const* at) { return load<P>(at); });
    };

    typename LargestScale<T>::Lift const to_scale[P] = {};
    auto const scale = join_piece<1, T>(LargestScale<T>{}, to_scale, length, 0, load_terms);
    typename FixedSum<T>::Lift to_limbs[P];
    SPOROS_UNROLL
    for (int p = 0; p < P; ++p) to_limbs[p] = {scale.entry[p]};
    auto const sum = join_piece<1, T>(FixedSum<T>{}, to_limbs, length, 0, load_terms);
    SPOROS_UNROLL
    for (int p = 0; p < P; ++p) {
      T& cell = cells[p * work.columns.stride[0][0]];
      cell = FixedPoint<T>::add_to(cell, sum.entry[p], scale.entry[p]);
    }
  }
};

/// Long segments are shared among threads, so each of their two sweeps is a tree of its own.
template <class T>
void sum_long_segments_exactly(Context& context, TreeWork const& work) {
  using Limbs = typename FixedPoint<T>::Limbs;
  Context::Scope const scope(context);
  Divisor const width(work.columns.size);
  Index const cells = work.segments.long_count.bound * width.value();
  auto* const scales = context.take<std::int32_t>(cells);
  auto* const sums = context.take<Limbs>(cells);
  for_each(
      context, "clear_long_rows", cells, KOKKOS_LAMBDA(Index i) {
        scales[i] = FixedPoint<T>::empty_scale;
        sums[i] = {};
      });
  TreeWork sweep = work;
  sweep.long_only = true;
  sweep.table = scales;
  join_all(context, LargestScale<T>{}, sweep);
  sweep.table = sums;
  join_all(context, FixedSum<T>{{}, scales, sums}, sweep);
  for_each(
      context, "round_long_rows", cells, KOKKOS_LAMBDA(Index i) {
        Index const rank = width.quotient(i);
        if (rank >= work.segments.long_count()) return;
        Index const column = work.columns(i - (rank * width.value()))[0];
        T& cell =
            static_cast<T*>(work.table)[work.cell(work.segments.long_ones[rank], 0, 0, column)];
        cell = FixedPoint<T>::add_to(cell, sums[i], scales[i]);
      });
}

template <class T>
void sum_exactly(Context& context, TreeWork const& work) {
  Index const items = work.segments.count.bound;
  auto const sum_short = [&]<int P>() {
    launch_tree<1>(context, "sum_exactly", work, items * (work.columns.size / P),
                   SumShortSegmentsExactly<T, P>{work, TreeThread<1, P>::fastest(work, items)});
  };
  constexpr int pack = pack_bytes / sizeof(T);
  if (values_are_in_packs<T, pack>(work)) {
    sum_short.template operator()<pack>();
  } else {
    sum_short.template operator()<1>();
  }
  if (work.segments.long_count.bound > 0) sum_long_segments_exactly<T>(context, work);
}

} // namespace

void sum_segments_exactly(Context& context, TreeWork const& work, Type type) {
  (type == Type::float32 ? sum_exactly<float> : sum_exactly<double>)(context, work);
}

} // namespace sporos::detail
