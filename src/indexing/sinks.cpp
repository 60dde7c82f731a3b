// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <sporos/indexing/sink.hpp>

#include <sporos/core/overlap.hpp>

#include "core/elementwise.hpp"
#include "indexing/accumulate.hpp"
#include "indexing/tuning.hpp"

#include <algorithm>
#include <optional>

namespace sporos::detail {
namespace {

/// The stride with which the axes after the first run through a row in row-major order, if any.
std::optional<Index> stride_within_rows(Array const& array) {
  std::optional<Index> stride;
  Index run = 1;
  for (int axis = array.shape.axes - 1; axis > 0; --axis) {
    if (array.shape.extent[axis] == 1) continue;
    if (!stride) stride = array.stride[axis];
    if (array.stride[axis] != *stride * run) return std::nullopt;
    run *= array.shape.extent[axis];
  }
  return stride.value_or(1);
}

template <class Real>
struct JoinCopies {
  Real* cells;
  Index size;

  KOKKOS_FUNCTION void operator()(Index i) const {
    Real sum = cells[i];
    for (int copy = 1; copy < Sink::gpu_copies; ++copy) sum += cells[(copy * size) + i];
    cells[i] = sum;
  }
};

template <class Real>
void join_copies(Context const& context, Real* cells, Index size, int copies) {
  if (context.limits().is_gpu)
    return for_each_on_gpu(context, "join_copies", size, JoinCopies<Real>{cells, size});
  for_each_run(context, "join_copies", size, copies, [=](Index begin, Index end) {
    for (int copy = 1; copy < copies; ++copy) {
      for (Index i = begin; i < end; ++i) cells[i] += cells[(copy * size) + i];
    }
  });
}

} // namespace

Sinks::Target* Sinks::find(Array const& array) {
  auto const found = std::find_if(targets_.begin(), targets_.end(), [&](Target const& target) {
    return identical(target.array, array);
  });
  return found == targets_.end() ? nullptr : &*found;
}

void Sinks::expect(Array const& array, Index terms, bool exclusive) {
  for (Target& other : targets_) {
    if (overlap(other.array, array)) other.exclusive = exclusive = false;
  }
  if (Target* const known = find(array)) {
    known->terms += terms;
  } else {
    targets_.push_back({array, terms, exclusive});
  }
}

void Sinks::expect_rows(Array const& array, Index terms) {
  expect(array, terms, false);
  find(array)->takes_rows = true;
}

void Sinks::expect_common(Array const& row, Index writers) {
  expect(row, writers * row.shape.size(), false);
  find(row)->is_common = true;
}

Sink Sinks::open(Array const& array) {
  Target* const target = find(array);
  if (target == nullptr || array.shape.size() == 0) return {};
  if (!target->is_open) prepare(*target);
  return target->sink;
}

int Sinks::copies_of(Target const& target) const {
  Index const size = target.array.shape.size();
  Index const bytes = size * size_of(settings_.real);
  if (context_.limits().is_gpu) {
    bool const copies_pay = target.is_common && bytes <= tuning::common_row_bytes &&
                            target.terms / size >= tuning::common_row_writers;
    return copies_pay ? Sink::gpu_copies : 1;
  }
  // A copy's cell costs a CPU about a quarter of an atomic addition.
  bool const copies_pay =
      settings_.strategy == Strategy::duplicated || size * settings_.workers <= 4 * target.terms;
  return copies_pay && bytes <= tuning::copies_budget / settings_.workers ? settings_.workers : 1;
}

bool Sinks::packing_pays(Target const& target) const {
  return context_.limits().is_gpu && context_.has_workspace() && target.takes_rows &&
         settings_.strategy != Strategy::atomic && stride_within_rows(target.array) != 1 &&
         target.terms >= tuning::packed_least_terms &&
         target.terms / target.array.shape.size() >= tuning::packed_terms_per_cell;
}

void Sinks::prepare(Target& target) {
  Array const& array = target.array;
  Index const size = array.shape.size();
  AxisOrder const order = row_major_order(array.shape);
  bool const is_gpu = context_.limits().is_gpu;
  bool const contended = !target.exclusive && (is_gpu || settings_.workers > 1);
  bool const fixed_point = settings_.reproducible && !target.exclusive;
  if (contended && !fixed_point && settings_.strategy != Strategy::atomic)
    target.copies = copies_of(target);

  if (fixed_point) {
    target.scales = temporary(context_, Type::int32, array.shape, order);
    target.cells = temporary(context_, limbs_type(settings_.real), array.shape, order);
    fill(context_, target.scales, FixedPoint<float>::empty_scale);
    fill(context_, target.cells, 0);
  } else if (target.copies > 1 || array.type != settings_.real || !stride_within_rows(array) ||
             packing_pays(target)) {
    Array const all = temporary(context_, settings_.real, {1, {size * target.copies}},
                                row_major_order({1, {size * target.copies}}));
    fill(context_, all, -0.0);
    target.cells = {all.data, all.type, array.shape, packed_strides(array.shape, order), {}, false};
  }
  Array const& cells = target.cells ? target.cells : array;
  target.sink = {cells.data,
                 target.scales.as<std::int32_t>(),
                 cells.stride[0],
                 stride_within_rows(cells).value_or(1),
                 target.copies > 1 ? size : 0,
                 contended && (is_gpu || target.copies == 1)};
  target.is_open = true;
}

void Sinks::close() {
  for (Target const& target : targets_) {
    Index const size = target.array.shape.size();
    if (target.scales) {
      round_sums(context_, settings_.real, target.array, target.scales, target.cells);
    } else if (target.cells) {
      if (target.copies > 1 && settings_.real == Type::float32)
        join_copies(context_, target.cells.as<float>(), size, target.copies);
      if (target.copies > 1 && settings_.real == Type::float64)
        join_copies(context_, target.cells.as<double>(), size, target.copies);
      add(context_, target.array, target.cells);
    }
  }
  targets_.clear();
}

} // namespace sporos::detail
