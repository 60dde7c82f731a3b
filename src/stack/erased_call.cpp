// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Brings a checked call into the form of a `SampleJob`, and launches its kernels.

#include <sporos/core/detail/fixed_point.hpp>
#include <sporos/stack/detail/erased_call.hpp>

#include "core/elementwise.hpp"
#include "stack/checks.hpp"
#include "stack/job.hpp"

#include <cstddef>
#include <cstdint>

namespace sporos::detail::stack {
namespace {

/// A call works in `float`, unless that would lose digits of a pixel, a coordinate or a result.
Type real_of(SampleCall const& call) {
  auto const is_wide = [](Type type) { return size_of(type) >= 4 && type != Type::float32; };
  bool wide = false;
  for (Images const* const images : {&call.images, &call.targets})
    wide = wide || (*images && is_wide(census_of(*images).format.type));
  for (Array const* const array :
       {&call.coords, &call.values, &call.weights, &call.d_coords, &call.d_weights})
    wide = wide || (*array && !array->on_host && is_wide(array->type));
  return wide ? Type::float64 : Type::float32;
}

/// The call with every array over the points as `real`. Outputs of another type are temporaries.
SampleCall in_reals(Context& context, SampleCall call, Type real, bool is_forward) {
  auto const convert = [&](Array& array, bool is_read) {
    if (!array || (array.type == real && !array.on_host)) return;
    Array const original = array;
    array = temporary_like(context, real, original);
    if (is_read) copy(context, array, original);
  };
  convert(call.coords, true);
  convert(call.weights, true);
  convert(call.values, !is_forward);
  convert(call.d_coords, !call.overwrite);
  convert(call.d_weights, !call.overwrite);
  return call;
}

void write_back(Context const& context, Array const& original, Array const& used) {
  if (original && original.data != used.data) copy(context, original, used);
}

PerAxis strides_in(Shape const& grid) {
  return packed_strides(grid, row_major_order(grid));
}

FrameTable frame_table(Context& context, PerPoint const& frames, Shape const& slots) {
  Array table = frames.points;
  if (table.shape.size() == 1) return {Scalars(table), 0, frames.stride};
  Shape numbering = numbering_of(slots);
  Grid<1> const grid(table.shape, row_major_order(table.shape), {table.stride});
  if (grid.rank == 1 && numbering == slots)
    return {Scalars(table), grid.stride[0][0], frames.stride};

  int const rank = slots.rank();
  if (table.shape != slots) { // one axis over all the slots
    table.shape = slots;
    table.stride = strides_in(slots);
    for (Index& stride : table.stride) stride *= frames.points.stride[0];
  }
  table.shape.extent[rank] = numbering.extent[rank] = frames.count;
  table.stride[rank] = frames.stride;
  Array by_number = temporary(context, table.type, numbering, row_major_order(numbering));
  by_number.shape = table.shape;
  copy(context, by_number, table);
  return {Scalars(by_number), frames.count, 1};
}

Picker picker_of(SampleCall const& call, Layout const& layout) {
  Picker picker;
  if (!call.which) return picker;
  picker.which = Scalars(call.which);
  picker.axes = layout.census.slots.rank();
  picker.axis_stride = layout.which.stride;
  Shape const numbering = numbering_of(layout.census.slots);
  for (int axis = 0; axis < picker.axes; ++axis) {
    picker.pitch[axis] = static_cast<int>(numbering.extent[axis]);
    picker.rule[axis] =
        AxisRule(layout.census.slots.extent[axis], call.which_origin, call.bounds, call.which.type);
  }
  if (picker.axes == 1 && call.which_origin == 0 && size_of(call.which.type) >= 4) {
    picker.words = call.which.as<unsigned>();
    picker.words_each = size_of(call.which.type) / 4;
  }
  return picker;
}

SampleJob job_of(Context& context, SampleCall const& call, Layout const& layout, Type real,
                 bool summed) {
  Shape const& slots = layout.census.slots;
  std::array<PerAxis, stream_count> strides{};
  strides[at_slot] = call.which ? layout.which.points.stride : strides_in(numbering_of(slots));
  strides[at_coords] = layout.coords.points.stride;
  strides[at_values] = layout.values.points.stride;
  strides[at_weights] = call.weights.stride;
  strides[at_d_coords] = layout.d_coords.points.stride;
  strides[at_d_weights] = call.d_weights.stride;

  SampleJob job;
  job.real = real;
  job.dims = static_cast<int>(layout.coords.count);
  job.channels = static_cast<int>(layout.values.count);
  job.sampler = call.sampler;
  // Lanes would sum a coordinate's gradient over the channels in an order of their own.
  job.schedule = schedule_points(context.limits(), layout.points(), strides,
                                 call.reproducible ? 1 : job.channels, summed);
  job.picker = picker_of(call, layout);
  job.images = Members(call.images);
  job.targets = Members(call.targets);
  job.framed = static_cast<bool>(call.origin);
  if (job.framed) {
    job.origin = frame_table(context, layout.origin, slots);
    job.spacing = frame_table(context, layout.spacing, slots);
  }
  job.coords = call.coords.data;
  job.values = call.values.data;
  job.weights = call.weights.data;
  job.d_coords = call.d_coords.data;
  job.d_weights = call.d_weights.data;
  job.coord_stride = layout.coords.stride;
  job.d_coord_stride = layout.d_coords.stride;
  job.channel_stride = layout.values.stride;
  job.summed = summed;
  job.overwrite = call.overwrite;
  job.all_small = layout.census.all_small && (!call.targets || census_of(call.targets).all_small);
  return job;
}

/// Calls `launch(job)` for each part of an element, where that is apart from the channels.
template <class Launch>
void for_each_pass(SampleJob job, int passes, Launch const& launch) {
  for (int pass = 0; pass < passes; ++pass) {
    job.images.first_part = job.targets.first_part = pass;
    launch(job);
    job.values = static_cast<std::byte*>(job.values) + size_of(job.real);
    job.overwrite = false;
  }
}

/// Sums `count` terms, `stride` apart, into each value, so that their order does not matter.
template <class Real>
void sum_in_fixed_point(Context const& context, Array const& values, Array const& terms,
                        Index count, Index stride) {
  using Fixed = FixedPoint<Real>;
  Real* const out = values.as<Real>();
  Real const* const in = terms.as<Real>();
  for_each_element(
      context, "sum",
      KOKKOS_LAMBDA(Offsets<2> at) {
        int scale = Fixed::empty_scale;
        for (Index p = 0; p < count; ++p)
          scale = Kokkos::max(scale, Fixed::scale_of(in[at[1] + (p * stride)]));
        typename Fixed::Limbs sum{};
        for (Index p = 0; p < count; ++p) {
          auto const limbs = Fixed::to_limbs(in[at[1] + (p * stride)], scale);
          for (int i = 0; i < Fixed::limb_count; ++i) sum.limb[i] += limbs.limb[i];
        }
        out[at[0]] = Fixed::add_to(0, sum, scale);
      },
      values, terms);
}

/// Stores the weighted samples, one whole output for each step of the last axis, and sums those.
void sample_reproducibly(Context& context, SampleCall call, Layout layout, Type real) {
  int const last = layout.points().rank() - 1;
  Index const count = layout.points().extent[last];
  Array const values = call.values;
  call.values.stride = packed_strides(values.shape, row_major_order(values.shape));
  call.values.data = context.take<std::byte>(count * values.shape.size() * size_of(real));
  layout = lay_out(context.function(), call, true);
  layout.values.points.stride[last] = values.shape.size();
  for_each_pass(job_of(context, call, layout, real, false), layout.passes,
                [&](SampleJob const& job) { launch_sample(context, job); });
  (real == Type::float32
       ? sum_in_fixed_point<float>
       : sum_in_fixed_point<double>)(context, values, call.values, count, values.shape.size());
}

/// On a CPU, threads that each have members of their own need no atomics.
bool can_deal(Context const& context, SampleCall const& call, SampleJob const& job) {
  MemberTable const* const table = call.targets.table;
  return !context.limits().is_gpu && !call.reproducible && table != nullptr && !call.which &&
         job.schedule.jump[at_slot] == 0 &&
         table->size() >= Index{4} * context.limits().multiprocessors &&
         !table->require_writable(context.function(), nullptr).members_overlap;
}

/// The chooser sees the members as one run of numbers.
WritePlan plan_deposit(Context const& context, SampleCall const& call, SampleJob const& job,
                       Index points) {
  Census const census = census_of(call.targets);
  Index const cells = census.elements * census.format.parts;
  Index terms = points * job.channels;
  for (int d = 0; d < job.dims; ++d) terms *= tap_count(job.sampler.filter);
  // The planar kernel has a cache in place of copies.
  bool const is_cached = cells > small_table && is_planar(context, job, job.targets);
  return choose_writing(
      context.limits(),
      {.strategy =
           is_cached && call.strategy != Strategy::duplicated ? Strategy::atomic : call.strategy,
       .fixed_point = call.reproducible ? FixedPointKind::two_passes : FixedPointKind::none,
       .workers = cpu_workers(context.limits(), job.schedule)},
      {.term = job.real, .terms = terms, .is_exclusive = can_deal(context, call, job)},
      {.type = census.format.type, .cells = cells, .span = cells, .leaves = census.format.parts});
}

void add_to_targets(Context& context, SampleCall const& call, SampleJob job, int passes,
                    WritePlan const& plan) {
  auto const deposit = [&](MemberWriter const& to) {
    for_each_pass(job, passes,
                  [&](SampleJob const& pass) { launch_deposit(context, pass, plan.mode, to); });
  };
  if (plan.is_staged) {
    StagedMembers const staged(context, call.targets, plan);
    job.targets = staged.members();
    if (call.reproducible) deposit({staged.writer(), {.pass = Pass::scales}});
    deposit({staged.writer()});
    staged.drain(context);
  } else if (is_planar(context, job, job.targets)) {
    job.d_coords = nullptr;
    launch_planar_adjoint(context, job);
  } else {
    deposit({{.is_atomic = plan.mode == WriteMode::atomic}});
  }
}

void add_gradients(Context& context, SampleCall const& given, bool has_points) {
  Type const real = real_of(given);
  SampleCall const call = in_reals(context, given, real, false);
  if (given.overwrite && given.targets) fill_with_zeros(context, given.targets);
  if (!has_points) return;

  Layout const layout = lay_out(context.function(), call, false);
  SampleJob const job = job_of(context, call, layout, real, false);
  bool const adds = call.targets && census_of(call.targets).elements > 0;
  WritePlan const plan =
      adds ? plan_deposit(context, call, job, layout.points().size()) : WritePlan{};
  if (adds && call.d_coords && !plan.is_staged && is_planar(context, job, job.images) &&
      is_planar(context, job, job.targets)) {
    launch_planar_adjoint(context, job);
  } else {
    if (call.d_coords || call.d_weights)
      for_each_pass(job, layout.passes,
                    [&](SampleJob const& pass) { launch_slopes(context, pass); });
    if (adds) add_to_targets(context, call, job, layout.passes, plan);
  }
  write_back(context, given.d_coords, call.d_coords);
  write_back(context, given.d_weights, call.d_weights);
}

} // namespace

void run_sample(Context& context, SampleCall const& given) {
  Layout layout = lay_out(context.function(), given, true);
  check_memory(context, given, layout, true);
  if (given.values.shape.size() == 0) return;
  if (layout.points().size() == 0) return fill(context, given.values, 0);

  Type const real = real_of(given);
  SampleCall const call = in_reals(context, given, real, true);
  layout = lay_out(context.function(), call, true);
  Shape const points = layout.points();
  bool const would_drift =
      call.weights && real == Type::float32 && points.extent[points.rank() - 1] > small_table;
  if (would_drift || (call.weights && call.reproducible)) {
    sample_reproducibly(context, call, layout, real);
  } else if (SampleJob const job =
                 job_of(context, call, layout, real, static_cast<bool>(call.weights));
             is_planar(context, job, job.images)) {
    launch_planar_sample(context, job);
  } else {
    for_each_pass(job, layout.passes, [&](SampleJob const& pass) { launch_sample(context, pass); });
  }
  write_back(context, given.values, call.values);
}

void run_adjoint(Context& context, SampleCall const& given) {
  Layout const layout = lay_out(context.function(), given, false);
  check_memory(context, given, layout, false);
  context.rehearse_and_run([&] { add_gradients(context, given, layout.points().size() > 0); });
}

} // namespace sporos::detail::stack
