// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A plan is analysed in temporaries, and stored only once nothing can fail any more.

#include <sporos/indexing/plan.hpp>

#include <sporos/core/backend/pack.hpp>
#include <sporos/core/detail/axis_rule.hpp>

#include "core/elementwise.hpp"
#include "core/messages.hpp"
#include "indexing/bind.hpp"
#include "indexing/bounds_check.hpp"
#include "indexing/compact.hpp"
#include "indexing/plan_data.hpp"
#include "indexing/regroup.hpp"
#include "indexing/tuning.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace sporos::detail {
namespace {

using Kind = Selector::Kind;

int bits_for(Index highest) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(highest)));
}

/// What was learnt about a selection. Its arrays are temporaries.
struct Analysis {
  std::optional<Segments> segments;
  std::uint16_t const* sources = nullptr; ///< of the regrouping, if there is one
  int carrier = 0;                        ///< the selector whose indices carry the regrouping
};

/// A regrouping takes no memory, only the bits that the indices and the order leave free.
Regrouping fit_regrouping(Array const& target, Selectors const& where, int carrier, Index updates) {
  Array const& indices = where.list[carrier].indices;
  Regrouping regrouping;
  regrouping.index_bits =
      bits_for(target.shape.extent[axis_of(where, carrier, target.shape.rank())]);
  if (indices.shape.size() != updates || regrouping.index_bits > 31) return {};
  int const in_indices = 32 - regrouping.index_bits;
  regrouping.tile_bits =
      std::min(tuning::regroup_tile_bits, in_indices + 32 - bits_for(updates - 1));
  regrouping.order_bits = 32 - std::max(regrouping.tile_bits - in_indices, 0);
  return regrouping;
}

Index read_count(Context const& context, Count const& count) {
  auto exact = static_cast<std::uint32_t>(count.bound);
  if (count.exact != nullptr) context.download(&exact, count.exact, sizeof(exact));
  return exact;
}

/// Replaces the bounds with exact figures, and drops an order that changes nothing.
void tighten(Context const& context, Segments& segments) {
  segments.count = {read_count(context, segments.count)};
  segments.long_count = {read_count(context, segments.long_count)};
  Segments const known = segments;
  segments.longest = reduce<Kokkos::Max>(
      context, "longest_row", known.long_count.bound, KOKKOS_LAMBDA(Index i, Index & most) {
        most = Kokkos::max<Index>(most,
                                  known.ends[known.long_ones[i]] - known.begin(known.long_ones[i]));
      });
  if (segments.regrouping.tile_bits > 0) return;
  Index const moved = reduce<Kokkos::Max>(
      context, "is_sorted", known.updates, KOKKOS_LAMBDA(Index i, Index & found) {
        if (known.order[i] != i) found = 1;
      });
  if (moved <= 0) segments.order = nullptr;
}

Analysis analyse(Context& context, Array const& target, Selectors const& where,
                 Selected const& selected) {
  Shape const& table = selected.region.shape;
  IndexMap const& map = selected.map;
  if (map.update_count() > most_sorted) {
    fail<LimitError>(context.function(), "the selection from ", target.name, " has ",
                     map.update_count(), " updates, and a plan holds at most ", most_sorted);
  }
  Analysis analysis;
  if (selected.reaches_nothing || map.row_axes() == 0) return analysis;
  if (!can_sort(table, map) && is_sparse(table, map)) return analysis;

  while (!where.list[analysis.carrier].indices) ++analysis.carrier;
  Regrouping regrouping = fit_regrouping(target, where, analysis.carrier, map.update_count());
  Array const keys = row_keys(context, table, map);
  Array places;
  if (regrouping.tile_bits > 0 && is_worth_regrouping(context, keys, map.row_count(table))) {
    Shuffle const shuffle =
        shuffle_tiles(context, keys, map.row_count(table), regrouping.tile_bits);
    places = shuffle.places;
    analysis.sources = shuffle.sources;
  } else {
    regrouping = {};
  }
  analysis.segments = sort_updates(context, table, map, keys, places);
  analysis.segments->regrouping = regrouping;
  tighten(context, *analysis.segments);
  return analysis;
}

/// Copies indices as positions on their axis; a skipped one becomes the extent.
void store_indices(Context const& context, Array const& to, Array const& from, AxisRule rule,
                   std::uint16_t const* sources, int index_bits) {
  Scalars const out(to);
  Scalars const in(from);
  for_each_element(
      context, "store_indices",
      KOKKOS_LAMBDA(Offsets<2> at) {
        Index const position = rule(in.integer(at[1]));
        Index const carried = sources != nullptr ? Index{sources[at[0]]} << index_bits : 0;
        out.set_integer(at[0], (position < 0 ? rule.extent : position) | carried);
      },
      to, from);
}

void store_words(Context const& context, std::uint32_t* to, std::uint32_t const* from, Index count,
                 std::uint16_t const* sources, Regrouping const& regrouping) {
  int const in_indices = 32 - regrouping.index_bits;
  int const order_bits = regrouping.order_bits;
  for_each(
      context, "store_segments", count, KOKKOS_LAMBDA(Index i) {
        to[i] = from[i] |
                (sources != nullptr ? (std::uint32_t{sources[i]} >> in_indices) << order_bits : 0);
      });
}

/// Lays a plan's arrays out one after another. Without memory, it only counts the bytes.
class PlanWriter {
public:
  PlanWriter(Context const& context, void* memory)
      : context_(context), memory_(static_cast<std::byte*>(memory)) {}

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  void write(PlanData& plan, Array const& target, Selectors const& where, Bounds bounds,
             Analysis const& analysis) {
    plan.selectors = where;
    plan.segments = analysis.segments;
    Regrouping const regrouping = analysis.segments ? analysis.segments->regrouping : Regrouping{};
    for (int i = 0; i < where.count; ++i) {
      Selector& selector = plan.selectors.list[i];
      AxisRule const rule(target.shape.extent[axis_of(where, i, target.shape.rank())],
                          selector.origin, bounds, selector.indices.type);
      if (selector.kind == Kind::integer)
        selector = {Kind::integer, {rule(selector.range.begin), 0, 0}, {}};
      if (!selector.indices) continue;
      indices(selector, rule, i == analysis.carrier ? analysis.sources : nullptr, regrouping);
    }
    if (!plan.segments) return;

    Segments& segments = *plan.segments;
    bool const order_carries = regrouping.order_bits < 32;
    words(segments.order, segments.updates, order_carries ? analysis.sources : nullptr, regrouping);
    words(segments.ends, segments.count.bound);
    words(segments.rows, segments.count.bound);
    words(segments.long_ones, segments.long_count.bound);
    segments.regrouping.indices = plan.selectors.list[analysis.carrier].indices.as<std::uint32_t>();
    if (order_carries) {
      segments.regrouping.order = segments.order;
      segments.order_mask = (1U << regrouping.order_bits) - 1;
    }
  }

private:
  void* claim(Index bytes, std::size_t alignment) {
    std::size_t const offset = (bytes_ + alignment - 1) / alignment * alignment;
    bytes_ = offset + static_cast<std::size_t>(bytes);
    return memory_ != nullptr ? memory_ + offset : nullptr;
  }

  void indices(Selector& selector, AxisRule const& rule, std::uint16_t const* sources,
               Regrouping const& regrouping) {
    Array const from = selector.indices;
    Array& to = selector.indices;
    to.type = rule.extent <= INT32_MAX ? Type::int32 : Type::int64;
    to.data = claim(from.shape.size() * size_of(to.type), pack_bytes);
    to.stride = packed_strides(from.shape, memory_order(from));
    to.name = {};
    selector.origin = 0;
    if (sources != nullptr) selector.mask = (1U << regrouping.index_bits) - 1;
    if (memory_ != nullptr) store_indices(context_, to, from, rule, sources, regrouping.index_bits);
  }

  void words(std::uint32_t const*& array, Index count, std::uint16_t const* sources = nullptr,
             Regrouping const& regrouping = {}) {
    if (array == nullptr) return;
    auto* const to = static_cast<std::uint32_t*>(claim(count * 4, 4));
    if (memory_ != nullptr) store_words(context_, to, array, count, sources, regrouping);
    array = to;
  }

  Context const& context_;
  std::byte* memory_;
  std::size_t bytes_ = 0;
};

} // namespace

void build_plan(Context& context, std::shared_ptr<PlanData>& plan, Allocator allocator,
                Array const& target, Selectors const& where, Bounds bounds) {
  Selectors reachable = where;
  for (Selector& selector : reachable.list) selector.indices = in_reach(context, selector.indices);
  // One column stands for them all, so that the plan also serves arrays with other columns.
  Array model = target;
  AxisSet fixed_axes = 0;
  for (int i = 0; i < where.count; ++i) {
    if (where.list[i].kind != Kind::whole)
      fixed_axes |= 1U << axis_of(where, i, target.shape.rank());
  }
  bind(context.function(), target, reachable, bounds);
  for (int axis = 0; axis < target.shape.axes && !where.along; ++axis) {
    if (!contains(fixed_axes, axis)) model.shape.extent[axis] = 1;
  }
  check_indices(context, target, reachable, bounds);
  Analysis const analysis =
      analyse(context, model, reachable, bind(context.function(), model, reachable, bounds));

  auto built = std::make_shared<PlanData>();
  static std::atomic<std::uint64_t> plans_made = 0;
  built->number = ++plans_made;
  built->is_built = true;
  built->extents = target.shape;
  built->fixed_axes = fixed_axes;
  built->allocator = allocator;
  PlanWriter counter(context, nullptr);
  counter.write(*built, target, reachable, bounds, analysis);
  if (plan.use_count() == 1 && plan->storage.bytes >= counter.bytes()) {
    built->storage = plan->storage;
  } else if (counter.bytes() > 0) {
    built->storage = allocator(context, "sporos::Plan::storage", counter.bytes());
  }
  PlanWriter(context, built->storage.memory.get())
      .write(*built, target, reachable, bounds, analysis);
  context.fence("store"); // so that the caller may change or free the indices
  plan = std::move(built);
}

std::size_t plan_bytes(PlanData const& plan) {
  std::scoped_lock const lock(plan.mutex);
  std::size_t bytes = plan.storage.bytes;
  for (auto const& [terms, tiles] : plan.tiles)
    bytes += tiles->storage.bytes + plan_bytes(*tiles->sums);
  for (PlacesInMatrix const& places : plan.places) bytes += places.storage.bytes;
  return bytes;
}

PlanData const& unbuilt_plan() {
  static PlanData const unbuilt;
  return unbuilt;
}

} // namespace sporos::detail
