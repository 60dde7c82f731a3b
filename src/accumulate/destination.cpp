// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <sporos/accumulate/detail/destination.hpp>
#include <sporos/core/detail/overlap.hpp>

#include "accumulate/drain.hpp"
#include "core/elementwise.hpp"
#include "core/messages.hpp"

#include <algorithm>
#include <limits>
#include <optional>

namespace sporos::detail {
namespace {

/// The stride with which the axes after the first run through a row in row-major order, if any.
std::optional<Index> stride_within_rows(Shape const& shape, PerAxis const& strides) {
  std::optional<Index> stride;
  Index run = 1;
  for (int axis = shape.axes - 1; axis > 0; --axis) {
    if (shape.extent[axis] == 1) continue;
    if (!stride) stride = strides[axis];
    if (strides[axis] != *stride * run) return std::nullopt;
    run *= shape.extent[axis];
  }
  return stride.value_or(1);
}

Index staged_words(WritePlan const& plan, Index cells) {
  Index const words = cells * plan.words;
  return plan.copies > 1 ? plan.copies * copy_stride(words) : words;
}

Array run_of(void* data, Type type, Index count) {
  return {data, type, {1, {count}}, {1}, {}, false};
}

} // namespace

TableFacts facts_of(Array const& table) {
  Index span = 1;
  for (int const axis : row_major_order(table.shape)) {
    span = span > 0 && table.stride[axis] > 0
               ? span + ((table.shape.extent[axis] - 1) * table.stride[axis])
               : 0;
  }
  std::optional<Index> const within = stride_within_rows(table.shape, table.stride);
  return {table.type,         table.shape.size(), span,
          within.has_value(), within == 1,        table.shape.extent[table.shape.rank()]};
}

Index Destination::bytes_for(WritePlan const& plan, Index cells) {
  if (!plan.is_staged) return 0;
  Index const scales = plan.fixed_point == FixedPointKind::two_passes ? cells : 0;
  return (staged_words(plan, cells) * size_of(plan.word)) + (scales * size_of(Type::int32));
}

Destination::Destination(Array const& table, WritePlan const& plan, void* memory)
    : table_(table), plan_(plan), stride_(table.stride),
      writer_{.words = table.data,
              .cache = plan.cache,
              .is_atomic = plan.mode == WriteMode::atomic || plan.mode == WriteMode::shared_copies,
              .is_wide = size_of(plan.word) == 8} {
  bool const is_aligned = reinterpret_cast<std::uintptr_t>(table.data) % pack_bytes == 0;
  writer_.takes_packs =
      plan.cache.slots == 0 && plan.word == plan.term && (!plan.is_staged || is_aligned);
  if (!plan.is_staged) return;
  Index const cells = table.shape.size();
  stride_ = packed_strides(table.shape,
                           plan.is_by_rows ? row_major_order(table.shape) : memory_order(table));
  writer_.words = memory;
  if (plan.copies > 1) {
    writer_.copy_stride = copy_stride(cells * plan.words);
    writer_.copy_mask = plan.mode == WriteMode::shared_copies ? plan.copies - 1 : -1;
  }
  if (plan.fixed_point == FixedPointKind::two_passes) {
    writer_.scales = reinterpret_cast<std::int32_t*>(static_cast<std::uint64_t*>(memory) +
                                                     staged_words(plan, cells));
  }
}

RowWriter Destination::rows() const {
  return {writer_, stride_[0], stride_within_rows(table_.shape, stride_).value_or(1)};
}

Array Destination::words() const {
  Array words{writer_.words, plan_.word, table_.shape, stride_, {}, false};
  for (Index& stride : words.stride) stride *= plan_.words;
  return words;
}

void Destination::clear(Context const& context) const {
  if (!plan_.is_staged) return;
  Index const cells = table_.shape.size();
  fill(context, run_of(writer_.words, plan_.word, staged_words(plan_, cells)), -0.0);
  if (writer_.scales != nullptr)
    fill(context, run_of(writer_.scales, Type::int32, cells), FixedPoint<float>::empty_scale);
}

StagedCopies Destination::copies() const {
  return {writer_.words, plan_.word, table_.shape.size() * plan_.words, writer_.copy_stride,
          plan_.copies};
}

void Destination::fold(Context const& context) const {
  if (plan_.copies > 1) fold_copies(context, writer_.words, plan_.word, copies());
}

void Destination::drain(Context const& context, bool is_last, int scale) const {
  if (!plan_.is_staged || table_.shape.size() == 0) return;
  AxisOrder const axes = row_major_order(table_.shape);
  if (plan_.copies > 1 && plan_.fixed_point == FixedPointKind::none &&
      (context.limits().is_gpu || same_bits(plan_.word, table_.type)) &&
      std::ranges::all_of(axes, [&](int axis) { return stride_[axis] == table_.stride[axis]; }))
    return fold_copies(context, table_.data, table_.type, copies());
  fold(context);
  if (plan_.fixed_point == FixedPointKind::two_passes) {
    Array const scales{writer_.scales, Type::int32, table_.shape, stride_, {}, false};
    round_sums(context, plan_.term, table_, scales, words());
  } else if (plan_.fixed_point == FixedPointKind::bounded) {
    drain_bounded(context, plan_.term, table_, words(), scale);
  } else if (is_last) {
    add(context, table_, words());
  } else {
    drain_words(context, table_, words());
  }
}

Destinations::Destinations(Context& context, WriteSettings const& settings)
    : context_(context), settings_(settings) {}

Destinations::Entry* Destinations::find(Array const& table) {
  auto const found = std::ranges::find_if(
      entries_, [&](Entry const& entry) { return identical(entry.table, table); });
  return found == entries_.end() ? nullptr : &*found;
}

void Destinations::expect(Array const& table, WriteDemand demand) {
  for (Entry& other : entries_) {
    if (overlap(other.table, table)) other.demand.is_exclusive = demand.is_exclusive = false;
  }
  Entry* const known = find(table);
  if (known == nullptr) return entries_.push_back({table, demand, {}});
  known->demand.terms += demand.terms;
  known->demand.is_by_rows = known->demand.is_by_rows || demand.is_by_rows;
  known->demand.takes_rows = known->demand.takes_rows || demand.takes_rows;
  known->demand.keeps_layout = known->demand.keeps_layout || demand.keeps_layout;
  known->demand.skips_cache = known->demand.skips_cache || demand.skips_cache;
  known->demand.is_even = known->demand.is_even && demand.is_even;
}

Destination const& Destinations::open(Array const& table) {
  if (find(table) == nullptr) entries_.push_back({table, {.term = table.type}, {}});
  Entry& entry = *find(table);
  if (entry.destination) return *entry.destination;

  WriteSettings settings = settings_;
  settings.own_scratch = ceil_div(settings.own_scratch, pack_bytes) * pack_bytes;
  if (caches_.count == TeamCaches::most) settings.team_size = 0;
  WritePlan const plan = choose_writing(context_.limits(), settings, entry.demand, facts_of(table));
  Destination& opened = entry.destination.emplace(
      table, plan, context_.take<std::byte>(Destination::bytes_for(plan, table.shape.size())));
  opened.clear(context_);
  if (plan.cache.slots > 0) {
    opened.writer_.cache_offset = static_cast<int>(settings.own_scratch);
    settings_.own_scratch = settings.own_scratch + plan.cache.bytes(cache_slot_bytes);
    caches_.writers[caches_.count++] = opened.writer_;
  }
  return opened;
}

void Destinations::close() {
  for (Entry const& entry : entries_) {
    if (entry.destination) entry.destination->drain(context_, true);
  }
  entries_.clear();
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

} // namespace sporos::detail
