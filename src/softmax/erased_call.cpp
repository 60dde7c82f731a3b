// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The entry points: check, choose, launch.

#include <sporos/softmax/detail/erased_call.hpp>

#include "core/backend/board.hpp"
#include "core/elementwise.hpp"
#include "softmax/checks.hpp"
#include "softmax/method.hpp"
#include "softmax/ragged.hpp"

#include <bit>
#include <cmath>
#include <cstdint>

namespace sporos::detail::softmax {
namespace {

int bits_of(Index power) {
  return std::countr_zero(static_cast<std::uint64_t>(power));
}

SoftmaxJob job_for(RowProblem const& problem, RowTiling const& tiling) {
  return {problem,
          tiling,
          tiling.shape.stays_resident ? Phase::shared : Phase::whole,
          bits_of(tiling.lanes),
          bits_of(tiling.depth),
          bits_of(tiling.shape.cluster_size),
          bits_of(tiling.piece),
          tiling.tiles * tiling.runs * problem.outer.size,
          Divisor(tiling.tiles),
          Divisor(tiling.runs),
          bits_of(tiling.shape.team_size / tiling.depth)};
}

/// The words in which the pieces of all rows leave their sums.
Index partial_words(RowMethod const& method, RowTiling const& tiling) {
  return method.problem.outer.size * method.problem.width * tiling.runs *
         (method.row_summary_bytes / static_cast<int>(sizeof(std::uint64_t)));
}

/// The last word counts the tickets.
void lay_out_board(Context& context, SoftmaxJob& job, Index words) {
  auto* const memory = context.take<std::uint64_t>(words + 1);
  for_each(context, "clear_sums", words + 1, KOKKOS_LAMBDA(Index i) { memory[i] = board::blank; });
  job.partials = memory;
  job.tickets = memory + words;
}

void launch(Context& context, SoftmaxCall const& call, RowAxis const& axis) {
  RowMethod method = choose_method(context, call, axis);
  RowProblem& problem = method.problem;
  Schedule const& schedule = method.schedule;
  if (axis.is_ragged && schedule.whole) {
    Index const per_row_stride = problem.ragged.per_row_stride;
    problem.ragged = make_ragged(context, call, axis, *schedule.whole);
    problem.ragged.per_row_stride = per_row_stride;
  }
  SoftmaxJob split;
  if (schedule.split) {
    split = job_for(problem, *schedule.split);
    split.partials = context.take<std::uint64_t>(partial_words(method, split.tiling));
  }
  if (schedule.whole) {
    SoftmaxJob job = job_for(problem, *schedule.whole);
    if (job.stage == Phase::shared) lay_out_board(context, job, partial_words(method, job.tiling));
    method.kernel.launch(context, schedule.name, job);
  }
  if (schedule.split) {
    split.stage = Phase::reduce;
    method.split_kernel.launch(context, "reduce_pieces", split);
    split.stage = Phase::write;
    method.split_kernel.launch(context, "write_pieces", split);
  }
}

/// Sums `terms` over the axes along which `gradient` was broadcast, always in the same order. Long
/// sums go in two steps, so that a few weights still keep many threads busy.
void sum_broadcast(Context& context, Array const& gradient, Array const& terms, bool adds) {
  Array const wide = gradient.broadcast(terms.shape);
  AxisSet summed = 0;
  for (int i = 0; i < terms.shape.axes; ++i) summed |= wide.stride[i] == 0 ? 1U << i : 0;
  Grid<2> const kept(terms.shape, memory_order(terms, ~summed), {wide.stride, terms.stride});
  Grid<1> const repeats(terms.shape, memory_order(terms, summed), {terms.stride});
  Scalars const out(gradient);
  Scalars const in(terms);
  auto const parts = static_cast<Index>(std::sqrt(static_cast<double>(repeats.size)));
  auto* const partials = context.take<double>(parts * kept.size);
  for_each(
      context, "sum_weight_terms", parts * kept.size,
      KOKKOS_LAMBDA(Index i) {
        Index const start = kept(i % kept.size)[1];
        double sum = 0;
        for (Index k = i / kept.size; k < repeats.size; k += parts)
          sum += in.get<double>(start + repeats(k)[0]);
        partials[i] = sum;
      },
      parts);
  for_each(
      context, "sum_weight_gradient", kept.size,
      KOKKOS_LAMBDA(Index i) {
        Index const at = kept(i)[0];
        double sum = adds ? out.get<double>(at) : 0;
        for (Index part = 0; part < parts; ++part) sum += partials[i + (part * kept.size)];
        out.set(at, sum);
      },
      parts);
}

} // namespace

void run(Context& context, SoftmaxCall const& call) {
  RowAxis const axis = check_arguments(context.function(), call);
  check_partition(context, call, axis);

  Array const& model = model_of(call);
  Array const& d_weights = call.d_weights;
  if (model.shape.size() == 0) {
    if (call.form == Form::logsumexp) fill(context, call.s, minus_infinity<double>());
    if (d_weights && call.overwrite) fill(context, d_weights, 0);
  } else if (d_weights && d_weights.shape != model.shape) {
    SoftmaxCall spread = call;
    spread.d_weights = temporary_like(context, summing_type(d_weights.type), model);
    if (!call.overwrite) fill(context, spread.d_weights, 0);
    auto const sum = [&] { sum_broadcast(context, d_weights, spread.d_weights, !call.overwrite); };
    // The sum goes last, but takes its memory first, and shares it with the launch.
    context.rehearse(sum);
    {
      Context::Scope const scope(context);
      launch(context, spread, axis);
    }
    sum();
  } else if (call.form == Form::logsumexp || call.result || d_weights) {
    launch(context, call, axis);
  }
}

LaunchReport explain(Context const& context, SoftmaxCall const& call) {
  RowAxis const axis = check_arguments(context.function(), call);
  LaunchReport report;
  report.strategy = "nothing";
  if (model_of(call).shape.size() > 0) {
    RowMethod const method = choose_method(context, call, axis);
    RowTiling const tiling =
        method.schedule.whole.value_or(method.schedule.split.value_or(RowTiling{}));
    report.strategy = method.schedule.name;
    report.league_size = tiling.shape.league_size;
    report.vector_length = context.limits().is_gpu ? tiling.lanes : 1;
    report.team_size = tiling.shape.team_size / report.vector_length;
    report.teams_per_cluster = tiling.shape.cluster_size;
    report.registers_per_thread = method.traits.registers_per_thread;
    report.scratch_bytes = tiling.shape.scratch_bytes;
  }
  return with_limits(context.limits(), report);
}

} // namespace sporos::detail::softmax
