// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "softmax/method.hpp"

#include <sporos/core/detail/overlap.hpp>

#include "softmax/host_rows.hpp"
#include "softmax/streamed.hpp"
#include "softmax/tile_kernel.hpp"
#include "softmax/tuning.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <optional>

namespace sporos::detail::softmax {
namespace {

using Operands = std::array<Array, operand::count>;

/// Gives `s` or `ds` the axes of the input, with stride 0 along the rows.
Array beside_rows(Array sums, Shape const& shape, RowAxis const& axis) {
  if (!sums) return sums;
  for (int i = shape.rank(); !axis.is_ragged && i > axis.number; --i)
    sums.stride[i] = sums.stride[i - 1];
  sums.stride[axis.number] = 0;
  sums.shape = shape;
  return sums;
}

Operands operands_of(SoftmaxCall const& call, RowAxis const& axis) {
  Shape const& shape = model_of(call).shape;
  Operands arrays;
  arrays[operand::result] = call.result;
  arrays[operand::first] = model_of(call);
  arrays[operand::second] = call.dy;
  arrays[operand::per_row] = beside_rows(call.ds ? call.ds : call.s, shape, axis);
  arrays[operand::d_weights] = call.d_weights;
  if (call.keep) arrays[operand::keep] = call.keep.broadcast(shape);
  // A zero in y already tells softmax_adjoint all that it needs of the weights.
  if (call.weights && (call.form != Form::softmax_adjoint || call.d_weights))
    arrays[operand::weights] = call.weights.broadcast(shape);
  if (reads_output(call.form)) arrays[operand::x] = call.x;
  return arrays;
}

/// The other axes merge where they can. The fastest becomes the width if its rows lie closer
/// together than a row's entries, or if rows are too short for a CPU's vectors.
RowProblem canonical(SoftmaxCall const& call, RowAxis const& axis, bool is_gpu) {
  Operands const arrays = operands_of(call, axis);
  Array const& model = arrays[operand::first];
  RowProblem problem;
  problem.form = call.form;
  problem.scale = split_scale(call.scale);
  problem.adds = is_adjoint(call.form) && !call.overwrite;
  problem.adds_to_weights =
      !call.overwrite || (call.result && identical(call.result, call.d_weights));
  problem.length = model.shape.extent[axis.number];
  if (axis.is_ragged && call.s) {
    problem.ragged.per_row_stride = (call.ds ? call.ds : call.s).stride[axis.number];
  }
  std::array<PerAxis, operand::count> strides{};
  for (int i = 0; i < operand::count; ++i) {
    problem.data[i] = arrays[i].data;
    problem.type[i] = arrays[i].type;
    problem.along[i] = problem.length > 1 ? arrays[i].stride[axis.number] : 1;
    strides[i] = arrays[i].stride;
  }

  Grid<operand::count> const others(model.shape, memory_order(model, ~(1U << axis.number)),
                                    strides);
  Index const short_row =
      reads_output(call.form) ? tuning::host_short_adjoint : tuning::host_short_row;
  bool const is_short =
      !is_gpu && (problem.length <= short_row * std::max<Index>(axis.segments, 1) ||
                  (!axis.is_ragged && goes_row_by_row(problem)));
  bool const has_width =
      is_short || others.stride[0][operand::first] < problem.along[operand::first];
  if (has_width) {
    problem.width = others.extent[0].value();
    problem.across = others.stride[0];
  }
  for (int i = has_width ? 1 : 0; i < others.rank; ++i) {
    problem.outer.append(others.extent[i].value(), others.stride[i]);
  }
  return problem;
}

template <class Predicate>
bool for_moved_arrays(RowProblem const& problem, Predicate holds) {
  auto const is_fine = [&](int which) { return !problem.has(which) || holds(which); };
  return is_fine(operand::result) && is_fine(operand::first) && is_fine(operand::second);
}

Index address_of(RowProblem const& problem, int which) {
  return static_cast<Index>(reinterpret_cast<std::uintptr_t>(problem.data[which]));
}

/// Whether each row of an array starts as far into a pack of `entries` as that of `reference`, or
/// without a reference at its beginning.
bool is_in_step(RowProblem const& problem, int which, int entries, int reference = -1) {
  Index const start =
      address_of(problem, which) - (reference < 0 ? 0 : address_of(problem, reference));
  bool in_step = start % (Index{entries} * size_of(problem.type[which])) == 0;
  for (int i = 0; i < problem.outer.rank; ++i) {
    auto const& stride = problem.outer.stride[i];
    in_step = in_step && (stride[which] - (reference < 0 ? 0 : stride[reference])) % entries == 0;
  }
  return in_step;
}

bool has_contiguous_rows(RowProblem const& problem) {
  return problem.width == 1 &&
         for_moved_arrays(problem, [&](int i) { return problem.along[i] == 1; });
}

Packing packing_of(RowProblem const& problem, bool is_reordered, int entries) {
  auto const along = [&](int i) { return is_in_step(problem, i, entries, operand::first); };
  auto const across = [&](int i) {
    return problem.across[i] == 1 && problem.along[i] % entries == 0 &&
           is_in_step(problem, i, entries);
  };
  if (!is_reordered && has_contiguous_rows(problem) && for_moved_arrays(problem, along))
    return Packing::along;
  return problem.width % entries == 0 && for_moved_arrays(problem, across) ? Packing::across
                                                                           : Packing::none;
}

/// What the typed kernels leave to the streamed one, on any device.
bool is_plain(RowProblem const& problem) {
  // The logarithmic forms divide by the gain.
  double const least_gain =
      is_logarithmic(problem.form) ? 1e-20 : std::numeric_limits<float>::min();
  return !problem.has(operand::d_weights) && problem.scale.sign > 0 &&
         problem.scale.gain > least_gain &&
         problem.scale.gain < std::numeric_limits<float>::max() / 2 &&
         (!problem.has(operand::keep) || size_of(problem.type[operand::keep]) == 1);
}

/// How many of the arrays of numbers have the type, and how many have another.
std::array<int, 2> count_types(RowProblem const& problem, Type type) {
  std::array<int, 2> counts{};
  for (int const which :
       {operand::result, operand::first, operand::second, operand::per_row, operand::weights}) {
    if (problem.has(which)) ++counts[problem.type[which] == type ? 0 : 1];
  }
  return counts;
}

bool selects(RowProblem const& problem) {
  return problem.has(operand::keep) || problem.has(operand::weights);
}

/// A packed stretch can bring a mask or weights along, if they are no more spread out than it is.
std::optional<Beside> beside_stretch(RowProblem const& problem, bool is_ragged) {
  if (!selects(problem)) return Beside{};
  if (problem.has(operand::keep) && problem.has(operand::weights)) return {};
  int const which = problem.has(operand::keep) ? operand::keep : operand::weights;
  Index const outer = is_ragged ? 0 : problem.outer.stride[0][which];
  Index const along = problem.along[which];
  Index const across = problem.across[which];
  if (across > 1 || along > problem.width || outer > problem.length * problem.width ||
      std::max(outer, along) > std::numeric_limits<int>::max()) {
    return {};
  }
  return Beside{size_of(problem.type[which]), static_cast<int>(outer), static_cast<int>(along),
                static_cast<int>(across)};
}

/// Whether outer x length x width is one run of memory in each array, and their packs are in step.
bool is_flat(RowProblem const& problem, int entries) {
  return problem.outer.rank == 1 && for_moved_arrays(problem, [&](int i) {
           return (problem.width == 1 || problem.across[i] == 1) &&
                  problem.along[i] == problem.width &&
                  (problem.outer.size == 1 ||
                   problem.outer.stride[0][i] == problem.length * problem.width) &&
                  is_in_step(problem, i, entries, operand::first);
         });
}

bool try_in_registers(RowMethod& method, Demand const& demand, DeviceLimits const& device) {
  RowProblem const& problem = method.problem;
  if (demand.segments > 0 || problem.has(operand::per_row) || problem.outer.rank > 1 ||
      !has_contiguous_rows(problem)) {
    return false;
  }
  auto const fits = [&](int size) {
    return problem.length % size == 0 &&
           for_moved_arrays(problem, [&](int i) { return is_in_step(problem, i, size); });
  };
  int const widest = static_cast<int>(pack_bytes) / demand.entry_bytes;
  int const size = fits(widest) ? widest : 1;
  bool const is_pair = problem.length <= tuning::paired_length;
  // Single loads beat a packed stretch only in the shortest rows, where they leave no lane idle.
  bool const fills_lanes = is_pair && problem.length == power_below(problem.length);
  if (size == 1 && (selects(problem) || (demand.is_flat && !fills_lanes))) return false;
  Holding const held = holding_for(demand.entry_bytes, size, is_pair);
  if (problem.length > Index{size} * held.slots * device.warp_size) return false;
  Type const type = problem.type[operand::first];
  auto const plain =
      reads_output(problem.form) ? GpuKernels<true>::in_registers : GpuKernels<false>::in_registers;
  method.kernel =
      selects(problem) ? SelectingKernels::in_registers(type, problem.form) : plain(type, held);
  method.schedule = choose_in_registers(demand, size * held.slots, held.rows);
  return true;
}

/// A `WeightedLogSum` has four numbers, and a `Summary` two.
int numbers_in_sum(RowProblem const& problem) {
  return problem.is_weighted_log() ? 4 : 2;
}

Kernel staged_on_gpu(RowProblem const& problem, bool is_reordered, Demand& demand) {
  int const entries = static_cast<int>(pack_bytes) / demand.entry_bytes;
  Packing const packing = packing_of(problem, is_reordered, entries);
  if (packing == Packing::across) demand.across = entries;
  if (packing == Packing::along) {
    demand.along = entries;
    if (demand.segments > 0 || !is_in_step(problem, operand::first, entries))
      demand.slack = entries - 1;
  }
  demand.staged = (reads_output(problem.form) ? 2 : 1) + (problem.adds ? 1 : 0);
  if (problem.weighs_terms()) {
    demand.weight_bytes =
        demand.entry_bytes * demand.along * (problem.shares_weights() ? 1 : demand.across);
  }
  demand.summary_bytes = numbers_in_sum(problem) * std::max(demand.entry_bytes, 4) * demand.across;
  Type const type = problem.type[operand::first];
  if (problem.is_weighted_log()) return SelectingKernels::weighted_log_tiles(type, packing);
  auto const plain =
      reads_output(problem.form) ? GpuKernels<true>::staged : GpuKernels<false>::staged;
  return (selects(problem) ? SelectingKernels::staged : plain)(type, packing, problem.form);
}

bool try_long_rows(Context const& context, RowMethod& method, Demand const& demand) {
  RowProblem const& problem = method.problem;
  bool const has_mask = problem.has(operand::keep);
  if (demand.along == 1 || demand.segments > 0 || problem.outer.rank > 1 ||
      problem.has(operand::per_row) || problem.has(operand::weights) ||
      (has_mask && reads_output(problem.form))) {
    return false;
  }
  auto const plain =
      reads_output(problem.form) ? GpuKernels<true>::long_rows : GpuKernels<false>::long_rows;
  Kernel const kernel =
      (has_mask ? SelectingKernels::masked_long_rows : plain)(problem.type[operand::first]);
  KernelTraits const traits = kernel.traits(context);
  auto const schedule = choose_long(context.limits(), traits, demand);
  if (!schedule) return false;
  method.kernel = kernel;
  method.traits = traits;
  method.schedule = *schedule;
  return true;
}

Kernel packed_on_gpu(RowProblem const& problem) {
  Type const type = problem.type[operand::first];
  if (selects(problem))
    return SelectingKernels::packed(type, problem.form, problem.has(operand::keep));
  return (reads_output(problem.form) ? GpuKernels<true>::packed : GpuKernels<false>::packed)(type);
}

Kernel staged_on_host(RowProblem const& problem, Demand& demand) {
  Type const real = count_types(problem, Type::float64)[0] > 0 ? Type::float64 : Type::float32;
  demand.entry_bytes = size_of(real);
  demand.summary_bytes = numbers_in_sum(problem) * demand.entry_bytes;
  demand.staged = reads_output(problem.form) || problem.weighs_terms() ? 2 : 1;
  return host_kernel(real);
}

} // namespace

RowMethod choose_method(Context const& context, SoftmaxCall const& call, RowAxis const& axis) {
  DeviceLimits const& device = context.limits();
  RowMethod method{canonical(call, axis, device.is_gpu), {}, {}, {}, {}};
  RowProblem const& problem = method.problem;
  Type const type = problem.type[operand::first];
  Demand demand;
  demand.length = problem.length;
  demand.width = problem.width;
  demand.outer = problem.outer.size;
  demand.segments = axis.is_ragged ? axis.segments + 2 : 0;
  demand.entry_bytes = size_of(type);
  demand.budget = call.scratch_budget;
  demand.only_sums = problem.form == Form::logsumexp;
  std::optional<Beside> const beside = beside_stretch(problem, axis.is_ragged);
  demand.beside = beside.value_or(Beside{});
  demand.is_flat = !call.groups && !problem.has(operand::per_row) && beside &&
                   can_stage(device, demand.budget) &&
                   is_flat(problem, static_cast<int>(pack_bytes) / demand.entry_bytes);

  bool const is_typed = is_plain(problem) && (!device.is_gpu || count_types(problem, type)[1] == 0);
  if (is_typed && device.is_gpu && try_in_registers(method, demand, device)) {
    method.traits = method.kernel.traits(context);
    return method;
  }
  if (!is_typed || !can_stage(device, demand.budget)) {
    method.kernel = is_logarithmic(problem.form) ? kernel_of<TileKernel<Streamed<true>>>()
                                                 : kernel_of<TileKernel<Streamed<false>>>();
    demand.summary_bytes = Streamed<false>::summaries * sizeof(Summary<double>);
  } else if (device.is_gpu) {
    method.kernel = staged_on_gpu(problem, call.groups.has_value(), demand);
  } else {
    method.kernel = staged_on_host(problem, demand);
  }
  method.row_summary_bytes = demand.summary_bytes / demand.across;
  if (try_long_rows(context, method, demand)) return method;
  method.traits = method.kernel.traits(context);
  method.schedule = choose(device, method.traits, demand);
  method.split_kernel = method.kernel;
  if (method.schedule.whole && method.schedule.whole->stretch > 0) {
    method.kernel = packed_on_gpu(problem);
    method.traits = method.kernel.traits(context);
  }
  return method;
}

} // namespace sporos::detail::softmax
