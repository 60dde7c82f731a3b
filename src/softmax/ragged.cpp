// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "softmax/ragged.hpp"

#include "indexing/bind.hpp"
#include "indexing/segments.hpp"
#include <sporos/core/detail/launcher.hpp>

#include <bit>
#include <cstdint>

namespace sporos::detail::softmax {
namespace {

struct GivenOffsets {
  Scalars offsets;
  Index stride;

  KOKKOS_FUNCTION Index operator()(Index i) const { return offsets.integer(i * stride); }
};

/// Where each group starts among the sorted entries. Skipped entries come after the last.
struct GroupOffsets {
  Segments sorted;

  KOKKOS_FUNCTION Index operator()(Index group) const {
    if (sorted.ends == nullptr) return 0;
    if (sorted.rows == nullptr) return sorted.begin(group);
    Index low = 0;
    for (Index high = sorted.count(); low < high;) {
      Index const middle = (low + high) / 2;
      if (sorted.rows[middle] < group) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return sorted.begin(low);
  }
};

/// Offsets that were not checked are clamped, so that no kernel reads outside an array.
template <class Offsets>
struct WriteEdges {
  Offsets offsets;
  Index count;
  Index length;
  int piece_bits;
  Index* edges;
  Index* owners;
  Index stretch;
  Index stretches; ///< 0 unless the tiling is packed
  Index* firsts;

  [[nodiscard]] KOKKOS_FUNCTION Index edge(Index i) const {
    if (i == 0) return 0;
    return i == count ? length : Kokkos::clamp<Index>(offsets(i - 1), 0, length);
  }

  /// A segment counts as one more entry, so that a stretch has a bounded number of empty ones too.
  [[nodiscard]] KOKKOS_FUNCTION Index first_segment_from(Index place) const {
    Index low = 0;
    for (Index high = count; low < high;) {
      Index const middle = (low + high) / 2;
      if (edge(middle) + middle < place) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  KOKKOS_FUNCTION void operator()(Index i) const {
    if (i < stretches) {
      firsts[i] = first_segment_from(i * stretch);
    } else {
      write_edge(i - stretches);
    }
  }

  KOKKOS_FUNCTION void write_edge(Index segment) const {
    Index const begin = edge(segment);
    Index const end = edge(segment + 1);
    if (segment == 0) edges[0] = 0;
    edges[segment + 1] = end;
    for (Index k = ((begin - 1) >> piece_bits) + 1; (k << piece_bits) < end; ++k)
      owners[k] = segment;
  }
};

template <class Offsets>
RaggedRows with_edges(Context& context, Offsets const& offsets, Index segments, Index length,
                      RowTiling const& tiling) {
  int const piece_bits = std::countr_zero(static_cast<std::uint64_t>(tiling.piece));
  Index const stretches = tiling.stretch > 0 ? tiling.runs + 1 : 0;
  Index const count = segments + 2;
  auto* const edges = context.take<Index>(count + 1);
  auto* const owners = context.take<Index>((length >> piece_bits) + 1);
  auto* const firsts = stretches > 0 ? context.take<Index>(stretches) : nullptr;
  for_each(context, "edges", stretches + count,
           WriteEdges<Offsets>{offsets, count, length, piece_bits, edges, owners, tiling.stretch,
                               stretches, firsts});
  return {count, edges, owners, nullptr, firsts};
}

Segments sort_groups(Context& context, Selected const& selected) {
  if (selected.reaches_nothing) return {};
  if (selected.map.segments != nullptr) return *selected.map.segments;
  Shape const& table = selected.region.shape;
  return sort_updates(context, table, selected.map, row_keys(context, table, selected.map));
}

/// A plan may number its entries by their places after a shuffle.
std::uint32_t const* plain_order(Context& context, Segments const& sorted) {
  if (sorted.regrouping.tile_bits == 0) return sorted.order;
  auto* const order = context.take<std::uint32_t>(sorted.updates);
  Segments const known = sorted;
  for_each(
      context, "unshuffle", known.updates, KOKKOS_LAMBDA(Index i) {
        order[i] = known.regrouping.source(known.order[i] & known.order_mask);
      });
  return order;
}

} // namespace

RaggedRows make_ragged(Context& context, SoftmaxCall const& call, RowAxis const& axis,
                       RowTiling const& tiling) {
  Index const length = model_of(call).shape.extent[axis.number];
  if (!call.groups) {
    GivenOffsets const offsets{Scalars(call.offsets), call.offsets.stride[0]};
    return with_edges(context, offsets, axis.segments, length, tiling);
  }
  Segments const sorted = sort_groups(
      context, bind(context.function(), group_table(axis.segments), *call.groups, call.bounds));
  RaggedRows ragged = with_edges(context, GroupOffsets{sorted}, axis.segments, length, tiling);
  ragged.order = plain_order(context, sorted);
  return ragged;
}

} // namespace sporos::detail::softmax
