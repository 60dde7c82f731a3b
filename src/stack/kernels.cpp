// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
// Compiles the general kernels in each form, and picks the one for a job.

#include "stack/deposit.hpp"
#include "stack/sample.hpp"
#include "stack/slopes.hpp"

namespace sporos::detail::stack {
namespace {

template <class Real, class F>
void with_form_of(SampleJob const& job, bool direct, F const& f) {
  int const taps = tap_count(job.sampler.filter);
  if (job.dims == 2 && taps <= 2)
    return direct ? f(KernelForm<Real, 2, 2, true>{}) : f(KernelForm<Real, 2, 2, false>{});
  if (!direct) return f(KernelForm<Real, 3, 4, false>{});
  if (job.dims == 1) return f(KernelForm<Real, 1, 4, true>{});
  if (job.dims == 2) return f(KernelForm<Real, 2, 4, true>{});
  if (taps <= 2) return f(KernelForm<Real, 3, 2, true>{});
  return taps == 3 ? f(KernelForm<Real, 3, 3, true>{}) : f(KernelForm<Real, 3, 4, true>{});
}

/// Calls `f` with the form that suits the job and these of its members.
template <class F>
void with_form(SampleJob const& job, Members const& members, bool is_widened, F const& f) {
  bool const direct = job.all_small && members.format.type == job.real && !is_widened;
  if (job.real == Type::float32) {
    with_form_of<float>(job, direct, f);
  } else {
    with_form_of<double>(job, direct, f);
  }
}

char const* step_of(Work work) {
  return work == Work::values ? "values" : work == Work::slopes ? "slopes" : "add";
}

void walk_on_cpu(Context const& context, Work work, PointSchedule const& schedule, WriteMode mode,
                 MemberWriter const& to, FunctionRef<void(MemberWriter const&, Index)> kernel) {
  int const workers = cpu_workers(context.limits(), schedule);
  for_each_task(context, step_of(work), workers, [&](int worker) {
    MemberWriter const own{to.writer, {worker, to.worker.pass}};
    if (mode == WriteMode::exclusive && workers > 1) {
      for (Index row = 0; row < schedule.rows.size; ++row) {
        if (schedule.rows(row)[at_slot] % workers == worker) kernel(own, row);
      }
      return;
    }
    Index const end = part_begin(schedule.threads(), workers, worker + 1);
    for (Index thread = part_begin(schedule.threads(), workers, worker); thread < end; ++thread)
      kernel(own, thread);
  });
}

template <Work Which, class F>
struct General {
  SampleJob job;
  MemberWriter to;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index thread) const {
    (*this)({to.writer, {warp::number_in_league(), to.worker.pass}}, thread);
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()([[maybe_unused]] MemberWriter const& own,
                                              Index thread) const {
    if constexpr (Which == Work::values) {
      Sample<F>{job}(thread);
    } else if constexpr (Which == Work::slopes) {
      Slopes<F>{job}(thread);
    } else {
      Deposit<F>{job, own}(thread);
    }
  }
};

template <Work Which>
void launch(Context const& context, SampleJob const& job, Members const& members,
            WriteMode mode = WriteMode::atomic, MemberWriter const& to = {}) {
  bool const is_gpu = context.limits().is_gpu;
  if (!is_gpu && is_bilinear(job, members) && members.first_part == 0) {
    return walk_on_cpu(
        context, Which, job.schedule, mode, to,
        [&](MemberWriter const& own, Index thread) { run_planar_on_cpu(Which, job, own, thread); });
  }
  with_form(job, members, is_gpu && to.writer.is_wide && job.real == Type::float32,
            [&]<class F>(F /*form*/) {
              General<Which, F> const kernel{job, to};
              if (is_gpu) {
                for_each_on_gpu<gpu_team_size, F::resident>(context, step_of(Which),
                                                            whole_teams(job.schedule), kernel);
              } else {
                walk_on_cpu(context, Which, job.schedule, mode, to, kernel);
              }
            });
}

} // namespace

void launch_sample(Context const& context, SampleJob const& job) {
  launch<Work::values>(context, job, job.images);
}

void launch_slopes(Context const& context, SampleJob const& job) {
  launch<Work::slopes>(context, job, job.images);
}

int cpu_workers(DeviceLimits const& device, PointSchedule const& schedule) {
  return run_count(device, schedule.threads(), Index{8} * schedule.steps);
}

void launch_deposit(Context const& context, SampleJob const& job, WriteMode mode,
                    MemberWriter const& to) {
  launch<Work::add>(context, job, job.targets, mode, to);
}

} // namespace sporos::detail::stack
