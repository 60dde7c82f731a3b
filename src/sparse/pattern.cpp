// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <sporos/sparse/detail/assembly.hpp>

#include <sporos/sparse/detail/find.hpp>

#include "ad/node_at.hpp"
#include "core/messages.hpp"
#include "core/sort.hpp"
#include "indexing/plan_data.hpp"
#include <sporos/core/detail/launcher.hpp>

#include <bit>
#include <cstdint>

namespace sporos::detail::sparse {
namespace {

/// Each cell's pairs of nodes, numbered. Both nodes of a pair with a skipped index are `nodes`.
struct Pairs {
  ad::NodeAt node_at;
  int corners;
  std::uint32_t nodes;

  KOKKOS_FUNCTION Kokkos::pair<std::uint32_t, std::uint32_t> operator()(std::uint32_t pair) const {
    std::uint32_t const rest = pair / corners;
    Index const first = node_at(rest / corners, static_cast<int>(rest % corners));
    Index const second = node_at(rest / corners, static_cast<int>(pair % corners));
    if (first < 0 || second < 0) return {nodes, nodes};
    return {static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(second)};
  }
};

std::uint32_t const* sort_pairs(Context& context, Pairs const& pairs, Index count) {
  auto const bits = static_cast<int>(std::bit_width(pairs.nodes | 1U));
  KeyedValues const unsorted{context.take<std::uint32_t>(count),
                             context.take<std::uint32_t>(count)};
  for_each(
      context, "second_nodes", count, KOKKOS_LAMBDA(Index i) {
        unsorted.values[i] = static_cast<std::uint32_t>(i);
        unsorted.keys[i] = pairs(unsorted.values[i]).second;
      });
  KeyedValues const by_second = stable_sort(context, unsorted, count, bits);
  for_each(
      context, "first_nodes", count,
      KOKKOS_LAMBDA(Index i) { by_second.keys[i] = pairs(by_second.values[i]).first; });
  return stable_sort(context, by_second, count, bits).values;
}

/// Stores each pair once, and returns their number.
Index keep_distinct(Context& context, Pairs const& pairs, Index count, std::uint32_t* first,
                    std::uint32_t* second) {
  std::uint32_t const* const order = sort_pairs(context, pairs, count);
  auto* const total = context.take<std::uint32_t>(1);
  scan(
      context, "distinct_pairs", count, KOKKOS_LAMBDA(Index i, std::uint32_t& kept, bool is_final) {
        auto const pair = pairs(order[i]);
        if (pair.first != pairs.nodes && (i == 0 || pair != pairs(order[i - 1]))) {
          if (is_final) first[kept] = pair.first;
          if (is_final) second[kept] = pair.second;
          ++kept;
        }
        if (is_final && i + 1 == count) *total = kept;
      });
  std::uint32_t kept = 0;
  context.download(&kept, total, sizeof(kept));
  return kept;
}

void write_rows(Context const& context, Scalars starts, Scalars entries, std::uint32_t const* first,
                std::uint32_t const* second, Index pairs, int block, Index rows) {
  for_each(
      context, "write", rows,
      KOKKOS_LAMBDA(Index row) {
        auto const key = [first](Index pair) { return Index{first[pair]}; };
        Index const begin = lower_bound(pairs, row / block, key);
        Index const end = lower_bound(pairs, (row / block) + 1, key);
        Index at = ((begin * block) + ((row % block) * (end - begin))) * block;
        for (Index pair = begin; pair < end; ++pair) {
          for (int c = 0; c < block; ++c) entries.set_integer(at++, (second[pair] * block) + c);
        }
        starts.set_integer(row + 1, at);
      },
      64);
}

} // namespace

NodePairs::NodePairs(Context& context, Array const& nodes, Selectors const& cells, int block,
                     Bounds bounds)
    : context_(context), nodes_(nodes.shape.extent[0]), block_(block) {
  Shape const shape = (cells.plan != nullptr ? cells.plan->selectors : cells).list[0].indices.shape;
  auto const corners = static_cast<int>(shape.extent[1]);
  ad::SumSettings settings{};
  settings.bounds = bounds;
  ad::SumDriver checks(context, shape.extent[0], settings);
  Pairs const pairs{ad::NodeAt(checks.corners(nodes, cells, corners)), corners,
                    static_cast<std::uint32_t>(nodes_)};
  Index const count = shape.extent[0] * corners * corners;
  if (rows() > INT32_MAX || count > INT32_MAX) {
    fail<LimitError>(context.function(), "there are ", rows(), " rows and ", count,
                     " pairs of corners, and both must be below 2^31");
  }
  checks.check();
  if (count == 0) return;
  auto* const first = context.take<std::uint32_t>(count);
  auto* const second = context.take<std::uint32_t>(count);
  pairs_ = keep_distinct(context, pairs, count, first, second);
  first_ = first;
  second_ = second;
}

void NodePairs::require_fit(Type offsets) const {
  if (size_of(offsets) == 8 || entries() <= INT32_MAX) return;
  fail<LimitError>(context_.function(), "the matrix has ", entries(),
                   " entries, too many for the 32-bit offsets of this Kokkos Kernels");
}

void NodePairs::write(Array const& offsets, Array const& columns) const {
  write_rows(context_, Scalars(offsets), Scalars(columns), first_, second_, pairs_, block_, rows());
}

} // namespace sporos::detail::sparse
